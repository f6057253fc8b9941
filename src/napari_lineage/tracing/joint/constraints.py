"""Enforce pins by taking from a problem every event that would break one."""

import numpy as np

from napari_lineage.compiled import compiled
from napari_lineage.lineage.lineage import children_of
from napari_lineage.tracing.joint.problem import Problem
from napari_lineage.tracing.pins import Pins


def constrain(problem: Problem, pins: Pins, free: np.ndarray | None = None) -> None:
    """Change `problem` in place. A link that is not required needs a `free` node at one end."""
    count, slots = problem.targets.shape
    parent, child = pins.required_links.T
    required_parent = np.full(count, -1)
    required_parent[child] = parent
    if len(parent):  # a first tracing need not wait for this to be compiled
        _require_children(problem, np.unique(parent), children_of(required_parent))

    targets = problem.targets
    closed = np.zeros(count, bool)
    closed[np.concatenate([child, pins.starts, pins.not_cells])] = True
    banned = closed[targets]
    if free is not None:
        banned |= ~free[:, None] & ~free[targets]
    banned[parent] &= required_parent[targets[parent]] != parent[:, None]
    banned[np.append(pins.ends, pins.not_cells)] = True
    source, target = pins.not_links.T
    np.logical_or.at(banned, source, targets[source] == target[:, None])
    rows = np.flatnonzero((banned & (targets >= 0)).any(1))
    problem.weights[rows] *= ~(
        banned[rows][:, problem.options[:, 0]] | banned[rows][:, problem.options.max(1)]
    )
    problem.weights[pins.not_divisions, slots:] = 0

    problem.start[np.append(child, pins.not_cells)] = 0
    problem.end[np.append(parent, pins.not_cells)] = 0
    is_required = np.zeros(count, bool)
    is_required[pins.required_cells] = True
    problem.stray[is_required] = problem.trail[is_required] = 0
    problem.pairs.duplicate[is_required[problem.pairs.nodes]] = 0


@compiled
def _require_children(problem: Problem, parents: np.ndarray, children: np.ndarray) -> None:
    options, slots = problem.options, problem.targets.shape[1]
    for node in parents:
        targets, weights = problem.targets[node], problem.weights[node]
        first, second = children[node]
        slot = int(np.argmax(targets == first))
        if second < 0 and targets[slot] == first:
            # The other daughter, if there is one, is still open.
            weights *= (options[:, 0] == slot) | (options[:, 1] == slot)
            weights[slot] = max(weights[slot], 1e-9)
        else:
            for slot, target in enumerate(targets):
                if target >= 0 and problem.trail_link[target] == node * slots + slot:
                    problem.trail_link[target], problem.trail[target] = -1, 0
            targets[:], weights[:] = -1, 0
            targets[0], targets[1] = first, second
            weights[0 if second < 0 else slots] = 1  # the first pair of slots is (0, 1)
