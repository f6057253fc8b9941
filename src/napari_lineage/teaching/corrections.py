"""The lesson that a proofread forest holds."""

from collections.abc import Sequence

import numpy as np

from napari_lineage.lineage import Lineage
from napari_lineage.lineage.forest import Forest
from napari_lineage.lineage.lineage import FATES
from napari_lineage.lineage.records import INTERPOLATED, KEPT, PARENT, REMOVED
from napari_lineage.matching import close_pairs
from napari_lineage.movie import Movie
from napari_lineage.project import Facts
from napari_lineage.teaching.lesson import CELL, NOT_CELL, TRACKED, UNCHECKED, Lesson

_LONG = 6  # frames
_CONFIDENT = 0.9
_STILL = 1 / 6  # cell diameters
_TRACKED_FRAMES = 8  # taken for their tracks alone


def lesson_of_forest(forest: Forest, movie: Movie, facts: Facts) -> Lesson:
    """It covers the frames with corrections, and a few more from all through the movie."""
    complete = np.array(facts.complete, float).reshape(-1, 5)
    spread = np.linspace(0, len(movie) - 1, _TRACKED_FRAMES).round()
    frames = np.concatenate([forest.t[forest.pins > 0], complete[:, 0], spread])
    rows = np.flatnonzero(np.isin(forest.t, frames) & (forest.alive | (forest.pins & REMOVED > 0)))
    t, yx, pins, alive = forest.t[rows], forest.yx(rows), forest.pins[rows], forest.alive[rows]
    debris = forest.fate[forest.last[forest.track[rows]]] == FATES.index("debris")
    refuted, at_deletion = _beside_deletions(forest, rows)
    kinds = np.select(
        [~alive | debris | at_deletion, pins & KEPT > 0, _confident(forest, rows) & ~refuted],
        [NOT_CELL, CELL, TRACKED],
        UNCHECKED,
    )
    for box in complete:
        inside = rows.searchsorted(cells_in_box(forest, box))
        # Completing a box pins its cells. Any that are not pinned came with a later tracing.
        kinds[inside[kinds[inside] == TRACKED]] = UNCHECKED
    new_row = np.full(len(forest.t), -1)
    new_row[rows] = np.arange(len(rows))
    parent = np.where((pins & PARENT > 0) & (kinds == CELL), new_row[forest.parent[rows]], -1)
    marks = Lineage(t.astype(int), yx, parent)
    return Lesson(movie, marks, kinds, complete, settings=facts.detection)


def cells_in_box(forest: Forest, box: Sequence[float] | np.ndarray) -> np.ndarray:
    rows = forest.cells_in(int(box[0]))
    yx = forest.yx(rows)
    return rows[((yx >= box[1:3]) & (yx <= box[3:])).all(1)]


def _confident(forest: Forest, rows: np.ndarray) -> np.ndarray:
    """Detected cells of long tracks that the tracer is sure of nearly all the way."""
    sure = forest.alive & (forest.origin != INTERPOLATED) & (forest.cell_probability > _CONFIDENT)
    weakly_linked = np.flatnonzero(forest.link_probability < _CONFIDENT)
    sure[weakly_linked] &= forest.track[weakly_linked] == weakly_linked  # a track may start so
    track = forest.track[rows]
    length = forest.t[forest.last[track]] - forest.t[track] + 1
    doubts = np.bincount(forest.track[forest.alive & ~sure], minlength=len(sure))
    sure_length = length - doubts[track]
    long = (sure_length >= _LONG) & (sure_length >= 0.8 * length)
    return sure[rows] & long


def _beside_deletions(forest: Forest, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whose track passes a cell that was deleted a frame earlier or later, and so is doubtful.

    Also which of those lie still at that very place, and so are the debris that was deleted.
    """
    deleted, size = np.flatnonzero(forest.pins & REMOVED), forest.basis.cell_size
    t = np.append(forest.t[deleted] - 1, forest.t[deleted] + 1)
    yx = np.tile(forest.yx(deleted), (2, 1))
    cells = np.flatnonzero(forest.alive & np.isin(forest.t, t))
    near, deletion, _ = close_pairs(forest.t[cells], forest.yx(cells), t, yx, size / 3)
    tracks = forest.track[cells[near]]
    refuted = np.isin(forest.track[rows], tracks)
    vouched = forest.track[forest.pins & KEPT > 0]
    open_to_doubt = np.flatnonzero(refuted & ~np.isin(forest.track[rows], vouched))
    own = rows[open_to_doubt]
    # With tracks in the place of frames, each is compared with its own deletions.
    still = close_pairs(forest.track[own], forest.yx(own), tracks, yx[deletion], _STILL * size)[0]
    return refuted, np.isin(np.arange(len(rows)), open_to_doubt[still])
