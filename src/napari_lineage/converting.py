"""From one format of lineage to another, the project among them."""

from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from napari_lineage import exchange
from napari_lineage.errors import LineageError
from napari_lineage.exchange import PathLike
from napari_lineage.files import check_not_input
from napari_lineage.formats import kinds
from napari_lineage.formats.contents import Contents, Segments
from napari_lineage.formats.headings import ColumnMap
from napari_lineage.lineage import Lineage
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie, MovieLike, open_movie
from napari_lineage.movie.frames import origin_of
from napari_lineage.settings import Calibration


def convert(
    source: PathLike,
    output: PathLike,
    *,
    pixel_size: float | None = None,
    interval: float | None = None,
    movie: MovieLike | None = None,
    masks: MovieLike | None = None,
    columns: ColumnMap | None = None,
    trust_movie: bool = False,
    monitor: Monitor | None = None,
) -> Lineage:
    """Write `source` in the format that the extension of `output` names.

    Parameters
    ----------
    movie : of these cells. It gives the calibration and the masks' size, and a project keeps it.
    masks : a label stack, from which Cell Tracking Challenge masks take their outlines.
    columns, trust_movie : as for `load`.
    """
    source, output, monitor = Path(source), Path(output), monitor or Monitor()
    check_not_input(output, *kinds.parts_of(source))
    wanted, known = kinds.kind_to_write(output), Calibration(pixel_size, interval)
    over, outlines = None if movie is None else open_movie(movie), None
    from_project = kinds.kind_to_read(source) is kinds.PROJECT
    if from_project and over is None and wanted is kinds.CTC and masks is None:
        over, outlines = _movie_and_outlines(source, monitor)
    contents = exchange.load(
        source, known, over, columns=columns, trust_movie=trust_movie, monitor=monitor
    )
    exchange.noted(contents, monitor)
    if masks is not None:
        contents = _with_masks(contents, open_movie(masks))
    if from_project and wanted is kinds.PROJECT and _has_same_pixels(source, over):
        _copy(source, output, contents.calibration, over)
    elif over is None:
        exchange.write(contents, output, monitor)
    else:
        exchange.save(
            contents.lineage,
            output,
            **vars(contents.calibration),
            movie=over,
            segments=outlines or contents.segments,
            monitor=monitor,
        )
    return contents.lineage


def _movie_and_outlines(project: Path, monitor: Monitor) -> tuple[Movie | None, Segments | None]:
    from napari_lineage.pipeline import open_segments
    from napari_lineage.project.project import read_facts

    facts = read_facts(project)
    if facts.movie and facts.movie.path:
        with suppress(LineageError):
            movie = exchange.calibrated(facts.movie.open(), facts.calibration)
            return movie, movie.frame if facts.movie.labels else open_segments(
                movie, facts.detection
            )
        monitor.note("The project's movie or detector is missing, so the masks are discs.")
    return None, None


def _with_masks(contents: Contents, labels: Movie) -> Contents:
    from napari_lineage.detection.labels import label_frame

    frames, *size = contents.shape or labels.shape
    if size != list(labels.shape[1:]) or contents.lineage.t.max(initial=0) >= len(labels):
        raise LineageError(
            f"{labels.name} differs from the lineage's movie in size or length. Choose its masks."
        )
    shape = max(frames, len(labels)), *labels.shape[1:]
    return replace(
        contents, shape=shape, shape_is_guess=False, segments=partial(label_frame, labels)
    )


def _has_same_pixels(project: Path, movie: Movie | None) -> bool:
    """Whether the project's frames and pixels are those of this movie, if one is given."""
    from napari_lineage.project.project import read_facts

    own = read_facts(project).movie
    if movie is None or own is None:
        return movie is None
    return (own.shape, origin_of(own.options)) == (movie.shape, movie.origin)


def _copy(source: Path, output: Path, calibration: Calibration, movie: Movie | None) -> None:
    """With its history, and the detections that the tracer rejected."""
    from napari_lineage.project import MovieReference
    from napari_lineage.project.project import Project, copy_project

    copy_project(source, output)
    with closing(Project(output)) as project:
        own = project.facts.movie
        if own and movie:
            own = MovieReference.of(movie, labels=own.labels and own.matches(movie))
        project.facts = replace(project.facts, movie=own, calibration=calibration)
