"""The commands that open napari."""

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument

from napari_lineage.cli.options import Channel, Frames, Region, chosen_movie
from napari_lineage.errors import LineageError
from napari_lineage.formats import kinds

if TYPE_CHECKING:
    from napari_lineage.movie import Movie


def demo() -> None:
    """Open napari on the sample movie and trace it."""
    if _has_display():
        _launch(None)
        return
    import tempfile

    from napari_lineage import exchange, pipeline
    from napari_lineage.cli.progress import progress_bar
    from napari_lineage.sample import sample_movie

    movie = sample_movie()
    with progress_bar() as monitor:
        lineage = pipeline.trace(movie, monitor=monitor).lineage
    typer.echo("There is no display, so napari stays closed.")
    output = Path(tempfile.mkdtemp(prefix="napari-lineage-"), "demo.csv")
    exchange.save(lineage, output, movie=movie)
    typer.echo(f"{lineage.summary()}. Wrote {output}")


def open_(
    path: Annotated[Path, Argument(help="A movie, a project, or a lineage in any format.")],
    channel: Channel = None,
    frames: Frames = None,
    region: Region = None,
) -> None:
    """Open napari on a movie or a project."""
    if not _has_display():
        raise LineageError("There is no display to open napari on. Use the trace command.")
    if path.exists() and kinds.kind_to_read(path):
        _launch(path)
    else:
        _launch(chosen_movie(path, channel, frames, region))


def _has_display() -> bool:
    return sys.platform != "linux" or bool(
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    )


def _launch(opened: "Movie | Path | None") -> None:
    try:
        from napari_lineage.gui.launch import launch
    except ImportError as error:
        raise LineageError(
            f"napari cannot start ({error}). Install this package with its qt extra, and on Linux "
            "the display libraries that the README names."
        ) from error
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # an idle window would not notice it otherwise
    launch(opened)
