"""A small piece of space and time, and the pins that hold everything around it still."""

from typing import NamedTuple

import numpy as np

from napari_lineage.lineage.forest import Forest
from napari_lineage.lineage.records import REMOVED
from napari_lineage.proofreading.evidence import pins_of
from napari_lineage.tracing.joint.local import LocalSolver
from napari_lineage.tracing.joint.solution import Solution
from napari_lineage.tracing.pins import Pins

_FRAMES, _RADIUS = 5, 2.0  # either side of a centre; the radius is in cell spacings
_MARGIN_FRAMES, _MARGIN_RADIUS = 6, 1.5
_MOST_CENTRES = 4


class Window(NamedTuple):
    """`rows` include a margin, which gives the free ones their history and their partners.

    Guesses are left out, so the solution's links skip them. It and the pins count within `rows`.
    """

    rows: np.ndarray
    free: np.ndarray
    solution: Solution
    pins: Pins


def cut_window(forest: Forest, solver: LocalSolver, touched: np.ndarray) -> Window | None:
    """Around the first few of the `touched` rows. None if it holds cells of untraced frames."""
    inner, outer = _surroundings(forest, solver, touched)

    def above(rows: np.ndarray) -> np.ndarray:
        return forest.past_guesses(forest.parent[rows], forest.parent)

    def below(rows: np.ndarray) -> np.ndarray:
        return forest.past_guesses(forest.children[rows], forest.children[:, 0])

    # A free cell's parent, sister and children must be present, however far away they are.
    family = np.append(inner, above(inner))
    rows = np.unique(np.concatenate([outer, family, below(family).ravel(), [-1]]))[1:]
    if not len(inner) or not solver.covers(forest.t[rows]).all():
        return None
    rows = rows[np.lexsort((forest.x[rows], forest.y[rows], forest.t[rows]))]
    local = np.full(len(forest.t), -1, np.int32)
    local[rows] = own = np.arange(len(rows))
    free, alive = np.isin(rows, inner), forest.alive[rows]
    parents, children = above(rows), below(rows)
    parent, host = local[parents].astype(int), local[forest.host[rows]]
    host = np.where(alive, own, np.where(alive[host], host, -1))
    solution = Solution(host, parent, *np.zeros((2, len(rows)), bool))

    kept = np.flatnonzero(~free & (parent >= 0) & ~free[parent])
    lost_child = ((children >= 0) & (local[children] < 0)).any(1)
    held = Pins(
        cells=np.flatnonzero(~free & alive),
        not_cells=np.flatnonzero(~free & ~alive),
        links=np.column_stack([parent[kept], kept]),
        not_divisions=np.flatnonzero(lost_child),
        starts=np.flatnonzero((parents >= 0) & (parent < 0)),
        ends=np.flatnonzero(lost_child & (solution.children[:, 0] < 0)),
    )
    return Window(rows, free, solution, held | pins_of(forest, rows).renumbered(local))


def _surroundings(
    forest: Forest, solver: LocalSolver, touched: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    unit, step = solver.fit.stage.unit, solver.timeline.step
    inner, outer = [np.empty(0, int)], [np.empty(0, int)]
    for _ in range(_MOST_CENTRES):
        if not len(touched):
            break
        centre, t = touched[0], int(forest.t[touched[0]])
        frames = np.arange(-_FRAMES - _MARGIN_FRAMES, _FRAMES + _MARGIN_FRAMES + 1) * step + t
        expected = forest.yx(centre) + solver.drift(frames) - solver.drift(np.array(t))
        reach = (_RADIUS + _MARGIN_RADIUS) * unit
        near = forest.rows_in(frames[0], frames[-1])
        near = near[np.abs(forest.y[near] - forest.y[centre]) < reach + np.ptp(expected[:, 0])]
        near = near[(forest.alive[near] & ~forest.is_guess(near)) | ~np.isnan(forest.score[near])]
        near = near[forest.pins[near] != REMOVED]
        apart = np.hypot(*(forest.yx(near) - expected[(forest.t[near] - frames[0]) // step]).T)
        close = np.abs(forest.t[near] - t) <= _FRAMES * step
        inner.append(near[close & (apart < _RADIUS * unit)])
        outer.append(near[apart < reach])
        served = np.abs(forest.t[touched] - t) < _FRAMES * step - 1
        touched = touched[~served | (np.hypot(*(forest.yx(touched) - forest.yx(centre)).T) > unit)]
    return np.unique(np.concatenate(inner)), np.concatenate(outer)
