"""Everything that is measured on one lineage. docs/results.md defines each measure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from napari_lineage.analysis.cells import Cells, Origin
from napari_lineage.analysis.cycles import Survival, median_of_frames, relatives
from napari_lineage.analysis.growth import Clones, Growth
from napari_lineage.analysis.motion import Motion
from napari_lineage.analysis.scope import Scope
from napari_lineage.analysis.shapes import Trait
from napari_lineage.analysis.tracks import Fate, Tracks
from napari_lineage.analysis.units import Units, shown
from napari_lineage.lineage import Lineage
from napari_lineage.monitor import Monitor
from napari_lineage.settings import Calibration


class Statistics:
    """The parts are in pixels and frames; `values` is in `units`.

    `shape` is the movie's. If that is a part of a larger one, it begins there at `origin`.
    """

    def __init__(
        self,
        lineage: Lineage,
        calibration: Calibration | None = None,
        *,
        shape: tuple[int, ...] | None = None,
        origin: Origin = (0, 0, 0),
        scope: Scope | None = None,
        monitor: Monitor | None = None,
    ) -> None:
        self.units, monitor = Units.of(calibration or Calibration()), monitor or Monitor()
        cells = self.cells = Cells(lineage, scope or Scope(), origin)
        monitor.check()
        self.area, self.elongation = Trait(cells, "area"), Trait(cells, "elongation")
        self.motion = Motion(cells, 2 * np.sqrt(self.area.mean / np.pi))
        monitor.check()
        tracks = self.tracks = Tracks(cells, self.motion.mean_step, shape)
        self.growth, self.clones = Growth(cells, tracks), Clones(cells, tracks)
        self.survival = Survival.of(tracks.age[tracks.born], tracks.complete[tracks.born])
        self.daughters, self.sisters = relatives(tracks, cells.last - self.survival.long_cycle)

    @cached_property
    def values(self) -> dict[str, float]:
        """By the keys of `MEASURES`. What the lineage does not show is NaN."""
        return {
            key: float(m.read(self) * self.units.pixel**m.lengths * self.units.frame**m.times)
            for key, m in MEASURES.items()
        }

    def text(self, key: str) -> str:
        return MEASURES[key].text(self.values[key], self.units)

    def time(self, frames: np.ndarray) -> np.ndarray:
        """Since the start of the whole movie, in `units`."""
        return (frames + self.cells.origin[0]) * self.units.frame


@dataclass(frozen=True)
class Measure:
    """`read` gives pixels and frames, to the powers `lengths` and `times`."""

    label: str
    meaning: str
    unit: str
    read: Callable[[Statistics], float]
    lengths: int = 0
    times: int = 0
    limits: tuple[float, float] = (0, np.inf)
    censored: bool = False  # unknown in the slowest cultures, which must not just be left out
    unknown: str = "–"  # what is shown in place of a value

    def text(self, value: float, units: Units) -> str:
        known = np.isfinite(value)
        return shown(value, units.label(self.unit), zeros=True) if known else self.unknown


def _over(total: float, count: float) -> float:
    return total / count if count > 0 else np.nan


def _rate_of(fate: Fate) -> Callable[[Statistics], float]:
    return lambda s: _over(100 * len(s.tracks.with_fate(fate)), s.growth.cell_frames)


MEASURES = {
    "doubling_time": Measure(
        "Doubling time",
        "of the cell count, from an exponential fit",
        "{times}",
        lambda s: s.growth.doubling_time,
        times=1,
        censored=True,
        unknown="no growth seen",
    ),
    "median_cycle": Measure(
        "Median cycle",
        "from birth to division, allowing for cycles that were cut short",
        "{times}",
        lambda s: s.survival.median,
        times=1,
        censored=True,
        unknown="too few divisions",
    ),
    "mean_speed": Measure(
        "Mean speed",
        "from frame to frame, corrected for the detector’s errors",
        "{length}/{time}",
        lambda s: s.motion.mean_speed,
        1,
        -1,
        unknown="no tracks",
    ),
    "growth_rate": Measure(
        "Growth rate",
        "of the cell count; negative if it falls",
        "%/{time}",
        lambda s: 100 * s.growth.rate,
        times=-1,
        limits=(-np.inf, np.inf),
    ),
    "division_rate": Measure(
        "Division rate",
        "the share of the cells that divide",
        "%/{time}",
        _rate_of(Fate.DIVIDED),
        times=-1,
    ),
    "persistence": Measure(
        "Persistence time",
        "how long a cell keeps its direction",
        "{times}",
        lambda s: s.motion.walk.persistence,
        times=1,
    ),
    "diffusion": Measure(
        "Diffusion coefficient",
        "how fast the cells spread in the long run",
        "{length}²/{time}",
        lambda s: s.motion.walk.diffusion,
        2,
        -1,
    ),
    "speed_without_jitter": Measure(
        "Speed without jitter",
        "also without wobbling on the spot",
        "{length}/{time}",
        lambda s: s.motion.speed_without_jitter,
        1,
        -1,
    ),
    "mean_step": Measure(
        "Mean step",
        "from frame to frame, as measured",
        "{length}",
        lambda s: s.motion.mean_step,
        lengths=1,
    ),
    "median_complete_cycle": Measure(
        "Median of complete cycles",
        "too short, since long cycles are more often cut off",
        "{times}",
        lambda s: median_of_frames(s.tracks.age[s.tracks.complete]),
        times=1,
        censored=True,
    ),
    "divisions": Measure(
        "Divisions",
        "in the whole field",
        "per {time}",
        lambda s: _over(len(s.growth.mothers), s.cells.last - s.cells.first),
        times=-1,
    ),
    "death_rate": Measure(
        "Rate of marked deaths",
        "only those marked in proofreading",
        "%/{time}",
        _rate_of(Fate.DIED),
        times=-1,
    ),
    "mother_daughter_correlation": Measure(
        "Mother-daughter correlation",
        "of cycle times",
        "",
        lambda s: s.daughters.correlation,
        limits=(-1, 1),
    ),
    "sister_correlation": Measure(
        "Sister correlation", "of cycle times", "", lambda s: s.sisters.correlation, limits=(-1, 1)
    ),
    "mean_clone_size": Measure(
        "Mean clone size",
        "cells still in view that descend from one of the first frame",
        "cells",
        lambda s: _over(s.clones.sizes.sum(), len(s.clones.sizes)),
    ),
    "mean_area": Measure(
        "Mean area",
        "measured from outlines, or else the detector’s estimate",
        "{length}²",
        lambda s: s.area.mean,
        lengths=2,
    ),
    "mean_elongation": Measure(
        "Mean elongation", "length over width", "", lambda s: s.elongation.mean
    ),
}
HEADLINES = ("doubling_time", "median_cycle", "mean_speed")
