"""What the last solution says about each node: how it moves, and how old it is."""

from typing import NamedTuple

import numpy as np

from napari_lineage.compiled import compiled
from napari_lineage.tracing.joint.nodes import Nodes
from napari_lineage.tracing.joint.solution import Solution

_RATES = (0.6, 0.15)  # a quick and a slow running mean of the velocity
_AXES = np.tile(np.eye(2, dtype=np.float32), (len(_RATES), 1))
_SURPRISE_RATE = 0.25
_LINGERING = 0.7  # sisters may stay unresolved for some frames after their mother was round


class Trend(NamedTuple):
    """A track's movement on one side of a node, in the direction of time."""

    velocity: np.ndarray  # (n, rates, 2), per frame
    surprise: np.ndarray  # mean size of the recent changes of velocity; 1 is usual

    def mixed(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """These nodes' velocities, summed with a weight for each rate."""
        mixing = np.repeat(weights, 2).astype(np.float32)[:, None] * _AXES
        flat = self.velocity.take(rows, 0).reshape(-1, len(mixing))
        return np.dot(flat, mixing).reshape(*rows.shape, 2)


class History(NamedTuple):
    flow: np.ndarray  # (n, 2): the neighbours' next step
    past: Trend
    future: Trend
    age: np.ndarray  # frames since the cell's birth; -1 if that was not seen
    mitosis: np.ndarray  # the score, or what lingers of it from the last few frames

    @classmethod
    def of(cls, nodes: Nodes, solution: Solution) -> "History":
        rows, children = np.arange(len(nodes)), solution.children
        following = np.where(solution.divides, -1, children[:, 0])
        step = _steps(nodes, following)
        flow = _flow(step, following >= 0, solution.host, *nodes.neighbours)
        past = _trend(rows, solution.previous, _steps(nodes, solution.previous), flow)
        future = _trend(rows[::-1].copy(), following, step, flow)
        age = _ages(nodes.t, solution.parent, solution.previous)
        score = np.zeros(len(nodes)) if nodes.mitosis is None else nodes.mitosis
        mitosis = _lingering(score, solution.previous)
        # A duplicate may turn out to be the cell itself, so it shares the cell's history.
        same = np.where(solution.host >= 0, solution.host, rows)
        past, future = (
            Trend(velocity[same], surprise[same]) for velocity, surprise in (past, future)
        )
        return cls(flow, past, future, age[same], mitosis)


def _steps(nodes: Nodes, other: np.ndarray) -> np.ndarray:
    frames = np.where(other >= 0, nodes.t[other] - nodes.t, np.inf).astype(np.float32)
    return (nodes.position[other] - nodes.position) / frames[:, None]


@compiled
def _flow(
    step: np.ndarray, known: np.ndarray, host: np.ndarray, near: np.ndarray, apart: np.ndarray
) -> np.ndarray:
    flow = np.zeros_like(step)
    for node in range(len(step)):
        total = 0.1
        for k, other in enumerate(near[node]):
            if other >= 0 and known[other] and other != host[node]:
                weight = 1 / (1 + apart[node, k] ** 2)
                flow[node, 0] += weight * step[other, 0]
                flow[node, 1] += weight * step[other, 1]
                total += weight
        flow[node, 0] /= total
        flow[node, 1] /= total
    return flow


@compiled
def _trend(
    order: np.ndarray, earlier: np.ndarray, step: np.ndarray, flow: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Running means along tracks. A track begins by moving with its neighbours."""
    velocity = np.empty((len(order), len(_RATES), 2), np.float32)
    change = np.zeros(len(order), np.float32)
    for node in order:
        before = earlier[node]
        for axis in range(2):
            for k, rate in enumerate(_RATES):
                old = flow[node, axis] if before < 0 else velocity[before, k, axis]
                velocity[node, k, axis] = (
                    old if before < 0 else old + rate * (step[node, axis] - old)
                )
            if before >= 0:
                change[node] += (step[node, axis] - velocity[before, 1, axis]) ** 2
    change = np.sqrt(change)
    change /= max(change.sum() / max((earlier >= 0).sum(), 1), 1e-9)
    # A node's own last step is left out: a misplaced node must not excuse itself.
    surprise = np.ones(len(order), np.float32)
    for node in order:
        before = earlier[node]
        if before >= 0 and earlier[before] >= 0:
            surprise[node] = surprise[before] + _SURPRISE_RATE * (change[before] - surprise[before])
    return velocity, surprise


@compiled
def _ages(t: np.ndarray, parent: np.ndarray, previous: np.ndarray) -> np.ndarray:
    age = np.full(len(t), -1, np.int32)
    for node, before in enumerate(parent):
        if before >= 0 and (previous[node] < 0 or age[before] >= 0):
            age[node] = t[node] - t[before] + (age[before] if previous[node] >= 0 else 0)
    return age


@compiled
def _lingering(values: np.ndarray, previous: np.ndarray) -> np.ndarray:
    lingering = values.copy()
    for node, before in enumerate(previous):
        if before >= 0:
            lingering[node] = max(values[node], _LINGERING * lingering[before])
    return lingering
