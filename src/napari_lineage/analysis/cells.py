"""A lineage made ready for measuring."""

from functools import cached_property

import numpy as np

from napari_lineage.analysis.scope import Scope
from napari_lineage.lineage import Lineage
from napari_lineage.lineage.lineage import FATES

Origin = tuple[int, int, int]  # frame, y and x


def without_gaps(lineage: Lineage) -> Lineage:
    """Only the places and links, with a cell in each frame that a link skips."""
    bare = Lineage(lineage.t, lineage.yx, lineage.parent)
    return bare.filled() if bare.skipped.any() else bare


class Cells:
    """A row for each cell in each frame: the given rows, then those that links skip.

    Cells beyond the scope are masked, not removed. Otherwise a mother with one daughter outside
    the region would seem to carry on undivided. The scope counts in the whole movie, in which
    the lineage's own frames and pixels begin at `origin`.

    Attributes
    ----------
    track : from 0, so one less than the lineage's.
    start, end : each track's first and last row.
    order : the rows by track, then by time.
    first, last : the frames that are in scope.
    real, inside : whether a row is no debris, and whether it is in scope as well.
    """

    def __init__(self, given: Lineage, scope: Scope, origin: Origin = (0, 0, 0)) -> None:
        self.given, self.scope, self.origin = given, scope, origin
        self.lineage = without_gaps(given)
        self.t, self.yx, self.parent = self.lineage.t, self.lineage.yx, self.lineage.parent
        self.detected = self._column("detected", True)
        self.confirmed = self._column("confirmed", False)
        self.track = self.lineage.track - 1
        self._order_tracks()
        self.marked_fate = self._column("fate", 0)[self.end]
        self.real = (self.marked_fate != FATES.index("debris"))[self.track]

        earliest, latest = (int(self.t.min()), int(self.t.max())) if len(given) else (0, -1)
        self.first = max(earliest, (scope.first or 0) - origin[0])
        self.last = latest if scope.last is None else min(latest, scope.last - origin[0])
        self.inside = self.real & (self.t >= self.first) & (self.t <= self.last)
        if scope.region:
            self.inside &= scope.covers(self.yx + origin[1:])
        if scope.confirmed:
            self.inside &= self.confirmed_trees[self.lineage.tree]

    def __len__(self) -> int:
        return len(self.t)

    @property
    def frames(self) -> np.ndarray:
        return np.arange(self.first, self.last + 1)

    @cached_property
    def confirmed_trees(self) -> np.ndarray:
        """By tree number. Interpolated cells need no confirming."""
        tree = self.lineage.tree
        vouched, open_ = (
            np.bincount(tree[self.inside & rows], minlength=tree.max(initial=0) + 1)
            for rows in (self.confirmed, self.detected & ~self.confirmed)
        )
        return (vouched > 0) & (open_ == 0)

    def by_frame(self, rows: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Count these rows, which are in scope, or add up their weights."""
        return np.bincount(self.t[rows] - self.first, weights, len(self.frames))

    def given_rows(self, rows: np.ndarray) -> np.ndarray:
        """Those of these rows, or of this mask, that the given lineage has and are in scope."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return rows[(rows < len(self.given)) & self.inside[rows]]

    def rows_of_tracks(self, tracks: np.ndarray) -> np.ndarray:
        return self.given_rows(np.isin(self.track, tracks))

    def _column(self, name: str, default: int) -> np.ndarray:
        values = np.zeros(len(self), type(default))
        values[: len(self.given)] = self.given.columns.get(name, default)
        return values

    def _order_tracks(self) -> None:
        # A track has no gaps by now, so each row's place is known without sorting.
        lengths = np.bincount(self.track)
        self.start = np.flatnonzero((self.parent < 0) | (self.lineage.child_count[self.parent] > 1))
        offsets = np.cumsum(lengths) - lengths
        self.order = np.empty(len(self), int)
        self.order[(offsets - self.t[self.start])[self.track] + self.t] = np.arange(len(self))
        self.end = self.order[offsets + lengths - 1]
