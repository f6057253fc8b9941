"""The cost of a change d in (y, x, area) is its Mahalanobis distance, √((d − μ)ᵀ Σ⁻¹ (d − μ))."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, stats

from napari_lineage.lineage import Detections
from napari_lineage.matching import spacetime, spacetime_tree

_FAR = 10  # standard deviations from which a cell appears, or to which it disappears
_FWHM = 2 * np.sqrt(2 * np.log(2))  # of a Gaussian, in standard deviations
_LEAST_STEP, _LEAST_GROWTH = 0.3, 0.02  # spreads, in pixels and in typical areas
_BINS = 401
_FITTED = 200_000  # cells, about


def features_of(found: Detections) -> np.ndarray:
    """(y, x, area), or (y, x) from a detector that measures no area."""
    return np.column_stack([found.yx, found.cues["area"]]) if "area" in found.cues else found.yx


@dataclass(frozen=True)
class Reference:
    """How a cell usually changes from one frame to the next, and the commonest features."""

    mean: np.ndarray
    spread: np.ndarray
    correlation: np.ndarray
    typical: np.ndarray

    @classmethod
    def fit(cls, found: Detections) -> "Reference":
        every = 2 * len(found) // _FITTED
        if every > 2:  # pairs of frames from all through the movie will do
            found = found[(found.t - found.t.min()) % every < 2]
        features = features_of(found)
        earlier, later = mutual_neighbours(found.t, found.yx)
        changes = features[later] - features[earlier]
        typical = np.array([main_peak(values)[0] for values in features.T])
        mean, spread = np.transpose([main_peak(values) for values in changes.T])
        spread = np.maximum(spread, [_LEAST_STEP, _LEAST_STEP, *_LEAST_GROWTH * typical[2:]])
        scaled = (changes - mean) / spread
        usual = scaled[(np.abs(scaled) < 3).all(1)]
        # A few uncorrelated changes keep the matrix invertible.
        scatter = usual.T @ usual + 5 * np.eye(len(mean))
        size = np.sqrt(np.diag(scatter))
        return cls(mean, spread, scatter / np.outer(size, size), typical)

    def moving(self, changes: np.ndarray) -> np.ndarray:
        scaled = (changes - self.mean) / self.spread
        return np.sqrt(np.sum(scaled @ np.linalg.inv(self.correlation) * scaled, -1))

    def appearing(self, features: np.ndarray) -> np.ndarray:
        """Or disappearing: a move between this cell and a far one of the commonest area."""
        unusual = ((features - self.typical) / self.spread)[:, 2:]
        return np.sqrt(_FAR**2 + (unusual**2).sum(1))


def mutual_neighbours(t: np.ndarray, yx: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows in consecutive frames, each of which is the other's nearest."""
    span = float(np.hypot(*np.ptp(yx, axis=0))) + 1
    tree = spacetime_tree(t, yx, span)
    after, before = (
        tree.query(spacetime(t + step, yx, span), distance_upper_bound=span)[1] for step in (1, -1)
    )
    earlier = np.flatnonzero(np.append(before, -1)[after] == np.arange(len(t)))
    return earlier, after[earlier]


def main_peak(values: np.ndarray) -> tuple[float, float]:
    """The middle of the density's highest peak, and σ from its full width at half maximum.

    Unlike the sample's own mean and variance, these ignore the wrong matches in the tails.
    """
    if not len(values):
        return 0.0, 0.0
    middle, scale = np.median(values), stats.median_abs_deviation(values, scale="normal")
    if not scale:
        return float(middle), 0.0
    counts, edges = np.histogram((values - middle) / scale, _BINS, (-5, 5))
    bandwidth, step = len(values) ** -0.2, edges[1] - edges[0]
    density = ndimage.gaussian_filter1d(counts.astype(float), bandwidth / step, mode="constant")
    hills = ndimage.label(density >= density.max() / 2)[0]
    bins = np.flatnonzero(hills == hills[density.argmax()])
    low, high = edges[bins[0]], edges[bins[-1] + 1]
    return float(middle + scale * (low + high) / 2), float(scale * (high - low) / _FWHM)
