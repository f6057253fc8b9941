"""Cell cycle times, in frames, with allowance for the cycles that were cut short."""

from dataclasses import dataclass

import numpy as np

from napari_lineage.analysis.tracks import Tracks

_FEWEST_PAIRS = 5
_FEWEST_WATCHED, _LEAST_SHARE_WATCHED = 5, 0.05


@dataclass(frozen=True, eq=False)
class Survival:
    """The Kaplan-Meier share of cells that are still `undivided` after each of `ages`."""

    ages: np.ndarray  # at which some cell divided
    undivided: np.ndarray
    variance: np.ndarray  # of the logarithm, after Greenwood

    @classmethod
    def of(cls, age: np.ndarray, divided: np.ndarray) -> "Survival":
        ages, events = np.unique(age[divided], return_counts=True)
        at_risk = len(age) - np.searchsorted(np.sort(age), ages)
        # In a movie shorter than the cycle, the oldest cell alone could take the curve to 0.
        watched = at_risk >= min(_FEWEST_WATCHED, _LEAST_SHARE_WATCHED * len(age))
        ages, events, at_risk = ages[watched], events[watched], at_risk[watched]
        variance = np.cumsum(events / (at_risk * (at_risk - events).clip(1)))
        return cls(ages, np.cumprod(1 - events / at_risk), variance)

    @property
    def median(self) -> float:
        """Unknown unless half have divided."""
        return self._halfway(self.undivided)

    @property
    def median_interval(self) -> tuple[float, float]:
        """Where the edges of the band pass one half, after Brookmeyer and Crowley."""
        low, high = map(self._halfway, self.band)
        return low, high

    def _halfway(self, shares: np.ndarray) -> float:
        """An age of n frames stands for n − ½ to n + ½."""
        below = np.flatnonzero(shares <= 0.5 + 1e-9)
        if not len(below):
            return np.nan
        i = below[0]
        before = shares[i - 1] if i else 1.0
        return float(self.ages[i] - 0.5 + (before - 0.5) / (before - shares[i]))

    @property
    def band(self) -> tuple[np.ndarray, np.ndarray]:
        """The pointwise 95% interval, on the log-log scale."""
        logarithm = np.log(self.undivided.clip(1e-12))
        width = np.exp(-1.96 * np.sqrt(self.variance) / logarithm)
        # Where the last cell divides, the curve has no interval. The one before it holds.
        high = self.undivided ** (1 / width)
        return self.undivided**width, np.where(self.undivided > 0, high, np.append(1, high)[:-1])

    @property
    def long_cycle(self) -> float:
        """The age by which 95% of the divisions have happened."""
        if not len(self.ages):
            return np.inf
        return float(self.ages[np.argmax(1 - self.undivided >= 0.95 * (1 - self.undivided[-1]))])


@dataclass(frozen=True, eq=False)
class Relatives:
    """Pairs of related tracks with complete cycles, as (n, 2) arrays."""

    tracks: np.ndarray
    cycles: np.ndarray
    ordered: bool  # a mother comes first, but neither sister does

    @property
    def correlation(self) -> float:
        """Spearman's, which one wrongly traced division does not sway."""
        cycles = self.cycles if self.ordered else np.vstack([self.cycles, self.cycles[:, ::-1]])
        if len(self.cycles) < _FEWEST_PAIRS or not np.ptp(cycles, axis=0).all():
            return np.nan
        return float(np.corrcoef([_ranks(each) for each in cycles.T])[0, 1])

    @property
    def interval(self) -> tuple[float, float]:
        """The correlation's 95% interval, after Fieller, Hartley and Pearson."""
        margin = 1.96 * np.sqrt(1.06 / max(len(self.cycles) - 3, 1))
        middle = np.arctanh(np.clip(self.correlation, -0.999, 0.999))
        return float(np.tanh(middle - margin)), float(np.tanh(middle + margin))


def median_of_frames(frames: np.ndarray) -> float:
    """Interpolated within a frame, or replicates would often agree to the last digit."""
    if not len(frames):
        return np.nan
    values, counts = np.unique(frames, return_counts=True)
    between = np.interp(len(frames) / 2, counts.cumsum() - counts / 2, values)
    return float(np.clip(between, *np.median(frames) + np.array([-0.5, 0.5])))


def _ranks(frames: np.ndarray) -> np.ndarray:
    """Ties share their mean rank. Importing scipy.stats takes longer than all the statistics."""
    counts = np.bincount(frames)
    return (counts.cumsum() - counts / 2)[frames]


def relatives(tracks: Tracks, latest_birth: float) -> tuple[Relatives, Relatives]:
    """Mothers with daughters, and sisters.

    Cells born after `latest_birth` complete only short cycles. They would make sisters seem alike,
    and slow mothers seem to have quick daughters.
    """
    young = np.flatnonzero(tracks.complete & (tracks.first <= latest_birth))
    young = young[np.argsort(tracks.mother[young], kind="stable")]
    mother = tracks.mother[young]
    lines = np.column_stack([mother, young])[tracks.complete[mother]]
    sisters = np.column_stack([young[:-1], young[1:]])[np.diff(mother) == 0]
    return Relatives(lines, tracks.age[lines], True), Relatives(sisters, tracks.age[sisters], False)
