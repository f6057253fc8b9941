"""Make a forest that can be edited from a tracer's result or an imported lineage."""

import numpy as np
from scipy.spatial import KDTree

from napari_lineage.lineage import Detections, Lineage
from napari_lineage.lineage.conversion import forest_of, records_of
from napari_lineage.lineage.forest import Basis, Forest
from napari_lineage.lineage.records import (
    CUES,
    KEPT,
    PROBABILITIES,
    ROW_COLUMNS,
    blank_records,
    joined,
    taken,
)
from napari_lineage.tracing.result import Tracing

_CELL_IN_SPACINGS = 0.5  # where nothing has measured the cells


def plant(result: Tracing | Lineage, shape: tuple[int, int, int] | None = None) -> Forest:
    if isinstance(result, Lineage):
        return forest_of(result, Basis(shape, cell_size(result)))
    records = with_result(candidates(result.detections), result)
    return Forest.sorted(records, basis_of(result, shape))


def basis_of(result: Tracing, shape: tuple[int, int, int] | None) -> Basis:
    found = result.detections
    cues = tuple(name for name in CUES if name in found.cues)
    size = ("area" not in cues and found.cell_size) or cell_size(result.lineage)
    return Basis(found.shape or shape, size, cues, found.calibrated, result.fit)


def cell_size(lineage: Lineage) -> float:
    areas = lineage.columns.get("area", np.empty(0))
    if np.any(areas > 0):
        return float(2 * np.sqrt(np.median(areas[areas > 0]) / np.pi))
    yx = lineage.yx[lineage.t == np.bincount(lineage.t, minlength=1).argmax()]
    if len(yx) < 10:
        return Basis.cell_size
    return _CELL_IN_SPACINGS * float(np.median(KDTree(yx).query(yx, [2])[0])) or Basis.cell_size


def candidates(found: Detections) -> np.ndarray:
    """Records that are not cells yet."""
    cues = {name: found.cues[name] for name in CUES if name in found.cues}
    y, x = found.yx.T
    return blank_records(len(found), t=found.t, y=y, x=x, score=found.score, **cues)


def with_result(records: np.ndarray, result: Tracing) -> np.ndarray:
    """`records` are the result's detections. One stands for each cell; the undetected follow."""
    lineage, cell, kept = result.lineage, result.cell, records["pins"] & KEPT > 0
    members = np.flatnonzero(cell >= 0)
    apart = np.linalg.norm(result.detections.yx[members] - lineage.yx[cell[members]], axis=1)
    members = members[np.lexsort((apart, ~kept[members]))[::-1]]
    row = np.full(len(lineage) + 1, -1)
    row[cell[members]] = members
    undetected = np.flatnonzero(row[:-1] < 0)
    row[undetected] = len(records) + np.arange(len(undetected))

    cells = records_of(lineage)
    for name in ROW_COLUMNS:
        cells[name] = row[cells[name]]
    whole = joined(records, taken(cells, undetected))
    whole["parent"], whole["alive"] = -1, False
    whole["host"][members] = row[cell[members]]
    if result.overlooked is not None:
        whole["cell_probability"][: len(records)] = result.overlooked
    for name in ("alive", "parent", "host", "runner_up_id", *PROBABILITIES):
        whole[name][row[:-1]] = cells[name]
    for name in ("y", "x"):  # a cluster may lie at the mean of its detections
        whole[name][row[:-1]] = cells[name]
        whole[name][np.flatnonzero(kept)] = records[name][kept]
    return whole
