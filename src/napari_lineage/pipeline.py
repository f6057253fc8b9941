"""The steps, joined. The command line, the GUI and the Python API all come through here."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_lineage.detection.protocol import AnyDetector
from napari_lineage.errors import LineageError
from napari_lineage.exchange import PathLike, as_detections, as_lineage, in_same_pixels
from napari_lineage.lineage import Detections, Lineage
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie, MovieLike, open_movie
from napari_lineage.settings import DETECTORS, DetectionSettings, TracingSettings
from napari_lineage.tracing.result import Tracing

if TYPE_CHECKING:
    from napari_lineage.analysis.scores import Scores
    from napari_lineage.segmentation.detector import DictionaryDetector
    from napari_lineage.segmentation.mitosis import Candidates

_FAINTEST = 0.1  # detections with a lower score are not worth passing on to a tracer
_HUGE = 1e9  # pixels in a movie


def prepare_detector(
    movie: MovieLike, settings: DetectionSettings | None = None, *, monitor: Monitor | None = None
) -> AnyDetector:
    """Load the model, and find the movie's focus and cell size."""
    movie, settings, monitor = (
        open_movie(movie),
        settings or DetectionSettings(),
        monitor or Monitor(),
    )
    monitor.step("Starting the detector", 0, 1)
    if outliner := _open_dictionary(movie, settings, monitor):
        return outliner
    from napari_lineage.detection.library import open_detector

    return open_detector(movie, settings, monitor)


def open_segments(
    movie: MovieLike, settings: DetectionSettings
) -> Callable[[int], np.ndarray] | None:
    """What gives each frame's label image, if the model is one that outlines cells."""
    outliner = _open_dictionary(open_movie(movie), settings, Monitor())
    return outliner.segments if outliner else None


def _open_dictionary(
    movie: Movie, settings: DetectionSettings, monitor: Monitor
) -> "DictionaryDetector | None":
    if settings.model in DETECTORS:
        return None
    from napari_lineage.detection.library import saved_models
    from napari_lineage.segmentation.detector import DictionaryDetector
    from napari_lineage.segmentation.dictionary import Dictionary, is_dictionary

    path = saved_models().get(settings.model, Path(settings.model))
    if not is_dictionary(path):
        return None
    return DictionaryDetector(movie, Dictionary.load(path), monitor)


def find_candidates(
    detector: AnyDetector, monitor: Monitor, settings: DetectionSettings | None = None
) -> Detections:
    """With a mitosis filter in the `settings`, its candidates get the ``mitosis`` cue."""
    chosen = settings and settings.mitosis
    dividing = _find_dividing(detector.movie, chosen, monitor) if chosen else None
    found = detector.all_frames(monitor)
    if dividing is not None:
        found = dividing.mark(found)
    if not found.probable.any():
        raise LineageError(
            f"No cells were found in {detector.movie.name}. If it shows some, check the focus and "
            "the cell size."
        )
    return replace(found[found.score > _FAINTEST], cell_size=detector.cell_size)


def check_linkable(detector: AnyDetector, monitor: Monitor) -> None:
    """Judge by three frames, so that a huge movie is not refused only after an hour's detection."""
    from napari_lineage.tracing.memory import check_memory

    frames = len(detector.movie)
    if np.prod(detector.movie.shape, dtype=float) > _HUGE:
        samples = (detector.frame(frames * sixth // 6, monitor).detections for sixth in (1, 3, 5))
        check_memory(frames * sum(int(found.probable.sum()) for found in samples) // 3)


def _find_dividing(movie: Movie, click_or_path: str, monitor: Monitor) -> "Candidates":
    from napari_lineage.project.facts import MovieReference
    from napari_lineage.segmentation.mitosis_filter import MitosisFilter

    chosen = MitosisFilter.open(click_or_path, movie)
    return chosen.candidates(movie, MovieReference.of(movie).fingerprint, monitor)


def detect(
    movie: MovieLike, settings: DetectionSettings | None = None, *, monitor: Monitor | None = None
) -> Detections:
    """The detections that are more likely cells than not."""
    monitor = monitor or Monitor()
    found = find_candidates(prepare_detector(movie, settings, monitor=monitor), monitor, settings)
    return found[found.probable]


def link(
    detections: Detections | MovieLike,
    settings: TracingSettings | None = None,
    *,
    annotations: Lineage | PathLike | None = None,
    costs: dict[str, Any] | None = None,
    monitor: Monitor | None = None,
) -> Tracing:
    """Link detections, a CSV file of them or a stack of label images into lineage trees.

    The costs are fitted to any `annotations`, which the default tracer also keeps as they are.
    `costs` from an earlier result take the place of the first guess.
    """
    monitor = monitor or Monitor()
    found = as_detections(detections, monitor)
    annotated = None if annotations is None else as_lineage(annotations)
    from napari_lineage.tracing.tracers import run_tracer

    return run_tracer(
        found, settings or TracingSettings(), monitor, annotations=annotated, costs=costs
    )


def trace(
    movie: MovieLike,
    detection: DetectionSettings | None = None,
    tracing: TracingSettings | None = None,
    *,
    annotations: Lineage | PathLike | None = None,
    detector: AnyDetector | None = None,
    monitor: Monitor | None = None,
) -> Tracing:
    """Find the cells of a movie and link them. A prepared `detector` saves opening another."""
    movie, monitor = open_movie(movie), monitor or Monitor()
    annotated = None if annotations is None else as_lineage(annotations, movie, monitor)
    detector = detector or prepare_detector(movie, detection, monitor=monitor)
    check_linkable(detector, monitor)
    found = find_candidates(detector, monitor, detection)
    return link(found, tracing, annotations=annotated, costs=detector.model.costs, monitor=monitor)


def score(
    result: Lineage | PathLike, truth: Lineage | PathLike, *, radius: float = 10.0
) -> "Scores":
    """Compare a lineage, or its CSV file, with the truth. Cells match within `radius` pixels."""
    from napari_lineage.analysis import scores

    return scores.score(*in_same_pixels(result, truth), radius=radius)
