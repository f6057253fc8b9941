"""Belief propagation over the hypothesis graph.

Each node tells each link the odds of that link as everything on its own side sees them. A
link's probability follows from the two messages, so it takes in all that competes with it.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from napari_lineage.compiled import borrowing
from napari_lineage.monitor import Monitor
from napari_lineage.parallel import in_parallel
from napari_lineage.tracing.joint.grid import grouped
from napari_lineage.tracing.joint.problem import Problem
from napari_lineage.tracing.joint.solution import Solution

_SWEEPS = 4
_TOLERANCE = 1.1  # a message that changes by a smaller factor wakes nobody
_NOTHING, _TINY, _HUGE = 1e-100, 1e-18, 1e18
_SLIGHT = 1e-3  # odds of a link, below which news of it can wait
_NODES_AT_ONCE = 30_000


class Messages(NamedTuple):
    """A link is numbered node × slots + slot, and one side of a pair is 2 × pair + side."""

    forward: np.ndarray  # by link, from its source
    backward: np.ndarray  # by link, from its target
    trail_forward: np.ndarray  # by node, from the false node that it may follow
    trail_backward: np.ndarray  # by node, from the one that may follow it
    as_cell: np.ndarray  # by side: what the pair makes of that node being a cell,
    as_duplicate: np.ndarray  # and of it being the other's duplicate
    links_in_start: np.ndarray
    links_in: np.ndarray  # grouped by target
    sides_start: np.ndarray
    sides: np.ndarray  # grouped by node
    awake: np.ndarray
    through: np.ndarray  # by slot; scratch space for `_gather`


class Beliefs(NamedTuple):
    """Probabilities."""

    cell: np.ndarray
    start: np.ndarray
    end: np.ndarray
    division: np.ndarray
    link: np.ndarray  # (n, slots)


def solve(problem: Problem, monitor: Monitor) -> tuple[Solution, Beliefs]:
    count = len(problem.t)
    messages = _first_messages(problem)
    blocks = _blocks(problem)

    def own_scratch() -> Messages:
        return messages._replace(through=messages.through.copy())

    forward, back = blocks, [block[::-1].copy() for block in blocks]
    # Blocks that are not neighbours share no message, so every other one can be swept at once.
    passes = (forward[::2], forward[1::2], back[1::2], back[::2]) * _SWEEPS
    for done, apart in enumerate(passes):
        monitor.step("Solving", done, len(passes))
        in_parallel(lambda block: _sweep(problem, own_scratch(), block), apart, monitor)
    cell, start, end, division = np.empty((4, count), np.float32)
    beliefs = Beliefs(cell, start, end, division, np.empty(problem.targets.shape, np.float32))
    in_parallel(lambda rows: _read_beliefs(problem, own_scratch(), beliefs, rows), blocks, monitor)

    solution = Solution.empty(count)
    # Frame by frame, so that each choice follows from those before it; the clearest first.
    order = np.lexsort((-beliefs.link.max(1), problem.t))
    for block in blocks:
        monitor.check()
        _decide(problem, messages, beliefs.link, order[block], solution.host, solution.parent)
    explain_false_nodes(problem, solution)
    return solution, beliefs


def explain_false_nodes(problem: Problem, solution: Solution) -> None:
    """Give each node that is no cell to its likeliest cell, unless it is likelier a stray."""
    host = solution.host
    false = host != np.arange(len(host))
    solution.lasted[:] = (
        false & (problem.trail > 0) & false[problem.trail_link // problem.targets.shape[1]]
    )
    node, other = problem.pairs.nodes.ravel(), problem.pairs.nodes[:, ::-1].ravel()
    weight = problem.pairs.duplicate.ravel()
    sides = np.flatnonzero(
        (host[node] != node) & (host[other] == other) & (weight > problem.stray[node])
    )
    sides = sides[np.argsort(weight[sides], kind="stable")]
    host[node[sides]] = other[sides]


def _blocks(problem: Problem) -> list[np.ndarray]:
    """Runs of whole frames, each so long that no link passes over it."""
    t, edges, furthest = problem.t, [0], 0
    while edges[-1] < len(t):
        last = min(max(edges[-1] + _NODES_AT_ONCE, furthest), len(t) - 1)
        edges.append(int(t.searchsorted(t[last], "right")))
        furthest = int(problem.targets[edges[-2] : edges[-1]].max())
    return [np.arange(first, end) for first, end in pairwise(edges)]


def _first_messages(problem: Problem) -> Messages:
    count, links, sides = len(problem.t), problem.targets.size, problem.pairs.nodes.size
    _clear_unused_slots(problem)
    links_in_start, links_in = grouped(problem.targets.ravel(), count)
    sides_start, sides_by_node = grouped(problem.pairs.nodes.ravel(), count)
    return Messages(
        forward=np.zeros(links, np.float32),
        backward=np.ones(links, np.float32),
        trail_forward=np.zeros(count, np.float32),
        trail_backward=np.zeros(count, np.float32),
        as_cell=np.ones(sides, np.float32),
        as_duplicate=problem.pairs.duplicate.ravel().astype(np.float32),
        links_in_start=links_in_start,
        links_in=links_in,
        sides_start=sides_start,
        sides=sides_by_node,
        awake=np.ones(count, bool),
        through=np.empty(problem.targets.shape[1]),
    )


@borrowing
def _clear_unused_slots(problem: Problem) -> None:
    for node, targets in enumerate(problem.targets):
        used = 0
        for option, weight in enumerate(problem.weights[node]):
            if weight > 0:
                used |= 1 << problem.options[option, 0] | 1 << max(
                    problem.options[option, 0], problem.options[option, 1]
                )
        for slot in range(len(targets)):
            if (
                not used >> slot & 1
                and problem.trail_link[targets[slot]] != node * len(targets) + slot
            ):
                targets[slot] = -1


@borrowing
def _gather(p: Problem, m: Messages, node: int) -> tuple[float, float, float, float, float]:
    """The node's ways in, its ways out, the divisions among those, and its two kinds of weight.

    `m.through` receives, for each slot, the ways out that use it, less the slot's own message.
    """
    way_in = p.start[node]
    for i in range(m.links_in_start[node], m.links_in_start[node + 1]):
        way_in += m.forward[m.links_in[i]]
    through = m.through
    slots = len(through)
    base, moves, divisions = node * slots, 0.0, 0.0
    for slot in range(slots):
        through[slot] = p.weights[node, slot]
        moves += through[slot] * m.backward[base + slot]
    for option in range(slots, len(p.options)):
        weight = np.float64(p.weights[node, option])
        if weight > 0:
            first, second = p.options[option, 0], p.options[option, 1]
            through[first] += weight * m.backward[base + second]
            through[second] += weight * m.backward[base + first]
            divisions += weight * m.backward[base + first] * m.backward[base + second]
    as_cell, as_false = 1.0, p.stray[node]
    for i in range(m.sides_start[node], m.sides_start[node + 1]):
        as_cell *= m.as_cell[m.sides[i]]
        as_false += m.as_duplicate[m.sides[i]]
    return way_in, p.end[node] + moves + divisions, divisions, as_cell, as_false


@borrowing
def _send(messages: np.ndarray, index: int, value: float) -> bool:
    """Store a message, and say whether that is news. Only the impossible stays at 0."""
    old, value = messages[index], min(max(value, _TINY), _HUGE) if value else 0.0
    messages[index] = value
    return value > old * _TOLERANCE or old > value * _TOLERANCE


@borrowing
def _update(p: Problem, m: Messages, node: Any) -> None:
    """A trail shares its link with a move, so neither may hear the other's echo."""
    way_in, way_out, _, as_cell, fresh = _gather(p, m, node)
    slots, trailed, trailing = len(m.through), m.trail_forward[node], 1 + m.trail_backward[node]
    for i in range(m.links_in_start[node], m.links_in_start[node + 1]):
        link = m.links_in[i]
        is_trail = link == p.trail_link[node]
        without = max(way_in - m.forward[link], p.start[node]) * way_out * as_cell + _NOTHING
        without += (fresh if is_trail else fresh + trailed) * trailing
        matters = max(m.backward[link], way_out * as_cell / without) * m.forward[link] > _SLIGHT**2
        news = _send(m.backward, link, way_out * as_cell / without) and matters
        if is_trail:
            news |= _send(m.trail_backward, link // slots, p.trail[node] * trailing / without)
        if news:  # never written back unchanged, which could undo another thread's news
            m.awake[link // slots] = True
    for slot in range(slots):
        link, target = node * slots + slot, p.targets[node, slot]
        if target >= 0:
            is_trail = link == p.trail_link[target]
            without = (
                max(way_out - m.through[slot] * m.backward[link], p.end[node]) * way_in * as_cell
            )
            without += (fresh + trailed) * (1.0 if is_trail else trailing) + _NOTHING
            odds = way_in * m.through[slot] * as_cell / without
            matters = max(m.forward[link], odds) * m.backward[link] > _SLIGHT**2
            news = _send(m.forward, link, odds) and matters
            if is_trail:
                news |= _send(
                    m.trail_forward, target, p.trail[target] * (fresh + trailed) / without
                )
            if news:
                m.awake[target] = True
    for i in range(m.sides_start[node], m.sides_start[node + 1]):
        side = m.sides[i]
        pair, mine = side >> 1, side & 1
        cell = way_in * way_out * as_cell / m.as_cell[side]
        false = (max(fresh - m.as_duplicate[side], p.stray[node]) + trailed) * trailing
        either = cell + false + _NOTHING
        hosting = cell * p.pairs.both[pair] + false + p.pairs.duplicate[pair, mine] * trailing
        news = _send(m.as_cell, side ^ 1, max(hosting / either, _TINY))
        news |= _send(m.as_duplicate, side ^ 1, cell * p.pairs.duplicate[pair, 1 - mine] / either)
        m.awake[p.pairs.nodes[pair, 1 - mine]] |= news


@borrowing
def _sweep(p: Problem, m: Messages, nodes: np.ndarray) -> None:
    for node in nodes:
        if m.awake[node]:
            m.awake[node] = False
            _update(p, m, node)


@borrowing
def _read_beliefs(p: Problem, m: Messages, beliefs: Beliefs, nodes: np.ndarray) -> None:
    slots = p.targets.shape[1]
    through = m.through
    for node in nodes:
        way_in, way_out, divisions, as_cell, as_false = _gather(p, m, node)
        way_in, way_out = way_in + _NOTHING, way_out + _NOTHING
        as_false = (as_false + m.trail_forward[node]) * (1 + m.trail_backward[node])
        cell = beliefs.cell[node] = 1 / (1 + as_false / (way_in * way_out * as_cell))
        beliefs.start[node] = cell * p.start[node] / way_in
        beliefs.end[node] = cell * p.end[node] / way_out
        beliefs.division[node] = cell * divisions / way_out
        for slot in range(slots):
            beliefs.link[node, slot] = (
                cell * through[slot] * m.backward[node * slots + slot] / way_out
            )


@borrowing
def _decide(
    p: Problem,
    m: Messages,
    link: np.ndarray,
    nodes: np.ndarray,
    host: np.ndarray,
    parent: np.ndarray,
) -> None:
    """Fix each node's likeliest future, given all that is fixed already.

    Targets are cast to the nodes' type, or `_update` would be compiled twice.
    """
    slots = p.targets.shape[1]
    for node in nodes:
        targets, base = p.targets[node], node * slots
        likely = 0.0
        for slot, target in enumerate(targets):
            if target >= 0 and parent[target] < 0:
                likely = max(likely, link[node, slot])
        for slot, target in enumerate(targets):
            in_play = link[node, slot] > _SLIGHT * likely or likely < _SLIGHT
            if target >= 0 and in_play and m.awake[target] and parent[target] < 0:
                m.awake[target] = False
                _update(p, m, np.int64(target))
        for slot, target in enumerate(targets):
            if target >= 0 and parent[target] >= 0:
                m.backward[base + slot] = 0
                if base + slot == p.trail_link[target]:
                    m.trail_backward[node] = 0
        _, way_out, divisions, as_cell, as_false = _gather(p, m, node)
        as_false = (as_false + m.trail_forward[node]) * (1 + m.trail_backward[node])
        chosen = -1
        if parent[node] >= 0 or p.start[node] * way_out * as_cell >= as_false:
            host[node] = node
            chosen = _likeliest_option(p, m, node, way_out, divisions)
        for slot, target in enumerate(targets):
            taken = chosen >= 0 and (slot == p.options[chosen, 0] or slot == p.options[chosen, 1])
            if target >= 0:
                m.awake[target] |= taken or link[node, slot] > _SLIGHT
                m.forward[base + slot] = _HUGE if taken else 0.0
                if base + slot == p.trail_link[target]:
                    trail = 0.0 if host[node] == node else p.trail[target]
                    m.awake[target] |= _send(m.trail_forward, target, trail)
            if taken:
                parent[target] = node
        for slot, target in enumerate(targets):
            if target >= 0 and parent[target] == node and link[node, slot] < 1 - _SLIGHT:
                _update(p, m, np.int64(target))


@borrowing
def _likeliest_option(p: Problem, m: Messages, node: int, way_out: float, divisions: float) -> int:
    """First whether to end, move or divide, then where to; -1 is the end."""
    slots = p.targets.shape[1]
    moves = way_out - divisions - p.end[node]
    if p.end[node] > moves + divisions:
        return -1
    chosen, most = -1, 0.0
    for option in range(slots, len(p.options)) if divisions > moves else range(slots):
        first, second = p.options[option, 0], p.options[option, 1]
        weight = np.float64(p.weights[node, option]) * m.backward[node * slots + first]
        weight *= m.backward[node * slots + second] if second >= 0 else 1.0
        if weight > most:
            chosen, most = option, weight
    return chosen
