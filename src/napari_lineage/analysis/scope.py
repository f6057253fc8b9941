"""Which cells the statistics are about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from napari_lineage.analysis.units import Units, shown
from napari_lineage.errors import LineageError

Polygon = tuple[tuple[float, float], ...]  # corners as (y, x), in pixels
_POINTS_AT_ONCE = 50_000  # matplotlib holds the GIL


@dataclass(frozen=True)
class Scope:
    """Frames and pixels count in the whole movie, even if only a part of it was traced.

    Attributes
    ----------
    confirmed : only the lineages whose every cell, within the other limits, is confirmed.
    region : only the cells in any of these polygons; everywhere if there are none.
    first, last : frames, both included.
    keep_drift : count the movement that all cells share, as when a sheet migrates.
    """

    confirmed: bool = False
    region: tuple[Polygon, ...] = ()
    first: int | None = None
    last: int | None = None
    keep_drift: bool = False

    def __post_init__(self) -> None:
        if self.last is not None and self.last < (self.first or 0):
            raise LineageError("The time range ends before it starts. Choose a later end.")

    @classmethod
    def of(
        cls,
        *,
        confirmed: bool = False,
        frames: Sequence[int] | None = None,
        region: Sequence[float] | None = None,
        keep_drift: bool = False,
    ) -> "Scope":
        """`frames` is (first, last), and `region` is (x, y, width, height), as for a movie."""
        first, last = frames or (None, None)
        if region is None:
            return cls(confirmed, (), first, last, keep_drift)
        x, y, width, height = region
        if min(width, height) <= 0:
            raise LineageError("The region is empty. Give its x, y, width and height.")
        box = rectangle(y - 0.5, x - 0.5, y + height - 0.5, x + width - 0.5)
        return cls(confirmed, (box,), first, last, keep_drift)

    def covers(self, yx: np.ndarray) -> np.ndarray:
        """Whether each place is in the region."""
        from matplotlib.path import Path

        covered, (y, x) = np.zeros(len(yx), bool), yx.T
        for corners in self.region:
            (top, left), (bottom, right) = np.min(corners, 0), np.max(corners, 0)
            near = np.flatnonzero((y >= top) & (y <= bottom) & (x >= left) & (x <= right))
            for start in range(0, len(near), _POINTS_AT_ONCE):
                rows = near[start : start + _POINTS_AT_ONCE]
                covered[rows] |= Path(corners).contains_points(yx[rows])
        return covered

    def describe(self, units: Units | None = None) -> str:
        """Empty without limits. Without `units`, times are given as frames."""

        def time(frame: int) -> str:
            if units and units.has_interval:
                return shown(frame * units.frame, "h")
            return f"frame {frame}"

        start = f" from {time(self.first)}" if self.first else ""
        end = "" if self.last is None else f" up to {time(self.last)}"
        limits = {
            "confirmed lineages": self.confirmed,
            "a region of the field": self.region,
            f"the time{start}{end}": start or end,
        }
        return ", ".join(text for text, applies in limits.items() if applies)


def rectangle(top: float, left: float, bottom: float, right: float) -> Polygon:
    return (top, left), (top, right), (bottom, right), (bottom, left)
