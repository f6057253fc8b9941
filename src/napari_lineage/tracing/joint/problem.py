"""The hypothesis graph: every event that is considered, with its weight."""

from typing import NamedTuple

import numpy as np

from napari_lineage.compiled import compiled
from napari_lineage.monitor import Monitor
from napari_lineage.parallel import in_parallel
from napari_lineage.tracing.joint.clutter import DUPLICATE_REACH
from napari_lineage.tracing.joint.costs import Costs
from napari_lineage.tracing.joint.history import History
from napari_lineage.tracing.joint.links import Links
from napari_lineage.tracing.joint.nodes import Nodes

_NEGLIGIBLE = 0.01  # of the weight of doing without a link
_CLOSE = 5  # neighbours that a node may be a duplicate of
_ROWS_AT_ONCE = 4096


class Pairs(NamedTuple):
    nodes: np.ndarray  # (pairs, 2)
    duplicate: np.ndarray  # (pairs, 2): weight of each of the two being a duplicate of the other
    both: np.ndarray  # weight of both being cells


class Problem(NamedTuple):
    """Weights of the events. An explanation's weight is their product.

    A node is a cell, or false: a stray, a duplicate of a cell or the trail of a false node.
    A cell either starts or is some other cell's target, and either ends or takes one of its
    options: a target, or two.
    """

    t: np.ndarray
    stray: np.ndarray
    start: np.ndarray
    end: np.ndarray
    targets: np.ndarray  # (n, slots): candidate children; -1 for none
    options: np.ndarray  # (options, 2): the slots that each takes; the second is -1 for a move
    weights: np.ndarray  # (n, options); 0 for impossible
    pairs: Pairs  # of close nodes in one frame
    trail_link: np.ndarray  # node × slots + slot of the link by which a false node may have lasted
    trail: np.ndarray  # the weight of that, if the node before is false too


def build_problem(
    nodes: Nodes, history: History, costs: Costs, *, gap: int, reach: float, monitor: Monitor
) -> Problem:
    """`reach` is the longest step in a frame, in the nodes' unit."""
    misses = costs.presence.misses(nodes.stage.counts)
    starts, end = costs.presence.start_and_end(nodes, history, costs.motion, misses)
    density = nodes.stage.density[nodes.t]
    start = starts * density
    links = Links(nodes, history, costs, misses, gap)
    targets = np.empty((len(nodes), len(links.hops)), np.int32)
    weights = np.empty((len(nodes), len(links.options)), np.float32)

    def weigh(first: int) -> None:
        part = slice(first, min(first + _ROWS_AT_ONCE, len(nodes)))
        targets[part], going_on = links.weigh(np.arange(part.start, part.stop), reach)
        weights[part] = going_on * np.maximum(1 - end[part, None], 0.05).astype(np.float32)
        _drop_negligible(targets[part], links.options, weights[part], start, end[part])

    in_parallel(weigh, range(0, len(nodes), _ROWS_AT_ONCE), monitor, stage="Weighing")
    stray = costs.clutter.stray_odds(nodes) * density
    close = _close_pairs(nodes, costs)
    false = stray + np.bincount(close.nodes.ravel(), close.duplicate.ravel(), len(nodes))
    trails = _trails(nodes, costs, targets, weights, stray / false)
    return Problem(nodes.t, stray, start, end, targets, links.options, weights, close, *trails)


@compiled
def _drop_negligible(
    targets: np.ndarray,
    options: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
) -> None:
    for node, row in enumerate(weights):
        for option in range(len(options) - 1, -1, -1):
            first, second = options[option]
            rival = end[node] * start[targets[node, first]]
            if second >= 0:
                rival = max(rival, row[first]) * start[targets[node, second]]
                rival = max(rival, row[second] * start[targets[node, first]])
            if row[option] < _NEGLIGIBLE * rival:
                row[option] = 0


def _close_pairs(nodes: Nodes, costs: Costs) -> Pairs:
    near, apart = (array[:, :_CLOSE] for array in nodes.neighbours)
    node, slot = np.nonzero((near >= 0) & (apart < DUPLICATE_REACH))
    other, apart = near[node, slot], apart[node, slot]
    once = (node < other) | (near[other] != node[:, None]).all(1)
    pairs, apart = np.column_stack([node, other])[once].astype(np.int32), apart[once]
    duplicate = costs.clutter.duplicate_density(nodes, pairs, apart[:, None])
    return Pairs(pairs, duplicate, costs.clutter.closeness(apart))


def _trails(
    nodes: Nodes, costs: Costs, targets: np.ndarray, weights: np.ndarray, is_stray: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Debris and side lobes last for a while, and then link up as well as cells do.

    So a false node that follows another is weighed by that link, rather than as a coincidence.
    """
    link, weight = _best_links(targets, weights)
    later = np.flatnonzero(link >= 0)
    pairs = np.column_stack([link[later] // targets.shape[1], later])
    weight[later] *= costs.clutter.lasting_odds(nodes, pairs, is_stray[later])
    return link, weight


@compiled
def _best_links(targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best link to each node among those that are their source's best, and its weight."""
    count, slots = targets.shape
    link, weight = np.full(count, -1), np.zeros(count)
    for node in range(count):
        slot = weights[node, :slots].argmax()
        target = targets[node, slot]
        if target >= 0 and weights[node, slot] > weight[target]:
            link[target], weight[target] = node * slots + slot, weights[node, slot]
    return link, weight
