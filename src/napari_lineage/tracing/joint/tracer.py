"""Solve, fit the costs to the solution, and solve again."""

from dataclasses import replace
from typing import Any

import numpy as np

from napari_lineage.lineage import Detections
from napari_lineage.monitor import Monitor, Portion
from napari_lineage.settings import TracingSettings
from napari_lineage.tracing.joint import storage
from napari_lineage.tracing.joint.beliefs import solve
from napari_lineage.tracing.joint.confidence import assess
from napari_lineage.tracing.joint.constraints import constrain
from napari_lineage.tracing.joint.costs import Costs
from napari_lineage.tracing.joint.history import History
from napari_lineage.tracing.joint.local import Fit
from napari_lineage.tracing.joint.nodes import Nodes
from napari_lineage.tracing.joint.outcome import lineage_of
from napari_lineage.tracing.joint.problem import build_problem
from napari_lineage.tracing.joint.solution import Solution
from napari_lineage.tracing.joint.stage import measure_stage
from napari_lineage.tracing.pins import Pins
from napari_lineage.tracing.result import Tracing

_STAGE, _LEFT_AFTER_A_ROUND = "Linking cells", 0.55
_GAP = 8
_MOST_ROUNDS = 8
_SETTLED = 0.003  # share of the links that change in a round
_FLICKER, _STALLED = 0.03, 0.5  # so few changes, once they stop halving, are ties going either way


class JointTracer:
    """Traces on construction."""

    def __init__(
        self,
        detections: Detections,
        settings: TracingSettings | None = None,
        *,
        pins: Pins | None = None,
        costs: dict[str, Any] | None = None,
        monitor: Monitor | None = None,
    ) -> None:
        """`costs`, from an earlier `Tracing`, take the place of the first guess."""
        settings, monitor = settings or TracingSettings(), monitor or Monitor()
        monitor.step(_STAGE, 0, 1)
        self.detections, self.pins = detections, pins or Pins()
        self.pins.check(detections.t)
        # Sorting by place too makes the result independent of the order of the rows.
        self._order = np.lexsort((*detections.yx.T, detections.t))
        self._node = np.argsort(self._order)
        ordered = detections[self._order]
        saved, unit = storage.from_plain(costs) if costs else (None, None)
        self._nodes = Nodes.of(ordered, measure_stage(ordered, unit))
        self._gap = _GAP if settings.gap is None else settings.gap
        self._reach = (settings.reach or np.inf) / self._nodes.stage.unit
        prior = Costs.guess(self._nodes)
        if saved:
            same_cues = saved.appearance.names == prior.appearance.names != ()
            prior = saved if same_cues else replace(saved, appearance=prior.appearance)
        self._calibrate(prior, settings, monitor)

    def _calibrate(self, prior: Costs, settings: TracingSettings, monitor: Monitor) -> None:
        if settings.solver == "exact":
            from napari_lineage.tracing.highs import Deadline
            from napari_lineage.tracing.joint.exact import check_size, solve_exactly

            check_size(len(self._nodes))
        nodes, pins = self._nodes, self.pins.renumbered(self._node)
        self._costs, self._solution, changes = prior, Solution.empty(len(nodes)), [np.inf]
        for done in range(1 if settings.solver == "greedy" else _MOST_ROUNDS):
            # How many rounds it takes is not known, so each has a share of what is left.
            start, middle, end = 1 - _LEFT_AFTER_A_ROUND ** (done + np.array([0, 0.5, 1]))
            weighing = Portion(monitor, _STAGE, start, middle)
            history, before = History.of(nodes, self._solution), self._solution.parent
            if done:
                self._costs = prior.refitted(nodes, history, self._solution)
            problem = beliefs = None  # two graphs at once would double the memory
            problem = build_problem(
                nodes, history, self._costs, gap=self._gap, reach=self._reach, monitor=weighing
            )
            constrain(problem, pins)
            self._solution, beliefs = solve(problem, Portion(monitor, _STAGE, middle, end))
            self._confidence = assess(problem, beliefs, self._solution)
            self._solution.sure[:] = (self._solution.parent >= 0) & (self._confidence.link > 0.5)
            changes.append(float(np.mean(before != self._solution.parent)))
            if done and (changes[-1] < _SETTLED or _STALLED * changes[-2] < changes[-1] < _FLICKER):
                break
        if settings.solver == "exact":
            assert problem
            assert beliefs
            self._solution = solve_exactly(
                problem, self._solution, Deadline(settings.time_limit, monitor)
            )
            self._confidence = assess(problem, beliefs, self._solution)

    def result(self) -> Tracing:
        found, pins = self.detections[self._order], self.pins.renumbered(self._node)
        lineage, cell = lineage_of(
            found, self._nodes, self._solution, self._confidence, pins, self._costs
        )
        costs = storage.to_plain(self._costs, self._nodes.stage.unit)
        fit = storage.plain(Fit(self._costs, self._nodes.stage, self._gap, self._reach))
        overlooked = self._confidence.overlooked[self._node]
        return Tracing(lineage, self.detections, cell[self._node], costs, overlooked, fit)
