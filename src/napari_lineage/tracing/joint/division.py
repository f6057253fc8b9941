"""When a cell divides, and where its daughters land.

The daughters' midpoint stays near the mother, and their distance is log-Student. The rate
rises with the mitosis score, and is low soon after the last division.
"""

from dataclasses import dataclass

import numpy as np

from napari_lineage.tracing.joint.history import History
from napari_lineage.tracing.joint.motion import LEAST_SCALE, Motion, along_axis
from napari_lineage.tracing.joint.nodes import Nodes
from napari_lineage.tracing.joint.solution import Solution
from napari_lineage.tracing.joint.student import Student
from napari_lineage.tracing.joint.vectors import scaled

_MITOSIS_EDGES = np.array([0.03, 0.1, 0.3, 0.6])
_MITOSIS_LEVELS = np.array([0.02, 0.06, 0.2, 0.45, 0.8])
_MIDDLE_AND_SPAN = np.kron([[0.5, 1], [0.5, -1]], np.eye(2)).astype(np.float32)
_TIMING_DOUBT = 3  # frames; so young a cell's division may be its mother's, placed later


@dataclass(frozen=True, eq=False)
class Division:
    rate: float  # for each cell that is old enough, and frame
    youth: float  # frames for which a newborn is less ready to divide
    midpoint: Student
    log_distance: Student
    alignment: float  # share of divisions that lie along the mother's long axis
    mother_odds: np.ndarray  # how much each level of the mitosis score raises the rate
    daughter_odds: np.ndarray

    @classmethod
    def guess(cls, nodes: Nodes, motion: Motion) -> "Division":
        step = motion.steps[0].noise.scale
        score = np.zeros(1) if nodes.mitosis is None else nodes.mitosis
        odds = _MITOSIS_LEVELS / _MITOSIS_LEVELS[_levels(score)].mean()
        return cls(
            float(max(_growth(nodes), 0.004)),
            1.0,
            Student.round(np.hypot(step, 0.07), 2),
            Student(np.log([np.hypot(0.45, step)]), np.array([[0.5**2]])),
            0.0 if nodes.angle is None else 0.3,
            odds,
            np.sqrt(odds),
        )

    def chance(self, history: History, rows: np.ndarray) -> np.ndarray:
        """The probability that each of these cells divides before the next frame."""
        odds = (
            self.rate
            * _readiness(history.age[rows], self.youth)
            * self.mother_odds[_levels(history.mitosis[rows])]
        )
        return (odds / (1 + odds)).astype(np.float32)

    def log_density(
        self, nodes: Nodes, mothers: np.ndarray, offsets: np.ndarray, blur: np.ndarray
    ) -> np.ndarray:
        """Of the daughters' places.

        `offsets` (n, 2, 2) lead from where each mother was expected to her daughters; `blur` is
        their variance after a gap.
        """
        middle, distance, lengthwise = _geometry(nodes, mothers, offsets)
        stretch = np.sqrt(1 + blur / (4 * self.midpoint.scale**2))
        density = self.midpoint.log_density(scaled(middle, 1 / stretch)) - 2 * np.log(stretch)
        usual, spread = self.log_distance.mean.item(), self.log_distance.scale
        blurred = blur / np.exp(2 * usual).item()
        widening = np.sqrt(1 + blurred / (1 + 3 * blurred) / spread**2)
        excess = np.log(distance) - usual - np.log(1 + blurred) / 2
        density += self.log_distance.log_density((usual + excess / widening)[:, None])
        # The direction is uniform, and either daughter may be the first.
        density -= np.log(np.pi * distance**2 * widening)
        if nodes.angle is not None:
            density += np.log(1 - self.alignment + self.alignment * _aligned(lengthwise))
        return density

    def as_daughter(self, nodes: Nodes) -> np.ndarray:
        """What each node's mitosis score adds to the log-weight of its own birth."""
        if nodes.mitosis is None:
            return np.zeros(len(nodes), np.float32)
        return np.log(self.daughter_odds, dtype=np.float32)[_levels(nodes.mitosis)] / 2

    def refitted(
        self, nodes: Nodes, history: History, solution: Solution, motion: Motion
    ) -> "Division":
        able = solution.children[:, 0] >= 0
        # Doubtful divisions go missing from a solution, which would make them more doubtful still.
        rate = max(
            (solution.divides.sum() + 1) / (able.sum() + 1 / self.rate), 0.7 * _growth(nodes)
        )
        youth = min(0.5 * np.log(2) / rate, 40)  # half a cycle
        family = solution.sure_divisions
        family = family[:, (nodes.t[family[1:]] == nodes.t[family[0]] + 1).all(0)]
        start = nodes.position[family[0]] + motion.steps[0].expected(history, family[0])
        offsets = motion.steps[0].taken_back(nodes, history, family[1:].T) - start[:, None]
        middle, distance, lengthwise = _geometry(nodes, family[0], offsets)
        alignment = self.alignment
        for _ in range(10):
            along = alignment * _aligned(lengthwise)
            alignment = ((along / (along + 1 - alignment)).sum() + 3 * self.alignment) / (
                len(along) + 3
            )

        own_score = history.mitosis if nodes.mitosis is None else nodes.mitosis

        def odds(score: np.ndarray, rows: np.ndarray, prior: np.ndarray) -> np.ndarray:
            seen, usual = (
                np.bincount(_levels(score[r]), minlength=len(prior)) for r in (rows, able)
            )
            return (seen * (able.sum() + 1) / (usual + 1) + 5 * prior) / (len(rows) + 5)

        return Division(
            float(rate * (able.sum() + 1) / (_readiness(history.age[able], youth).sum() + 1)),
            float(youth),
            self.midpoint.refitted(middle, floor=LEAST_SCALE, centred=True),
            self.log_distance.refitted(np.log(distance)[:, None], floor=0.1),
            min(float(alignment), 0.97),
            odds(history.mitosis, family[0], self.mother_odds),
            odds(own_score, family[1:].ravel(), self.daughter_odds),
        )


def _readiness(age: np.ndarray, youth: float) -> np.ndarray:
    return np.where(age > _TIMING_DOUBT, np.clip((age / youth) ** 2, 0.03, 1), 1)


def _growth(nodes: Nodes) -> float:
    """The rate at which the detections multiply, less what chance explains."""
    times = np.flatnonzero(nodes.stage.counts)
    third = len(times) // 3 + 1
    early, late = (nodes.stage.counts[part].mean() for part in (times[:third], times[-third:]))
    elapsed = max(times[-third:].mean() - times[:third].mean(), 1)
    return float(np.clip((np.log(late / early) - 1 / np.sqrt(late)) / elapsed, 0, 0.1))


def _levels(mitosis: np.ndarray) -> np.ndarray:
    return np.searchsorted(_MITOSIS_EDGES, mitosis)


def _geometry(nodes: Nodes, mothers: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, ...]:
    turned = along_axis(
        nodes, mothers, np.dot(offsets.reshape(-1, 4), _MIDDLE_AND_SPAN).reshape(-1, 2, 2)
    )
    distance = np.sqrt(turned[:, 1, 0] ** 2 + turned[:, 1, 1] ** 2) + LEAST_SCALE
    return turned[:, 0], distance, turned[:, 1, 0] / distance


def _aligned(cosine: np.ndarray) -> np.ndarray:
    """Density of a direction within about 15° of the axis, relative to a uniform one."""
    return 5.09 * cosine**16
