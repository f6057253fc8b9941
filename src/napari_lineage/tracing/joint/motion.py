"""Where a cell goes.

A step over k frames is a linear function of the neighbours' movement and of the track's own
past and future, plus Student noise that is wider for tracks that have been erratic.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import nnls

from napari_lineage.tracing.joint.grid import nearest
from napari_lineage.tracing.joint.history import History
from napari_lineage.tracing.joint.nodes import Nodes
from napari_lineage.tracing.joint.solution import Solution
from napari_lineage.tracing.joint.student import Student
from napari_lineage.tracing.joint.vectors import less, scaled

SPANS = 4  # steps over more frames are extrapolated from the longest
_JUMP = 3.0
LEAST_SCALE = 0.003
MOST_SAMPLES = 20_000


@dataclass(frozen=True, eq=False)
class Step:
    """The movement over one number of frames."""

    coefficients: np.ndarray  # of the flow, the two past and the two future velocities
    noise: Student
    excitability: float = 0.0  # the noise grows with the track's surprise to this power
    jumps: float = 0.02  # share of the steps that are sudden jerks, several times as long

    def stretched(self, factor: float) -> "Step":
        """For `factor` times as many frames. Cells wander, so the noise grows a little slower."""
        noise = replace(self.noise, scatter=self.noise.scatter * factor**1.6)
        return replace(self, coefficients=self.coefficients * factor, noise=noise)

    def expected(self, history: History, source: np.ndarray) -> np.ndarray:
        flow = np.float32(self.coefficients[0]) * history.flow.take(source, 0)
        return flow + history.past.mixed(source, self.coefficients[1:3])

    def residual(
        self,
        nodes: Nodes,
        history: History,
        source: np.ndarray,
        target: np.ndarray,
        start: np.ndarray,
    ) -> np.ndarray:
        """For sources (n,), where they are expected to `start` from, and their targets (n, k)."""
        return along_axis(nodes, source, less(self.taken_back(nodes, history, target), start))

    def taken_back(self, nodes: Nodes, history: History, target: np.ndarray) -> np.ndarray:
        """The targets' places, less the part of the step that their own future explains."""
        return nodes.position.take(target, 0) - history.future.mixed(target, self.coefficients[3:])

    def log_density(
        self,
        nodes: Nodes,
        history: History,
        source: np.ndarray,
        target: np.ndarray,
        start: np.ndarray,
    ) -> np.ndarray:
        log_scale = self.excitability * _log_surprise(history, source, target)
        residual = scaled(self.residual(nodes, history, source, target, start), np.exp(-log_scale))
        return np.log(sum(self._steady_and_jumping(residual)) + 1e-30) - 2 * log_scale

    @cached_property
    def _jump(self) -> Student:
        return Student.round(_JUMP * self.noise.scale, 2)

    def _steady_and_jumping(self, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (
            (1 - self.jumps) * np.exp(self.noise.log_density(residual)),
            self.jumps * np.exp(self._jump.log_density(residual)),
        )

    def refitted(
        self, nodes: Nodes, history: History, source: np.ndarray, target: np.ndarray
    ) -> "Step":
        step = nodes.position[target] - nodes.position[source]
        velocities = history.flow[source, None], history.past.velocity[source]
        predictors = np.concatenate([*velocities, history.future.velocity[target]], 1)
        predictors = predictors.transpose(0, 2, 1).astype(float)
        coefficients, weights = np.zeros(5), np.ones(len(step))
        for _ in range(2):
            rows = (predictors * weights[:, None, None]).reshape(-1, 5)
            ridge = 3 * self.noise.scale * np.eye(5)
            wanted = np.append(step * weights[:, None], ridge @ self.coefficients)
            coefficients = nnls(np.vstack([rows, ridge]), wanted)[0]
            error = np.hypot(*(step - predictors @ coefficients).T) + LEAST_SCALE
            weights = (1 + (error / np.median(error)) ** 2 / 4) ** -0.5
        surprise = _log_surprise(history, source, target[:, None])[:, 0]
        centred = surprise - surprise.mean()
        excitability = float(np.clip(centred @ np.log(error) / (centred @ centred + 3), 0, 1))
        fit = Step(coefficients, self.noise)
        start = nodes.position[source] + fit.expected(history, source)
        residual = fit.residual(nodes, history, source, target[:, None], start)
        residual = residual[:, 0] * np.exp(-excitability * surprise)[:, None]
        noise = self.noise.refitted(residual, floor=LEAST_SCALE, centred=True)
        steady, jumping = replace(self, noise=noise)._steady_and_jumping(residual)
        # A solution lacks the jumps that it failed to link, so the prior weighs a lot.
        jumps = ((jumping / (steady + jumping)).mean() + self.jumps) / 2
        return Step(coefficients, noise, excitability, float(jumps))


@dataclass(frozen=True, eq=False)
class Motion:
    steps: tuple[Step, ...]

    @classmethod
    def guess(cls, nodes: Nodes) -> "Motion":
        """From mutual nearest neighbours, whose wrong matches the peak's width does not feel."""
        rows = thinned(np.flatnonzero(nodes.t < nodes.t[-1]))
        ahead = nearest(nodes.grid, nodes.t[rows] + 1, nodes.position[rows], 1)[0][:, 0]
        back = nearest(nodes.grid, nodes.t[rows], nodes.position[ahead], 1)[0][:, 0]
        steps = (nodes.position[ahead] - nodes.position[rows])[(ahead >= 0) & (back == rows)]
        scale = max(_width_at_half_maximum(steps.ravel()), LEAST_SCALE)
        # Fast cells are the ones that such matching misses, so the guess is widened.
        noises = (Student.round(1.3 * scale * span**0.7, 2) for span in range(1, SPANS + 1))
        return cls(tuple(Step(np.zeros(5), noise) for noise in noises))

    def over(self, frames: int) -> Step:
        return (
            self.steps[frames - 1] if frames <= SPANS else self.steps[-1].stretched(frames / SPANS)
        )

    def refitted(self, nodes: Nodes, history: History, solution: Solution) -> "Motion":
        """Any run of k sure links along a track is an example of a step over k frames."""
        earlier = np.append(np.where(solution.sure, solution.previous, -1), -1)
        target = thinned(np.flatnonzero(earlier >= 0))
        source, fitted = target, []
        for span, step in enumerate(self.steps, 1):
            source = np.where(nodes.t[target] - nodes.t[source] < span, earlier[source], source)
            found = (source >= 0) & (nodes.t[target] - nodes.t[source] == span)
            fitted.append(
                step.refitted(nodes, history, source[found], target[found]) if found.any() else step
            )
        return Motion(tuple(fitted))


def thinned(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // MOST_SAMPLES + 1]


def along_axis(nodes: Nodes, source: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Turn (n, k, 2) vectors into their parts along and across each source's long axis."""
    if nodes.angle is None:
        return vectors
    sine, cosine = np.sin(nodes.angle[source])[:, None], np.cos(nodes.angle[source])[:, None]
    y, x = vectors[..., 0], vectors[..., 1]
    return np.stack([y * sine + x * cosine, y * cosine - x * sine], axis=-1)


def _log_surprise(history: History, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    both = history.past.surprise[source, None] + history.future.surprise.take(target)
    return np.log(0.45 * both + 0.1)


def _width_at_half_maximum(values: np.ndarray) -> float:
    """The standard deviation of a Gaussian whose peak is as wide as that of the values."""
    if not len(values):
        return 0.2
    spread = np.quantile(np.abs(values), 0.75)
    if len(values) < 200 or not spread:
        return float(spread)
    counts, edges = np.histogram(values, 120, (-6 * spread, 6 * spread))
    smooth = gaussian_filter1d(counts.astype(float), 3)
    return float((smooth >= smooth.max() / 2).sum() * (edges[1] - edges[0]) / 2.355)
