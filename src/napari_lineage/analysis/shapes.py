"""The cells' areas and elongations, where the detections have them."""

from functools import cached_property

import numpy as np

from napari_lineage.analysis.cells import Cells


class Trait:
    """A positive column of the lineage.

    Attributes
    ----------
    values : by row; NaN where none was measured, as for interpolated cells.
    rows : those in scope that have one.
    """

    def __init__(self, cells: Cells, column: str) -> None:
        self.values = np.full(len(cells), np.nan)
        self.values[: len(cells.given)] = cells.given.columns.get(column, np.nan)
        self.values[~(cells.detected & np.isfinite(self.values) & (self.values > 0))] = np.nan
        self.rows = np.flatnonzero(cells.inside & ~np.isnan(self.values))

    def __bool__(self) -> bool:
        return len(self.rows) > 0

    @cached_property
    def mean(self) -> float:
        return float(self.values[self.rows].mean()) if self else np.nan
