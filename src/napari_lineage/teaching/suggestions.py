"""Which regions are most worth marking as complete next."""

import numpy as np

from napari_lineage.lineage.forest import Forest
from napari_lineage.lineage.records import INTERPOLATED

_CELLS = 30  # in a box: a minute's checking
_CANDIDATES = 2000  # the most doubtful squares, among which the suggestions are chosen


def suggest_boxes(forest: Forest, complete: np.ndarray, count: int = 5) -> np.ndarray:
    """Rows of (frame, top, left, bottom, right) where the detector is least sure, the best first.

    They show different cells: no two are in one place, nor where a box is complete already.
    """
    rows = np.flatnonzero((forest.t >= 0) & (forest.pins == 0))
    if not (len(rows) and forest.basis.shape and forest.alive.any()):
        return np.empty((0, 5))
    frames, *extent = forest.basis.shape
    room = np.prod(extent) * frames / forest.alive.sum()
    side = np.sqrt(_CELLS * min(room, (4 * forest.basis.cell_size) ** 2))
    # Cells crowd together, so a cell's own square holds more of them than the average one.
    counts = np.bincount(_squares(forest, np.flatnonzero(forest.alive), side)[0])
    side *= min(np.sqrt(_CELLS * counts.sum() / (counts @ counts)), 1)
    keys, grid = _squares(forest, rows, side)
    step, doubt = np.array(extent) / grid, np.bincount(keys, _doubt(forest, rows))
    best = np.argsort(-doubt)[: min(_CANDIDATES, np.count_nonzero(doubt))]
    t, *place = np.unravel_index(best, (frames, *grid))
    corners = np.transpose(place) * step - 0.5
    boxes, middles = np.column_stack([t, corners, corners + step]), corners + step / 2
    chosen: list[np.intp] = []
    free = np.ones(len(boxes), bool)
    for box in complete:
        inside = ((middles >= box[1:3]) & (middles <= box[3:])).all(1)
        free &= ~(inside & (np.abs(t - box[0]) <= frames // 10))
    while free.any() and len(chosen) < count:
        chosen.append(first := free.argmax())
        free &= (corners != corners[first]).any(1) | (np.abs(t - t[first]) > frames // 2)
    return boxes[chosen]


def _squares(forest: Forest, rows: np.ndarray, side: float) -> tuple[np.ndarray, np.ndarray]:
    """Each row's square, numbered through all frames, and how many fit down and across."""
    assert forest.basis.shape
    frames, *extent = forest.basis.shape
    grid = np.maximum(np.rint(np.array(extent) / side), 1).astype(int)
    down, across = (
        ((along[rows] + 0.5) * per_pixel).astype(int)
        for along, per_pixel in zip((forest.y, forest.x), grid / extent, strict=True)
    )
    return np.ravel_multi_index((forest.t[rows], down, across), (frames, *grid), mode="clip"), grid


def _doubt(forest: Forest, rows: np.ndarray) -> np.ndarray:
    """How far the detector's score is from the tracer's verdict, which had the whole movie."""
    missed = forest.alive[rows] & (forest.origin[rows] == INTERPOLATED)
    return np.where(
        missed, 1, np.nan_to_num(np.abs(forest.score[rows].clip(0, 1) - forest.alive[rows]))
    )
