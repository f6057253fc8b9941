"""The convert command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from napari_lineage.cli.options import (
    FORMATS,
    Channel,
    Force,
    OverMovie,
    check_lineage_output,
    chosen_movie,
    with_settings,
)
from napari_lineage.errors import LineageError
from napari_lineage.settings import Calibration


@with_settings
def convert(
    source: Annotated[
        Path,
        Argument(
            metavar="IN",
            help="A table, GEFF, a Cell Tracking Challenge folder, TrackMate XML or a project.",
        ),
    ],
    out: Annotated[Path | None, Argument(metavar="OUT", help="The same as -o OUT.")] = None,
    *,
    output: Annotated[Path | None, Option("--output", "-o", help=FORMATS)] = None,
    calibration: Calibration,
    movie: OverMovie = None,
    trust_movie: Annotated[
        bool, Option("--trust-movie", help="Take --movie even if it seems to be another movie.")
    ] = False,
    channel: Channel = None,
    masks: Annotated[
        Path | None, Option(help="A label stack, for Cell Tracking Challenge masks.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=HEADING",
            help="Which of a table's columns holds t, x, y, track, parent_track, id or parent_id.",
        ),
    ] = None,
    length_unit: Annotated[str | None, Option(help="Of a table's x and y: px, um…")] = None,
    time_unit: Annotated[str | None, Option(help="Of a table's t: frame, s, min or h.")] = None,
    first_frame: Annotated[
        int | None, Option(help="The number that a table gives to the movie's first frame.")
    ] = None,
    force: Force = False,
) -> None:
    """Write a lineage in another format."""
    if out and output:
        raise LineageError(
            f"Both {out} and -o {output} name the output. Convert one file at a time."
        )
    if not (output := output or out):
        raise LineageError("The output is missing. Add it, as in -o lineage.csv.")
    check_lineage_output(output, force, source, movie, masks)
    from napari_lineage import converting
    from napari_lineage.cli.progress import progress_bar
    from napari_lineage.formats.belonging import OtherMovie
    from napari_lineage.formats.headings import ColumnMap, UnclearColumns

    pairs = (text.partition("=") for text in column or ())
    roles = {role.strip(): heading or None for role, _, heading in pairs}
    try:
        with progress_bar() as monitor:
            lineage = converting.convert(
                source,
                output,
                **vars(calibration),
                movie=chosen_movie(movie, channel) if movie else None,
                masks=masks,
                columns=ColumnMap(roles, length_unit, time_unit, first_frame),
                trust_movie=trust_movie,
                monitor=monitor,
            )
    except OtherMovie as error:
        raise LineageError(f"{error.cause} Choose its own movie, or add --trust-movie.") from error
    except UnclearColumns as error:
        raise LineageError(
            f"{error} Or say what the columns hold, with --column, --length-unit and --time-unit."
        ) from error
    typer.echo(f"{lineage.summary()}. Wrote {output}")
