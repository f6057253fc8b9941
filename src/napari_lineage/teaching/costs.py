"""Refit the tracing costs to a new detector's detections and the links that were vouched for."""

from dataclasses import replace
from typing import Any

import numpy as np

from napari_lineage import pipeline
from napari_lineage.detection.preparation import Preparation
from napari_lineage.detection.protocol import AnyModel
from napari_lineage.errors import LineageError
from napari_lineage.monitor import Monitor, Portion
from napari_lineage.movie import open_movie
from napari_lineage.teaching.grading import detector_for
from napari_lineage.teaching.lesson import CELL, Lesson

_LEAST_FRAMES, _MOST_FRAMES = 3, 150
_PIXELS = 8_000_000  # the network's, in all those frames: a few seconds' work


def refit_costs(
    model: AnyModel, lesson: Lesson, preparation: Preparation, monitor: Monitor
) -> dict[str, Any] | None:
    """From the stretch of the movie with the most links. None if that cannot be traced."""
    marks, shape = lesson.marks, np.array(lesson.movie.shape[1:])
    linked = (marks.parent >= 0) & (marks.skipped == 0)
    size = np.minimum(shape, round(np.sqrt(_PIXELS / 20) / preparation.zoom))
    middle = np.median(marks.yx[linked], 0) if linked.any() else shape / 2
    top, left = np.clip(middle - size / 2, 0, shape - size).astype(int).tolist()
    length = int(min(_PIXELS / (size.prod() * preparation.zoom**2), _MOST_FRAMES))
    first, last = _stretch(lesson, marks.t[linked], length)
    if last - first + 1 < _LEAST_FRAMES:
        return None
    part = lesson.region(top, left, *size.tolist())
    yx, t = part.marks.yx, part.marks.t
    shown = (t >= first) & (t <= last) & ((yx >= 0) & (yx < size)).all(1) & (part.kinds == CELL)
    annotations = part.marks.select(np.flatnonzero(shown))
    annotations = replace(annotations, t=annotations.t - first)
    movie, quiet = (
        open_movie(part.movie, frames=(first, last)),
        _Quiet(monitor, "Refitting the tracing costs", 0, 1),
    )
    try:
        detector = detector_for(model, movie, preparation, quiet)
        found = pipeline.find_candidates(detector, quiet)
        has_links = (annotations.parent >= 0).any()
        return pipeline.link(
            found, annotations=annotations if has_links else None, monitor=quiet
        ).costs
    except LineageError:  # it finds too few of the cells to learn their movement from
        return None


def _stretch(lesson: Lesson, link_frames: np.ndarray, length: int) -> tuple[int, int]:
    stored = lesson.stored_frames
    links = np.bincount(link_frames, minlength=len(lesson.movie))
    choices = []
    for run in np.split(stored, np.flatnonzero(np.diff(stored) > 1) + 1):
        count, total = min(length, len(run)), np.append(0, np.cumsum(links[run]))
        inside = total[count:] - total[:-count]
        first = int(run[inside.argmax()])
        choices.append((count >= _LEAST_FRAMES, inside.max(), count, first))
    *_, count, first = max(choices)
    return first, first + count - 1


class _Quiet(Portion):
    """No remarks, which would be about a part that the user never chose."""

    def note(self, message: str) -> None:
        pass
