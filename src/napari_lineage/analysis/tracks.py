"""How each track begins and ends, as far as the scope shows it."""

from enum import IntEnum

import numpy as np

from napari_lineage.analysis.cells import Cells
from napari_lineage.lineage.lineage import FATES

_BORDER_STEPS, _BORDER_PIXELS = 3, 5.0  # a track that ends this near the edge has left


class Fate(IntEnum):
    DIVIDED = 0
    DIED = 1
    LEFT = 2
    LOST = 3
    STAYED = 4


FATE_NAMES = np.array([fate.name.lower() for fate in Fate], object)


class Tracks:
    """Arrays by track. Those of tracks that are not `seen` mean nothing.

    Attributes
    ----------
    first, last : the track's first and last frame in scope.
    mother : track, or -1.
    born : its birth is in scope, so its age is known.
    complete : it was followed from its birth to its division without leaving the scope.
    age : frames; the cycle if complete, or else the greatest age at which it was seen undivided.
    """

    def __init__(self, cells: Cells, mean_step: float, shape: tuple[int, ...] | None) -> None:
        count, t, inside = len(cells.start), cells.t, cells.inside
        self.first, self.last = np.full(count, t.max(initial=0)), np.full(count, -1)
        np.minimum.at(self.first, cells.track[inside], t[inside])
        np.maximum.at(self.last, cells.track[inside], t[inside])
        self.seen = self.last >= 0
        above = cells.parent[cells.start]
        self.mother = np.where(above >= 0, cells.track[above], -1)
        # Parting from a speck of debris is no division.
        sisters = np.bincount(self.mother[(above >= 0) & cells.real[cells.start]], minlength=count)
        divides = sisters > 1
        self.born = (above >= 0) & divides[self.mother] & inside[cells.start]

        to_its_end = inside[cells.end]
        rules = [  # the first that fits counts
            (Fate.DIED, to_its_end & (cells.marked_fate == FATES.index("died"))),
            (Fate.LEFT, to_its_end & (cells.marked_fate == FATES.index("left"))),
            (Fate.STAYED, self.last == cells.last),
            (Fate.DIVIDED, to_its_end & divides),
            (Fate.LEFT, ~to_its_end | _near_border(cells, mean_step, shape)),
        ]
        self.fate = np.select([fits for _, fits in rules], [fate for fate, _ in rules], Fate.LOST)

        exit_ = t[cells.end] + 1
        np.minimum.at(exit_, cells.track[~inside], t[~inside])
        self.complete = self.born & (self.fate == Fate.DIVIDED) & (exit_ > t[cells.end])
        self.age = exit_ - t[cells.start] - ~self.complete

    def with_fate(self, *fates: int) -> np.ndarray:
        return np.flatnonzero(self.seen & np.isin(self.fate, fates))


def _near_border(cells: Cells, mean_step: float, shape: tuple[int, ...] | None) -> np.ndarray:
    """Without the movie's shape, the field is taken to reach as far as the cells do."""
    if not len(cells):
        return np.zeros(0, bool)
    if shape:
        low, high = np.zeros(2), np.subtract(shape[-2:], 1)
    else:
        low, high = np.transpose([(axis.min(), axis.max()) for axis in cells.yx.T])
    yx = cells.yx[cells.end]
    return np.minimum(yx - low, high - yx).min(1) < np.fmax(
        _BORDER_STEPS * mean_step, _BORDER_PIXELS
    )
