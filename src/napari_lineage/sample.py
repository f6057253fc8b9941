"""The sample movie."""

from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version

import numpy as np
from platformdirs import user_data_path

from napari_lineage.errors import LineageError
from napari_lineage.files import replacing
from napari_lineage.movie import Movie
from napari_lineage.movie.sources import from_array
from napari_lineage.optics.simulator import Behaviour, Scene, simulate

SCENE = Scene(
    frames=48,
    shape=(320, 416),
    interval=20,
    behaviour=Behaviour(coverage=0.03, cycle=660, speed=0.25),
)
SEED = 4


def sample_movie() -> Movie:
    """Sixteen simulated hours of a quickly growing culture."""
    movie = from_array(_frames(), name="Simulated culture")
    return replace(movie, pixel_size=SCENE.microscope.pixel, interval=SCENE.interval)


def _frames() -> np.ndarray:
    """Simulating takes seconds, so they are kept for the next time."""
    path = user_data_path("napari-lineage") / f"sample-{version('napari-lineage')}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(path)
    frames = simulate(SCENE, SEED).frames
    with suppress(OSError, LineageError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            np.save(scratch, frames)
    return frames
