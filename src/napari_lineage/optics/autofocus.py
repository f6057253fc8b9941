"""Find the defocus λz/p² of a hologram, or that a picture is no hologram.

Every object at the same distance leaves the same rings in the power spectrum: a factor
sin²(π · defocus · f² + φ), where φ depends on what the object is made of. So the logarithm of
the spectrum, taken as a function of f², oscillates with the defocus as its frequency.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import fft

from napari_lineage.compiled import vectorised
from napari_lineage.optics.illumination import flatten
from napari_lineage.optics.propagation import squared_frequencies
from napari_lineage.settings import FOCUS_RANGE

_HIGHEST_FREQUENCY = 0.45
_BINS = 1 << 13
_CANDIDATES = np.geomspace(*FOCUS_RANGE, 1400)
_START = 0.6  # rings skipped: within the first, the shape of the cells outweighs the optics
_BUMPS, _FLOOR = 0.1, 0.01  # ripple in the spectrum of any picture: in the first ring, and in all
_MOST_PER_RING = 3.0
_SURE = 5.7  # odds of about 300 to 1
_PLAIN = 12.0  # the haloes of phase contrast can pass for fainter rings


class Focus(NamedTuple):
    defocus: float
    evidence: float  # logarithm of the odds against noise showing such rings

    @property
    def is_hologram(self) -> bool:
        return self.evidence >= _SURE

    @property
    def is_plainly_hologram(self) -> bool:
        return self.evidence >= _PLAIN

    @property
    def doubt(self) -> float:
        """From 1 for the faintest rings that count, to 0 for plain ones."""
        return float(np.interp(self.evidence, (_SURE, _PLAIN), (1, 0)))


def autofocus(frames: Iterable[np.ndarray]) -> Focus:
    """Estimate the focus from a few frames, or pieces of frames, of equal shape."""
    pictures = np.stack([flatten(frame) - 1 for frame in frames])
    power = _power(pictures)
    if len(pictures) > 1:
        # What moves is cells, whereas dust at other depths stays. Still cells count a little.
        power = _power(pictures - pictures.mean(0)) + 0.1 * power
    # Far away there are more distinct focuses to try, so noise fits one of them more easily.
    evidence = _ring_evidence(power) ** 2 - np.log(_CANDIDATES / _CANDIDATES[0])
    best = evidence.argmax()
    return Focus(float(_CANDIDATES[best]), float(evidence[best]))


def _power(pictures: np.ndarray) -> np.ndarray:
    rows, columns = (_taper(n) for n in pictures.shape[1:])
    return (np.abs(fft.fft2(pictures * rows[:, None] * columns)) ** 2).mean(0)


def _taper(length: int) -> np.ndarray:
    from_edge = np.minimum(np.arange(length) + 0.5, length - 0.5 - np.arange(length))
    return np.sin(np.pi / 2 * np.minimum(from_edge / (0.08 * length), 1)).astype(np.float32) ** 2


def _ring_evidence(power: np.ndarray) -> np.ndarray:
    """For each candidate defocus, how well successive rings of the spectrum agree with it."""
    f2 = squared_frequencies(power.shape) / _HIGHEST_FREQUENCY**2
    used = (f2 > 0) & (f2 < 1)
    if used.sum() < 200 or not power.any():
        return np.zeros(len(_CANDIDATES))
    bins = (f2[used] * _BINS).astype(int)
    logarithm = np.log(power[used] + 1e-12 * power.max())
    count = np.bincount(bins, minlength=_BINS)
    filled = np.flatnonzero(count)
    profile = np.interp(range(_BINS), filled, np.bincount(bins, logarithm)[filled] / count[filled])
    # The spectrum of n samples cannot show rings that are finer than its own grid.
    finest = min(power.shape) / (4 * _CANDIDATES)
    ends = np.minimum(finest / _HIGHEST_FREQUENCY, 1) ** 2 * _BINS
    periods = _BINS / (_CANDIDATES * _HIGHEST_FREQUENCY**2)
    scatter = (logarithm - profile[bins]).var() * 2 * _BINS / used.sum()
    return _agreement(profile, scatter, periods, ends)


@vectorised
def _agreement(
    profile: np.ndarray, scatter: float, periods: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Measure each ring's amplitude and phase, and add them up for as long as that helps.

    No ring counts for more than `_MOST_PER_RING` standard errors, so a single bump, which the
    size of the cells can cause in any kind of picture, is never enough.
    """
    summed = np.concatenate((np.zeros(1), np.cumsum(profile)))
    evidence = np.zeros(len(periods))
    for i, period in enumerate(periods):
        half, turn = round(period / 2), np.exp(2j * np.pi / period)
        wave, total = 1 + 0j, 0j
        for ring in range(1, int(min(ends[i], len(profile) - half) / period + 1 - _START)):
            amplitude = 0j
            for k in range(int((ring - 1 + _START) * period), int((ring + _START) * period)):
                amplitude += wave * (
                    profile[k] - (summed[k + half] - summed[k - half]) / (2 * half)
                )
                wave *= turn
            amplitude /= period
            variance = scatter / period + (_BUMPS / ring) ** 2 + _FLOOR**2
            total += amplitude / np.sqrt(variance + (abs(amplitude) / _MOST_PER_RING) ** 2)
            evidence[i] = max(evidence[i], abs(total) / np.sqrt(ring))
    return evidence
