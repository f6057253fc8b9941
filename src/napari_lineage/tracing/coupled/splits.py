"""Which pairs of cells may be daughters, and the cell that they would make together."""

import numpy as np
from scipy.spatial.distance import pdist

from napari_lineage.compiled import compiled
from napari_lineage.lineage import Detections

_SAMPLE = 500  # cells whose distances stand for those of a larger frame
_DIRECTIONS = np.exp(2j * np.pi * np.arange(48) / 48)


def closest_distance(yx: np.ndarray, percent: float) -> float:
    """Within which the closest `percent` of a frame's pairs lie.

    A small colony has so few pairs that at least as many count as there are cells.
    """
    if len(yx) < 2:
        return 0.0
    sample = np.random.default_rng(0).permutation(yx)[:_SAMPLE]
    share = min(max(percent / 100, 2 / (len(yx) - 1)), 1)
    return float(np.quantile(pdist(sample), share, method="higher")) * (1 + 1e-9)


def convex_hulls(found: Detections, pairs: np.ndarray) -> np.ndarray:
    """The features of the hull of each pair of rows. A cell is the ellipse with its moments."""
    if "area" not in found.cues:
        return found.yx[pairs].mean(1)
    rows, places = np.unique(pairs, return_inverse=True)
    return _hulls(found.yx[rows] @ [1j, 1], _tips(found[rows]), places.reshape(-1, 2))


def _tips(found: Detections) -> np.ndarray:
    """(cells, directions): each ellipse's farthest point that way, as x + iy from its centre."""
    area = found.cues["area"][:, None]
    elongation = found.cues["elongation"][:, None] if "elongation" in found.cues else 1.0
    axis = np.exp(1j * found.cues["angle"][:, None]) if "angle" in found.cues else 1.0
    long, short = area / np.pi * elongation, area / np.pi / elongation  # squared half axes
    towards = _DIRECTIONS / axis
    tips = (long * towards.real + 1j * short * towards.imag) * axis
    return tips / np.sqrt(long * towards.real**2 + short * towards.imag**2)


@compiled
def _hulls(centres: np.ndarray, tips: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Rows (y, x, area) of the polygons through the farther of the two tips in each direction."""
    features = np.empty((len(pairs), 3))
    for i in range(len(pairs)):
        first, second = pairs[i]
        apart = centres[second] - centres[first]
        area, moment, previous = 0.0, 0j, 0j
        for k in range(-1, len(_DIRECTIONS)):
            corner, rival = tips[first, k], tips[second, k] + apart
            if ((rival - corner) * _DIRECTIONS[k].conjugate()).real > 0:
                corner = rival
            triangle = (previous.conjugate() * corner).imag / 2
            area, moment = area + triangle, moment + triangle * (previous + corner) / 3
            previous = corner
        centre = centres[first] + moment / area
        features[i] = centre.imag, centre.real, area
    return features
