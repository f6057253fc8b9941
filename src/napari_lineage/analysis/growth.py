"""Cell counts, divisions and clones, in frames."""

from functools import cached_property

import numpy as np

from napari_lineage.analysis.cells import Cells
from napari_lineage.analysis.tracks import Fate, Tracks
from napari_lineage.lineage.lineage import chain_starts


class Growth:
    """
    Attributes
    ----------
    counts, divisions : by frame in scope. A division counts in the mother's last frame.
    rate, intercept : of the fit ln(count) = intercept + rate × frame.
    """

    def __init__(self, cells: Cells, tracks: Tracks) -> None:
        self.counts = cells.by_frame(cells.inside)
        self.mothers = cells.end[tracks.with_fate(Fate.DIVIDED)]
        self.divisions = cells.by_frame(self.mothers)
        some = self.counts > 0
        self.rate = self.intercept = np.nan
        if some.sum() > 1:
            rate, self.intercept = np.polyfit(cells.frames[some], np.log(self.counts[some]), 1)
            self.rate = round(rate, 12)  # so that a constant count has no doubling time

    @property
    def doubling_time(self) -> float:
        """Where none divides, the count must rise by more than wandering cells would give."""
        if not self.rate > 0:
            return np.nan
        first, last = self.counts[self.counts > 0][[0, -1]]
        grows = len(self.mothers) or last - first > 2 * np.sqrt(first + last)
        return np.log(2) / self.rate if grows else np.nan

    @property
    def is_rough(self) -> bool:
        """Whether chance could move the doubling time by half, going by the cells gained."""
        seen = self.counts[self.counts > 0]
        gain = int(seen[-1:].sum() - seen[:1].sum())
        events = max(gain, 2 * len(self.mothers) - gain, 1)  # births and losses
        return gain**2 < 16 * events or gain < 0

    @property
    def cell_frames(self) -> int:
        """Chances to see a cell divide. The last frame gives none."""
        return int(self.counts[:-1].sum())


class Clones:
    """The cells of the first frame in scope, each with its descendants."""

    def __init__(self, cells: Cells, tracks: Tracks) -> None:
        self._cells, self._tracks = cells, tracks
        self.founders = np.sort(cells.track[cells.inside & (cells.t == cells.first)])
        mother = tracks.mother.copy()
        mother[self.founders] = -1
        self.founder = chain_starts(mother)  # by track

    @cached_property
    def sizes(self) -> np.ndarray:
        """Living cells in the last frame."""
        return self._count(self._tracks.with_fate(Fate.STAYED))

    @cached_property
    def whole(self) -> np.ndarray:
        """No member left or was lost, so the size is more than a lower bound."""
        gone = ~self._tracks.seen & (self._cells.t[self._cells.start] <= self._cells.last)
        gone[self._tracks.with_fate(Fate.LEFT, Fate.LOST)] = True
        return self._count(gone) == 0

    def members(self, clones: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(self.founder, self.founders[clones]))

    def _count(self, tracks: np.ndarray) -> np.ndarray:
        return np.bincount(self.founder[tracks], minlength=len(self.founder))[self.founders]
