"""Saving a study's whole lineage."""

from collections.abc import Callable
from pathlib import Path

from napari_lineage import exchange, pipeline
from napari_lineage.errors import LineageError
from napari_lineage.files import check_not_input
from napari_lineage.formats import kinds
from napari_lineage.formats.contents import Segments
from napari_lineage.gui.view import StudyView
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie
from napari_lineage.settings import DetectionSettings

IMPORTED: set[Path] = set()  # since napari started; these are inputs, like the movie


def exporter(view: StudyView, path: Path) -> Callable[[Monitor], None]:
    """Checks what can be checked at once, and returns the work of writing the lineage."""
    project, calibration = view.study.project, view.study.calibration
    if project is None:
        raise LineageError("There is no lineage to save. Trace the movie first.")
    facts, forest, holds_labels = project.facts, project.forest, view.holds_labels
    movie = view.movie if view.has_movie else None
    check_not_input(path, project.path, movie.path if movie else None, *IMPORTED)
    kind = kinds.kind_to_write(path)

    def write(monitor: Monitor) -> None:
        monitor.step(f"Writing {path.name}", 0, 1)
        if kind is kinds.PROJECT:
            project.copy_to(path)
        elif movie:
            outlined = kind is kinds.CTC
            segments = (
                _segments(movie, holds_labels, facts.detection, monitor) if outlined else None
            )
            exchange.save(
                lineage_of(forest.copy()), path, **vars(calibration), movie=movie,
                segments=segments, monitor=monitor,
            )  # fmt: skip
        else:
            exchange.write(exchange.project_contents(forest.copy(), facts), path, monitor)

    return write


def _segments(
    movie: Movie, holds_labels: bool, detection: DetectionSettings, monitor: Monitor
) -> Segments | None:
    try:
        return movie.frame if holds_labels else pipeline.open_segments(movie, detection)
    except LineageError as error:
        monitor.note(f"{error} The masks are discs.")
        return None
