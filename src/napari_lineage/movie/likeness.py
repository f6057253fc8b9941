"""Whether places lie on something in a movie's pictures, whatever its cells look like."""

from enum import Enum

import numpy as np

from napari_lineage.movie.frames import Movie

_FRAMES, _PLACES, _SHIFTS = 6, 300, 15  # at most; the places are those of each frame
_RADII = np.arange(0, 42, 2)  # pixels
_ANGLES = np.arange(16) * np.pi / 8
_RINGS = np.rint(_RADII[:, None] * np.stack([np.sin(_ANGLES), np.cos(_ANGLES)])[:, None])
# The distinctness of another simulated movie's cells is about 1, and under 2 in all 216 trials.
_CHANCE, _SURE = 2.0, 4.0
_ENOUGH_IN_A_FRAME, _ENOUGH = 25, 150  # places, for the lack of any sign to mean something


class Likeness(Enum):
    ON_SOMETHING, ON_NOTHING, UNCLEAR = range(3)


def likeness(movie: Movie, t: np.ndarray, yx: np.ndarray) -> Likeness:
    """Rings around the places are compared with those around the same pattern, shifted."""
    rng, size = np.random.default_rng(0), np.array(movie.shape[1:])
    shifts = np.vstack([(0, 0), rng.random((_SHIFTS, 2)) * size])
    filled = np.flatnonzero(np.bincount(t))
    traits, is_noise = [], True
    for frame in np.unique(filled[np.linspace(0, len(filled) - 1, _FRAMES).astype(int)]):
        places = rng.permutation(yx[t == frame])[:_PLACES] + shifts[:, None]
        rings = _rings(movie.frame(int(frame)), places)
        traits.append(_traits(rings))
        is_noise &= _is_noise(rings)
    distinctness, sampled = _distinctness(np.hstack(traits)), [each.shape[1] for each in traits]
    if distinctness > _SURE:
        return Likeness.ON_SOMETHING
    enough = max(sampled) >= _ENOUGH_IN_A_FRAME and sum(sampled) >= _ENOUGH
    telling = distinctness < _CHANCE and enough and not is_noise
    return Likeness.ON_NOTHING if telling else Likeness.UNCLEAR


def _rings(picture: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(shifts, places, radii, angles)"""
    y, x = (
        (np.rint(places[..., axis, None, None]).astype(int) + _RINGS[axis].astype(int)) % length
        for axis, length in enumerate(picture.shape)
    )
    return np.nan_to_num(picture[y, x].astype(np.float32), posinf=0, neginf=0)


def _traits(rings: np.ndarray) -> np.ndarray:
    """How brightness and texture change outwards, with each place's contrast taken out."""
    changes = np.concatenate([np.diff(rings.mean(-1)), np.diff(rings[:, :, 1:].std(-1))], axis=-1)
    return changes / (np.linalg.norm(changes, axis=-1, keepdims=True) + 1e-20)


def _distinctness(traits: np.ndarray) -> float:
    """The squared Mahalanobis distance of the first pattern's mean, over that of the others."""
    anywhere = traits.reshape(-1, traits.shape[-1])
    spread = np.cov(anywhere.T) + 1e-4 * np.eye(traits.shape[-1])
    apart = traits.mean(1) - anywhere.mean(0)
    own, *shifted = np.sum(apart * np.linalg.solve(spread, apart.T).T, axis=1)
    return own / (np.median(shifted) + 1e-9)


def _is_noise(rings: np.ndarray) -> bool:
    """In a picture of anything, close pixels are more alike than distant ones."""
    close, distant = (np.abs(rings[:, :, ring] - rings[:, :, 0]).mean() for ring in (1, -1))
    return bool(close >= 0.95 * distant)
