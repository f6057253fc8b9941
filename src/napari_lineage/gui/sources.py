"""Between napari's layers and our movies and detections."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Image, Labels, Layer, Points
from napari.utils.notifications import show_warning
from qtpy.QtCore import QCoreApplication, QEventLoop

from napari_lineage.errors import LineageError
from napari_lineage.formats.contents import preferring
from napari_lineage.gui.jobs import Errand
from napari_lineage.lineage import Detections
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie, open_movie
from napari_lineage.movie.arrays import channel_axis
from napari_lineage.movie.axes import DepthNotTime
from napari_lineage.movie.sources import COLOURS, from_array, open_channels
from napari_lineage.movie.units import plausible
from napari_lineage.settings import Calibration

OURS = "napari-lineage"  # in the metadata of the layers that show results
BLANK = "napari-lineage: no movie"  # in the metadata of a layer that stands in for one


def can_be_traced(layer: Layer) -> bool:
    return isinstance(layer, Image | Labels | Points) and OURS not in layer.metadata


def movie_of(layer: Image | Labels) -> Movie:
    data = layer.data[0] if layer.multiscale else layer.data
    if isinstance(data, Movie):
        return data
    if layer.source.path:
        _check_file_has_time(Path(layer.source.path))
    rgb = getattr(layer, "rgb", False)
    movie = from_array(data, name=layer.name, rgb=rgb)
    if layer.ndim > 2 and len(movie) != data.shape[layer.ndim - 3]:
        raise LineageError(
            f"In {layer.name}, time must come just before height and width. Press Channel, frames, "
            "region and then OK to drop the other axes."
        )
    return movie


def first_frame(layer: Layer) -> int:
    """A part of a movie numbers its frames as the whole does, wherever the user reads them."""
    return layer.data.origin[0] if isinstance(layer.data, Movie) else 0


def squeezed(layer: Layer) -> Layer | None:
    """A layer to take the place of one whose time is followed by axes of length 1.

    Readers of OME files make those, but napari lays our layers along the last three axes.
    """
    if not isinstance(layer, Image | Labels) or layer.ndim < 4:
        return None
    lengths = layer.level_shapes[0][: layer.ndim - 2]
    if lengths[-1] > 1 or np.sum(lengths > 1) != 1:
        return None
    data, axes = layer.data[0] if layer.multiscale else layer.data, [lengths.argmax(), -2, -1]
    movie = from_array(data, name=layer.name, rgb=getattr(layer, "rgb", False))
    path = Path(layer.source.path) if layer.source.path else None
    movie = replace(movie, path=path, **vars(calibration_of(layer)))
    arguments: dict[str, Any] = {
        key: [getattr(layer, key)[a] for a in axes] for key in ("scale", "translate", "units")
    }
    arguments |= {"name": layer.name, "multiscale": False}
    if isinstance(layer, Labels):
        return Labels(movie, **arguments)
    return Image(movie, **image_arguments(movie) | arguments)


def _check_file_has_time(path: Path) -> None:
    try:
        open_movie(path, channel=0)
    except DepthNotTime:
        raise
    except LineageError:
        pass  # it is of a kind that only its own reader knows


def detections_of(layer: Points) -> Detections:
    points = np.asarray(layer.data, float)
    if layer.ndim > 3:
        raise LineageError(
            f"{layer.name} has {layer.ndim} axes, but cells need just time, y and x."
        )
    t = np.rint(points[:, 0]) if layer.ndim == 3 else np.zeros(len(points))
    score, area = (np.array(layer.features.get(key, np.ones(len(t)))) for key in ("score", "area"))
    cues = {"area": area} if "area" in layer.features and np.all(area > 0) else {}
    return Detections(t, points[:, -2:].copy(), score, cues)


def channels_of(layer: Image) -> dict[str, Movie]:
    """The whole movies that a part of this layer can be taken from, by their channels' names."""
    data = layer.data[0] if layer.multiscale else layer.data
    path = data.path if isinstance(data, Movie) else layer.source.path
    if path:
        with suppress(LineageError):
            channels = open_channels(Path(path), colours=True)
            sizes = {movie.shape[1:] for movie in channels.values()}
            if isinstance(data, Movie) or tuple(layer.level_shapes[0][-2:]) in sizes:
                return channels
    if isinstance(data, Movie):
        return {"": data}
    choose = partial(from_array, data, name=layer.name, rgb=layer.rgb)
    shape = data.shape[: layer.ndim]
    if (axis := channel_axis(shape)) is not None:
        return {str(channel): choose(channel=channel) for channel in range(shape[axis])}
    return (
        {name: choose(channel=colour) for name, colour in COLOURS.items()}
        if layer.rgb
        else {"": choose()}
    )


def calibration_of(layer: Layer) -> Calibration:
    """From the file, even if another reader opened it, or else from the layer's units."""
    if isinstance(layer.data, Movie):
        return Calibration(layer.data.pixel_size, layer.data.interval)
    known = calibration_from(layer.scale, layer.units)
    if layer.source.path:
        with suppress(LineageError):
            movie = open_movie(Path(layer.source.path), channel=0)
            return preferring(Calibration(movie.pixel_size, movie.interval), known)
    return known


def calibration_from(scale: Any, units: Any) -> Calibration:
    """Time may lie before a channel or a depth."""
    sizes = [abs(step) * unit for step, unit in zip(scale, units, strict=True)]

    def measured(axes: list[Any], unit: str) -> float | None:
        return next((size.m_as(unit) for size in axes if size.is_compatible_with(unit)), None)

    return plausible(measured(sizes[-1:], "micrometer"), measured(sizes[:-2], "minute"))


def image_arguments(movie: Movie) -> dict[str, Any]:
    step = max(min(movie.shape[1:]) // 256, 2)
    some = np.array([movie.frame(t)[::step, ::step] for t in {0, len(movie) // 2, len(movie) - 1}])
    finite = some[np.isfinite(some)].astype(float)
    low, high = np.quantile(finite, [0.0005, 0.9995]) if finite.size else (0, 1)
    name = movie.path.stem if movie.path else movie.name
    limits = (low, high if high > low else low + 1)
    shown = {"name": name, "contrast_limits": limits, "rgb": False, "multiscale": False}
    return shown | {"translate": movie.origin}


def sample_layers() -> list[tuple[Movie, dict[str, Any], str]]:
    """napari calls this in the window's thread, and wants the layers at once."""
    movies: list[Movie] = []

    def work(_: Monitor) -> None:
        from napari_lineage.sample import sample_movie

        movies.append(sample_movie())

    if QCoreApplication.instance():
        waiting = QEventLoop()
        Errand(show_warning).start(work, waiting.quit)
        waiting.exec()
    else:
        work(Monitor())
    return [(movie, image_arguments(movie), "image") for movie in movies]
