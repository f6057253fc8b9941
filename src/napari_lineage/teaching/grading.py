"""How a detector does on the checked parts of whole frames."""

import numpy as np

from napari_lineage.detection.detector import Detector
from napari_lineage.detection.model import FLUORESCENCE, Model
from napari_lineage.detection.preparation import Preparation
from napari_lineage.detection.protocol import AnyDetector, AnyModel
from napari_lineage.detection.training.validation import Tally, tally
from napari_lineage.lineage import Detections
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie
from napari_lineage.optics.illumination import zoomed_shape
from napari_lineage.segmentation.detector import DictionaryDetector
from napari_lineage.segmentation.dictionary import Dictionary
from napari_lineage.teaching.holdout import Holdout
from napari_lineage.teaching.lesson import Lesson
from napari_lineage.teaching.masks import zoomed
from napari_lineage.teaching.pieces import Piece, annotated

_CELL_PIXELS = 16  # in the map of what was checked
_COMPARED_FRAMES = 6


def detector_for(
    model: AnyModel, movie: Movie, preparation: Preparation, monitor: Monitor
) -> AnyDetector:
    """At the focus and the cell size that the training found."""
    if isinstance(model, Dictionary):
        return DictionaryDetector(movie, model, monitor)
    assert isinstance(model, Model)
    size = None if model.imaging == FLUORESCENCE else preparation.cell_size
    return Detector(movie, model, monitor, focus=preparation.focus, cell_size=size)


def held_out_tally(
    model: AnyModel, lessons: list[Lesson], preparations: list[Preparation], monitor: Monitor
) -> Tally:
    tallies = []
    for lesson, preparation in zip(lessons, preparations, strict=True):
        detector = detector_for(model, lesson.movie, preparation, monitor)
        size, holdout = preparation.cell_size or 0.0, Holdout.of(lesson)
        for t in holdout.frames[-_COMPARED_FRAMES:]:
            start = holdout.starts_at(t)
            tallies.append(frame_tally(detector, lesson, t, size, monitor, from_x=start))
    return Tally.total(tallies)


def frame_tally(
    detector: AnyDetector,
    lesson: Lesson,
    t: int,
    cell_size: float,
    monitor: Monitor,
    *,
    from_x: float = -np.inf,
) -> Tally:
    shape = zoomed_shape(lesson.movie.shape[1:], min(_CELL_PIXELS / cell_size, 1))
    truth = annotated(Piece(lesson, t, from_x), np.empty((0, *shape)), cell_size, held_out=True)
    found = detector.frame(t, monitor).detections
    found = found[found.probable]
    return tally(Detections(found.t, zoomed(lesson, found.yx, shape), found.score), truth, -np.inf)
