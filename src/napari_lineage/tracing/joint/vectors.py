"""Arithmetic on short vectors along the last axis, over which NumPy broadcasts slowly."""

import numpy as np


def less(vectors: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """(n, k, d) vectors, less their (n, d) origins."""
    return vectors - np.repeat(origins[:, None], vectors.shape[1], 1)


def scaled(vectors: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """(..., 2) vectors, each times its own factor."""
    return vectors * np.stack([factors, factors], -1)
