"""Signs that something is wrong at a row: the tracer's doubts, and events that often go wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from napari_lineage.lineage.conversion import probabilities
from napari_lineage.lineage.forest import Forest
from napari_lineage.lineage.records import CHILDREN, KEPT, PARENT
from napari_lineage.matching import spacetime
from napari_lineage.monitor import Monitor
from napari_lineage.parallel import in_parallel

_FEWEST_CYCLES = 5
_SHORT_CYCLE = 0.5  # of the median cycle
_CELLS_AT_ONCE = 20_000


@dataclass(eq=False)
class Setting:
    """What the signs need to know of the whole movie. Edits hardly change it.

    Attributes
    ----------
    field : (2, 2) lowest and highest position.
    short_cycle : frames.
    closeness : by row, from 0 for a cell that is alone to 1 for one on top of its neighbour.
    """

    frames: tuple[int, int]
    field: np.ndarray
    short_cycle: float
    closeness: np.ndarray

    @classmethod
    def of(cls, forest: Forest) -> "Setting":
        cells, size = np.flatnonzero(forest.alive), forest.basis.cell_size
        t, yx, closeness = forest.t[cells], forest.yx(cells), np.zeros(forest.size + 1, np.float32)
        if not len(cells):
            return cls((0, 0), np.zeros((2, 2)), 0, closeness)
        apart = _to_neighbours(t, yx, 1.5 * size)
        closeness[cells] = np.maximum(1 - apart / (1.5 * size), 0)
        shape = forest.basis.shape
        field = [(0, 0), np.subtract(shape[1:], 1)] if shape else [yx.min(0), yx.max(0)]
        cycles = cycle_lengths(forest, cells)
        cycles = cycles[cycles > 0]
        short = _SHORT_CYCLE * np.median(cycles) if len(cycles) >= _FEWEST_CYCLES else 0
        frames = int(t.min()), int(t.max())
        return cls(frames, np.array(field, float), float(short), closeness)

    def at_border(self, forest: Forest, rows: np.ndarray, cell_sizes: float = 1) -> np.ndarray:
        y, x, ((top, left), (bottom, right)) = forest.y[rows], forest.x[rows], self.field
        inside = np.minimum(np.minimum(y - top, bottom - y), np.minimum(x - left, right - x))
        return inside < cell_sizes * forest.basis.cell_size


def _to_neighbours(t: np.ndarray, yx: np.ndarray, reach: float) -> np.ndarray:
    """The distance from each cell to the next in its frame; infinite beyond `reach`."""
    order, apart = np.argsort(t, kind="stable"), np.empty(len(t))
    cuts = np.unique(t[order].searchsorted(t[order[::_CELLS_AT_ONCE]]))[1:]

    def measure(rows: np.ndarray) -> None:
        places = spacetime(t[rows], yx[rows], reach)
        tree = KDTree(places, balanced_tree=False, compact_nodes=False)
        apart[rows] = tree.query(places, [2], distance_upper_bound=reach)[0][:, 0]

    in_parallel(measure, np.split(order, cuts), Monitor())
    return apart


def cycle_lengths(forest: Forest, rows: np.ndarray) -> np.ndarray:
    """In frames, at each mother that was herself seen to be born; otherwise 0."""
    mother = forest.parent[forest.track[rows]]
    complete = (forest.children[rows, 1] >= 0) & (mother >= 0)
    return complete * (forest.t[rows] - forest.t[mother])


def signs(
    forest: Forest, rows: np.ndarray, setting: Setting, hosted: np.ndarray
) -> dict[str, np.ndarray]:
    """Each is 0 where there is no such sign, or where a person has decided the matter.

    `hosted` is, by row, the probability that a cell's further detections are cells of their own.
    """
    alive, pins, t = forest.alive[rows], forest.pins[rows], forest.t[rows]
    parent, (child, sister) = forest.parent[rows], forest.children[rows].T
    cell_open, link_open, children_open = (
        alive & (pins & bit == 0) for bit in (KEPT, PARENT, CHILDREN)
    )
    said = probabilities(forest, rows)
    doubt = {
        event: np.nan_to_num(1 - said[f"{event}_probability"]).clip(0, 1)
        for event in ("cell", "link", "division", "end")
    }
    rated = ~np.isnan(forest.cell_probability[rows])
    guess, border = forest.is_guess(rows), setting.at_border(forest, rows)
    on_edge = setting.at_border(forest, rows, 0.25)
    score = np.where(forest.basis.calibrated, forest.score[rows], np.nan)  # as a probability
    linked = link_open & (parent >= 0)
    starts = link_open & (parent < 0) & (t > setting.frames[0])
    ends = children_open & (child < 0) & (t < setting.frames[1])
    divides = children_open & (sister >= 0)
    step = np.hypot(forest.y[rows] - forest.y[parent], forest.x[rows] - forest.x[parent])
    leap = linked * np.minimum(step / forest.basis.cell_size, 2) ** 2
    close = linked * setting.closeness.take(rows, mode="clip") ** 2
    cycle = cycle_lengths(forest, rows)
    mass = vars(forest)["mass"]
    swelling = np.nan_to_num(np.log(mass[rows] / mass[forest.parent[parent]]))
    overlooked = ~alive & (pins == 0) & (forest.host[rows] < 0)
    # The tracer spreads a division's probability over two links on either side.
    near_a_division = (forest.children[close_line(forest, rows), 1] >= 0).any(0)
    may_divide = children_open & (child >= 0) & ~near_a_division
    return {
        "cell doubt": cell_open * ~guess * doubt["cell"],
        "cell at the border": cell_open & border,
        "cell on the edge": cell_open * on_edge * np.nan_to_num(1 - score),
        "cell overlooked": overlooked * np.nan_to_num(forest.cell_probability[rows]),
        "cell cue": overlooked * np.nan_to_num(score),
        "link doubt": linked * doubt["link"],
        # Small doubts are borne out more often than the tracer's arithmetic says.
        "link unease": linked * np.maximum(np.sqrt(doubt["link"]) - 0.05, 0),
        "link leap": leap * rated,
        "link leap unrated": leap * ~rated,
        "link close": close * rated,
        "link close unrated": close * ~rated,
        "gap": guess & alive,
        "gap long": guess & forest.is_guess(parent) & forest.is_guess(child),
        "start": starts & ~border,
        "start at the border": starts & border,
        "start doubt": starts * doubt["link"],
        "end": ends & ~border,
        "end at the border": ends & border,
        "end doubt": ends * doubt["end"],
        "division": divides & rated,
        "division unrated": divides & ~rated,
        "division doubt": divides * doubt["division"],
        "missed": may_divide * np.nan_to_num(said["division_probability"]),
        "cycle": divides & (cycle > 0) & (cycle < setting.short_cycle),
        "cluster": cell_open * hosted[rows],
        "cluster swelling": linked * np.maximum(swelling - 0.2, 0),
    }


def close_line(forest: Forest, rows: np.ndarray) -> np.ndarray:
    """(5, n): the rows, and those up to two links before and after them."""
    parent, child = forest.parent[rows], forest.children[rows, 0]
    return np.array([rows, parent, forest.parent[parent], child, forest.children[child, 0]])
