"""The train command."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from napari_lineage.cli.options import (
    Channel,
    Force,
    Frames,
    Region,
    check_output,
    chosen_movie,
    with_settings,
)
from napari_lineage.errors import LineageError
from napari_lineage.segmentation.settings import DictionarySettings
from napari_lineage.teaching.settings import TrainingSettings

if TYPE_CHECKING:
    from napari_lineage.detection.training.loop import Epoch
    from napari_lineage.monitor import Monitor
    from napari_lineage.teaching.lesson import Lesson
    from napari_lineage.teaching.outcome import Outcome

_COMPLETE = {"auto": None, "all": True, "some": False}


@with_settings
def train(
    inputs: Annotated[
        list[Path],
        Argument(
            metavar="MOVIE ANNOTATIONS...",
            help="Movies, each followed by a table of its cells; projects; training sets. A movie "
            "and a label stack give a model that outlines cells.",
        ),
    ],
    *,
    output: Annotated[
        Path,
        Option("--output", "-o", help="The model to write (.safetensors). With --folds, a CSV."),
    ],
    training: TrainingSettings,
    outlining: DictionarySettings,
    model: Annotated[
        str | None,
        Option(help="The detector to start from: a name or a file. By default the project's."),
    ] = None,
    marked: Annotated[
        Literal["auto", "all", "some"],
        Option(help="Whether a table lists all the cells of its frames. auto finds out."),
    ] = "auto",
    focus: Annotated[float | None, Option(help="A hologram's λz/p², if it is not found.")] = None,
    cell_size: Annotated[
        float | None, Option(help="In pixels. Estimated from the annotations if not given.")
    ] = None,
    channel: Channel = None,
    frames: Frames = None,
    region: Region = None,
    nuclei_channel: Annotated[
        int | None, Option(help="Take the annotations from the fluorescent nuclei in this channel.")
    ] = None,
    nuclei: Annotated[
        list[Path] | None,
        Option(help="The same from a movie or a traced project of its own; one for each movie."),
    ] = None,
    pairs: Annotated[
        list[Path] | None,
        Option(help="A CSV of y,x,nuclei_y,nuclei_x that registers the nuclei; one, or one each."),
    ] = None,
    folds: Annotated[
        int | None, Option(help="Cross-validate by sequence, and write the scores.")
    ] = None,
    group: Annotated[
        list[str] | None, Option(help="For --folds: each sequence's cell line, in their order.")
    ] = None,
    export: Annotated[
        bool, Option("--export", help="Write a training set to the folder -o, and do not train.")
    ] = False,
    force: Force = False,
) -> None:
    """Teach a detector from annotations. Ctrl+C stops early and keeps the best so far."""
    from napari_lineage.cli.progress import progress_bar
    from napari_lineage.teaching import api
    from napari_lineage.teaching.sources import are_movie_and_labels, lessons_of

    if export and folds is not None:
        raise LineageError("--export and --folds write different things. Choose one.")
    read = (*inputs, *(nuclei or ()), *(pairs or ()), Path(model) if model else None)
    (_check_folder if export else check_output)(output, force, *read)
    opener = partial(chosen_movie, channel=channel, frames=frames, region=region)
    sources: list[Any] = list(inputs)
    with progress_bar() as monitor:
        if nuclei or nuclei_channel is not None or pairs:
            from napari_lineage.cli.nuclei import with_nuclei

            movies = [opener(path) for path in inputs]
            sources = with_nuclei(movies, nuclei or [], nuclei_channel, pairs or [])
        if are_movie_and_labels(sources) and not (export or folds):
            sources = [opener(inputs[0]), chosen_movie(inputs[1], None, frames, region)]
        else:
            lessons = lessons_of(sources, monitor, complete=_COMPLETE[marked], opener=opener)
            sources = api.with_detection(lessons, model=model, focus=focus, cell_size=cell_size)
        if export:
            _export(sources, output, monitor)
        elif folds is not None:
            _cross_validate(sources, folds, group or [], training, output, monitor)
        else:
            with _stopped_by_ctrl_c() as (stop, watch):
                settings = vars(training) | vars(outlining)
                outcome = api.train(*sources, **settings, monitor=monitor, watch=watch, stop=stop)
            typer.echo(outcome.summary())
            _save(outcome, output)
    typer.echo(f"Wrote {output}")


def _save(outcome: "Outcome", output: Path) -> None:
    """A disk that has filled up meanwhile must not cost the training."""
    from napari_lineage.detection.library import new_model_path

    try:
        outcome.save(output)
    except LineageError as error:
        outcome.save(spare := new_model_path(output.stem))
        raise LineageError(f"{error} The model was saved as {spare} instead.") from error


@contextmanager
def _stopped_by_ctrl_c() -> Iterator[tuple[threading.Event, Any]]:
    """Once there are weights worth keeping. Before that, and the second time, it aborts."""
    stop, usual = threading.Event(), signal.getsignal(signal.SIGINT)

    def interrupted(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, usual)

    def watch(epoch: "Epoch") -> None:
        if not stop.is_set():
            signal.signal(signal.SIGINT, interrupted)
        typer.echo(f"{epoch.seconds:4.0f} s  loss {epoch.loss:.3f}  F1 {epoch.f1:.3f}", err=True)

    try:
        yield stop, watch
    finally:
        signal.signal(signal.SIGINT, usual)


def _check_folder(folder: Path, force: bool, *inputs: Path | None) -> None:
    from napari_lineage.files import check_not_input, check_writable
    from napari_lineage.teaching.training_set import check_replaceable, is_training_set

    check_not_input(folder, *inputs)
    check_replaceable(folder)
    check_writable(folder)
    if is_training_set(folder) and not force:
        raise LineageError(f"{folder} exists already. Choose another name, or add --force.")


def _export(lessons: list["Lesson"], folder: Path, monitor: "Monitor") -> None:
    from napari_lineage.teaching.training_set import write_training_set

    if len(lessons) > 1:
        raise LineageError("A training set holds one movie. Export each by itself.")
    write_training_set(lessons[0], folder, monitor)


def _cross_validate(
    lessons: list["Lesson"],
    folds: int,
    groups: list[str],
    settings: TrainingSettings,
    output: Path,
    monitor: "Monitor",
) -> None:
    from statistics import fmean

    from napari_lineage.formats.spreadsheet import write_table
    from napari_lineage.teaching.cross_validation import HeldOut, cross_validate

    if output.suffix.lower() != ".csv":
        raise LineageError("With --folds, the output is a table of scores. End its name with .csv.")
    rows = []
    for row in cross_validate(lessons, folds, settings, monitor, groups):
        rows.append(row)
        typer.echo(f"Fold {row.fold}, {row.sequence}: F1 {row.f1_after:.3f}")
    write_table(dict(zip(HeldOut._fields, zip(*rows, strict=True), strict=True)), output)
    typer.echo(f"Mean F1 on held-out sequences: {fmean(row.f1_after for row in rows):.3f}")
