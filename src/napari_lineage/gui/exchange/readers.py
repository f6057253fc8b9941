"""napari's reader, for drag and drop. napari loads this for any file, so its imports come late."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from napari import current_viewer

from napari_lineage.errors import LineageError
from napari_lineage.formats import kinds
from napari_lineage.gui.exchange.waiting import waited_for
from napari_lineage.monitor import Monitor

if TYPE_CHECKING:
    from napari_lineage.movie import Movie

LayerData = tuple[Any, ...]
_NO_LAYERS: list[LayerData] = [(None,)]
_NAMED_LIKE_LABELS = re.compile(r"label|mask|seg", re.IGNORECASE)


def get_reader(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    """A stack of chosen files is left to napari; their folder opens here."""
    if not isinstance(path, str) or not Path(path).exists():
        return None
    return read_lineage if kinds.kind_to_read(Path(path)) else read_movie


def read_movie(path: str) -> list[LayerData]:
    return waited_for(f"Opening {Path(path).name}", partial(_open_layers, Path(path)))


def _open_layers(path: Path, monitor: Monitor) -> list[LayerData]:
    from napari_lineage.movie.sources import open_channels

    channels = open_channels(path)
    for remark in next(iter(channels.values())).remarks:
        monitor.note(remark)
    return layers_of(channels)


def layers_of(channels: "dict[str, Movie]") -> list[LayerData]:
    """A layer for each channel, with the first one on top."""
    from napari_lineage.gui.sources import image_arguments

    layers: list[LayerData] = []
    for channel, movie in channels.items():
        arguments = image_arguments(movie)
        common = {"name": f"{arguments['name']} {channel}".strip(), "visible": not layers}
        if _holds_labels(movie):
            layers.insert(0, (movie, common | {"multiscale": False}, "labels"))
        else:
            layers.insert(0, (movie, arguments | common, "image"))
    return layers


def _holds_labels(movie: "Movie") -> bool:
    if movie.dtype.kind in "iu" and _NAMED_LIKE_LABELS.search(movie.name):
        from napari_lineage.detection.labels import label_frame

        with suppress(LineageError):
            return not label_frame(movie, 0).all()
    return False


def read_lineage(path: str) -> list[LayerData]:
    """In a window it opens in the dock, ready for proofreading. Otherwise it is a Tracks layer."""
    if (viewer := current_viewer()) is None:
        from napari_lineage import exchange
        from napari_lineage.formats.napari_tracks import to_tracks

        lineage = exchange.as_lineage(path)
        if not len(lineage):
            raise LineageError(f"{Path(path).name} holds no cells. Choose another file.")
        data, arguments = to_tracks(lineage)
        return [(data, arguments | {"name": Path(path).stem}, "tracks")]
    from napari_lineage.gui.launch import dock_of

    dock = dock_of(viewer)
    dock.show_tab("Trace")
    dock.trace_tab.open_path(Path(path))
    return _NO_LAYERS
