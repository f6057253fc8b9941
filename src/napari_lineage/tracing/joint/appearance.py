"""How a cell's look carries over a link or a division, against that of any other cell."""

from dataclasses import dataclass
from math import log

import numpy as np

from napari_lineage.tracing.joint.motion import thinned
from napari_lineage.tracing.joint.nodes import Nodes
from napari_lineage.tracing.joint.solution import Solution
from napari_lineage.tracing.joint.student import Student
from napari_lineage.tracing.joint.vectors import less

_FLOOR = 0.01


@dataclass(frozen=True, eq=False)
class Appearance:
    names: tuple[str, ...]
    anyone: Student
    change: Student  # from one frame to the next
    inheritance: Student  # the daughters' mean less the mother
    asymmetry: Student  # one daughter less the other

    @classmethod
    def guess(cls, nodes: Nodes) -> "Appearance":
        looks = nodes.looks[thinned(np.arange(len(nodes)))]
        count = looks.shape[1]
        anyone = Student(looks.mean(0), np.diag(looks.var(0) + _FLOOR**2)).refitted(
            looks, floor=_FLOOR
        )
        halved = np.array([-np.log(2) * (name in ("area", "mass")) for name in nodes.look_names])
        return cls(
            nodes.look_names,
            anyone,
            Student(np.zeros(count), 0.3 * anyone.scatter),
            Student(halved, 0.5 * anyone.scatter + 0.05 * np.eye(count)),
            Student(np.zeros(count), anyone.scatter),
        )

    def commonness(self, nodes: Nodes) -> np.ndarray:
        """The log-density of each node's look among all cells."""
        return self.anyone.log_density(nodes.looks)

    def link(self, nodes: Nodes, source: np.ndarray, target: np.ndarray, frames: int) -> np.ndarray:
        """The log-density of the targets' (n, k) looks, given those of their sources (n,)."""
        change = less(nodes.looks.take(target, 0), nodes.looks.take(source, 0))
        stretch = frames**0.35
        return self.change.log_density(change / stretch) - len(self.names) * log(stretch)

    def division(self, nodes: Nodes, family: np.ndarray) -> np.ndarray:
        """The same for the daughters. `family` has rows of mothers, first and second daughters."""
        mother, a, b = nodes.looks.take(family, 0)
        density = self.inheritance.log_density((a + b) / 2 - mother)
        return density + self.asymmetry.log_density(a - b)

    def refitted(self, nodes: Nodes, solution: Solution) -> "Appearance":
        looks = nodes.looks
        moved = thinned(np.flatnonzero(solution.sure & (solution.previous >= 0)))
        mothers, first, second = solution.sure_divisions
        a, b = looks[first], looks[second]
        return Appearance(
            self.names,
            self.anyone,
            self.change.refitted(looks[moved] - looks[solution.parent[moved]], floor=_FLOOR),
            self.inheritance.refitted((a + b) / 2 - looks[mothers], floor=_FLOOR),
            self.asymmetry.refitted(a - b, floor=_FLOOR, centred=True),
        )
