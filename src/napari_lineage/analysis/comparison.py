"""Conditions compared, with the movie as the replicate: the cells of one dish are too alike."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from napari_lineage.analysis.measures import Measure


class Estimate(NamedTuple):
    """With its 95% interval, which is unknown without two movies in each condition."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


class Effect(NamedTuple):
    difference: Estimate = Estimate()
    change: Estimate = Estimate()  # in per cent, of the geometric mean
    means: tuple[float, float] = (np.nan, np.nan)  # treated, and control

    @property
    def clear(self) -> bool:
        return bool(self.difference.low > 0 or self.difference.high < 0)


def mean_of(measure: Measure, values: np.ndarray) -> Estimate:
    """`values` has one number for each movie."""
    values = _usable(measure, values)
    if not len(values):
        return Estimate()
    return Estimate(*np.clip(_interval(values.mean(), values), *measure.limits))


def effect_of(measure: Measure, treated: np.ndarray, control: np.ndarray) -> Effect:
    treated, control = _usable(measure, treated), _usable(measure, control)
    if not (len(treated) and len(control)):
        return Effect()
    means = treated.mean(), control.mean()
    difference = _interval(means[0] - means[1], treated, control)
    if measure.limits[0] < 0 or min(treated.min(), control.min()) <= 0:
        return Effect(difference, means=means)
    treated, control = np.log(treated), np.log(control)
    ratio = _interval(treated.mean() - control.mean(), treated, control)
    return Effect(difference, Estimate(*100 * np.expm1(ratio)), means)


def _usable(measure: Measure, values: np.ndarray) -> np.ndarray:
    known = np.isfinite(values)
    return values[:0] if measure.censored and not known.all() else values[known]


def _interval(value: float, *samples: np.ndarray) -> Estimate:
    """Student's t for one sample, and Welch's for the difference of two."""
    counts = np.array([len(sample) for sample in samples])
    if counts.min() < 2:
        return Estimate(value)
    squares = np.array([sample.var(ddof=1) for sample in samples]) / counts
    if not squares.any():
        return Estimate(value, value, value)
    freedom = 1 / np.sum((squares / squares.sum()) ** 2 / (counts - 1))
    margin = stdtrit(freedom, 0.975) * np.sqrt(squares.sum())
    return Estimate(value, value - margin, value + margin)
