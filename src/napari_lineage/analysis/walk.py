"""Mean squared displacement, and the persistent random walk that fits it, in pixels and frames."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_LAGS = 16
_FEWEST_PAIRS, _ENOUGH_PAIRS = 10, 500_000
_BEYOND_CHANCE = 10.0  # χ² with two degrees of freedom; chance gives as much in 1 movie of 150


@dataclass(frozen=True, eq=False)
class Paths:
    """Tracks laid end to end, with an entry for each frame.

    Attributes
    ----------
    place : as y + ix.
    piece : the number of the track, or of a part of it; -1 for a position that does not count.
    """

    place: np.ndarray
    piece: np.ndarray

    def pairs(self, lag: int, every: int = 1) -> np.ndarray:
        """The entries at which a move of `lag` frames ends."""
        later = self.piece[lag::every]
        return lag + every * np.flatnonzero((later == self.piece[:-lag:every]) & (later >= 0))

    def msd(self, stride: int, most_steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The lags for which there are enough moves, and the mean squared displacement at each."""
        lags = stride * np.unique(np.geomspace(1, most_steps, _LAGS).round().astype(int))
        every = 1 + int(np.count_nonzero(self.piece >= 0)) // _ENOUGH_PAIRS
        values = np.full(len(lags), np.nan)
        for i, lag in enumerate(lags):
            ends = self.pairs(lag, every)
            moves = self.place[ends] - self.place[ends - lag]
            if len(moves) >= _FEWEST_PAIRS:
                values[i] = np.mean(moves.real**2 + moves.imag**2)
        return lags[np.isfinite(values)], values[np.isfinite(values)]


class Walk(NamedTuple):
    """MSD = 4D (τ − P (1 − exp(−τ/P))) + `noise`, which errors of position add."""

    diffusion: float = np.nan
    persistence: float = np.nan
    noise: float = np.nan

    def msd(self, lag: np.ndarray) -> np.ndarray:
        memory = self.persistence * np.expm1(-lag / self.persistence)
        return 4 * self.diffusion * (lag + memory) + self.noise

    @classmethod
    def fitted(cls, lags: np.ndarray, msd: np.ndarray) -> "Walk":
        """What the lags do not show is unknown, such as a persistence far beyond them."""
        from scipy.optimize import nnls

        if len(lags) < 4 or not (msd > 1e-9).all():
            return cls()
        # Long lags rest on few independent moves, and on the cells that stayed in view.
        weight = 1 / (msd * lags)
        times = np.geomspace(lags[0] / 10, lags[-1] * 3, 300)
        fits = [
            nnls(np.column_stack([cls(1, p, 0).msd(lags) * weight, weight]), msd * weight)
            for p in times
        ]
        best = int(np.argmin([misfit for _, misfit in fits]))
        diffusion, noise = fits[best][0]
        if best == len(times) - 1 or not diffusion:
            return cls(noise=noise)
        return cls(diffusion, times[best] if best else np.nan, noise)


def shows_jitter(lags: np.ndarray, msd: np.ndarray, steps: int) -> bool:
    """Whether no walk without noise correlates a step with the next three as these do.

    The fit alone cannot tell, since noise and a short persistence cancel each other out.
    """
    if not (len(lags) >= 4 and lags[3] == 4 * lags[0] and msd[0] > 0):
        return False

    def correlations(msd: np.ndarray) -> np.ndarray:
        return np.diff(msd, 2, prepend=0) / (2 * msd[..., :1])

    clean = np.array([Walk(1, p, 0).msd(lags[:4]) for p in lags[0] * np.geomspace(1e-3, 1e3, 600)])
    misfit = np.sum((correlations(clean) - correlations(msd[:4])) ** 2, 1).min()
    return bool(2 * min(steps, _ENOUGH_PAIRS) * misfit > _BEYOND_CHANCE)
