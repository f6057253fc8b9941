"""Student's t distribution, whose heavy tails leave room for the odd large step."""

from dataclasses import dataclass
from functools import cached_property
from math import lgamma, log, pi

import numpy as np

_FREEDOMS = (2.0, 3.0, 4.5, 7.0, 10.0)


@dataclass(frozen=True, eq=False)
class Student:
    mean: np.ndarray
    scatter: np.ndarray  # (d, d); the covariance, were the tails Gaussian
    freedom: float = 3.0

    @classmethod
    def round(cls, scale: float, dimensions: int) -> "Student":
        return cls(np.zeros(dimensions), scale**2 * np.eye(dimensions))

    @property
    def scale(self) -> float:
        return float(np.sqrt(np.trace(self.scatter) / len(self.mean)))

    @cached_property
    def _whitening(self) -> np.ndarray:
        return np.linalg.inv(np.linalg.cholesky(self.scatter)).astype(np.float32)

    @cached_property
    def _log_peak(self) -> float:
        d, freedom = len(self.mean), self.freedom
        peak = lgamma((freedom + d) / 2) - lgamma(freedom / 2) - d / 2 * log(freedom * pi)
        return peak + float(np.log(np.diag(self._whitening)).sum())

    def _distances(self, values: np.ndarray) -> np.ndarray:
        # One row for each dimension, since NumPy is slow along a short last axis.
        white = np.dot(self._whitening, values.reshape(-1, len(self.mean)).T)
        white -= np.dot(self._whitening, self.mean.astype(np.float32))[:, None]
        return np.square(white, white).sum(0).reshape(values.shape[:-1])

    def log_density(self, values: np.ndarray) -> np.ndarray:
        """For values of shape (..., d)."""
        d, freedom = len(self.mean), self.freedom
        if not d:
            return np.zeros(values.shape[:-1], np.float32)
        return self._log_peak - (freedom + d) / 2 * np.log(1 + self._distances(values) / freedom)

    def refitted(
        self, samples: np.ndarray, *, trust: float = 5.0, floor: float = 0.0, centred: bool = False
    ) -> "Student":
        """Fit by EM, counting this distribution as `trust` samples. No scale goes below `floor`."""
        count, d = samples.shape
        if not count or not d:
            return self
        fit = self
        for _ in range(12):
            weights = (fit.freedom + d) / (fit.freedom + fit._distances(samples))
            mean = (trust * self.mean + weights @ samples) / (trust + weights.sum())
            mean = self.mean if centred else mean
            offsets = samples - mean
            scatter = (trust * self.scatter + offsets.T * weights @ offsets) / (
                trust + weights.sum()
            )
            fit = Student(mean, scatter + floor**2 * np.eye(d), fit.freedom)
            if count >= 100:
                some = samples[:: count // 2000 + 1]
                rivals = (Student(fit.mean, fit.scatter, freedom) for freedom in _FREEDOMS)
                fit = max(rivals, key=lambda rival: rival.log_density(some).sum())
        return fit
