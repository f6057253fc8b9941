"""Put new contents into a layer, and have it drawn once.

Each of napari's setters redraws the layer and has the viewer measure all layers again. Ours lie
within their movie, so its events are held back until the layer is complete.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from napari.layers import Points, Tracks
from napari.utils import Colormap

from napari_lineage.gui.colours import PALETTE, palette_index
from napari_lineage.lineage.forest import Forest

_LINEAGE_COLOURS = Colormap(PALETTE, name="lineages", interpolation="zero")
_LIME = Colormap(["lime", "lime"], name="all lime")


def fill_points(layer: Points, frame: int, yx: np.ndarray, **style: object) -> None:
    if layer.selected_data:
        layer.selected_data = set()
    if resized := len(layer.data) != len(yx):
        with layer.events.blocker_all():
            layer.data = np.full((len(yx), 3), frame + 2.0)  # where they are not drawn
    layer.data[:, 0], layer.data[:, 1:] = frame, yx
    for name, values in style.items() if len(yx) else ():
        getattr(layer, name)[:] = values
    layer.refresh(thumbnail=False, highlight=False, extent=resized)


def fill_tracks(layer: Tracks, forest: Forest, rows: np.ndarray) -> None:
    with _rebuilding(layer, is_empty=not len(rows)):
        if len(rows):
            _set_tracks(layer, forest, rows)


def fill_lines(layer: Tracks, frame: int, starts: np.ndarray, ends: np.ndarray) -> None:
    """As tracks within one frame, since adding a Vectors layer makes stray windows flash."""
    with _rebuilding(layer, is_empty=not len(starts)):
        if count := len(starts):
            lines, frames = np.tile(np.arange(count), 2), np.full(2 * count, frame)
            layer.colormaps_dict = {"track_id": _LIME}
            layer.data = np.column_stack([lines, frames, np.vstack([starts, ends])])


@contextmanager
def _rebuilding(layer: Tracks, *, is_empty: bool) -> Iterator[None]:
    with layer.events.blocker_all():
        layer.color_by = "track_id"
        if is_empty:  # napari cannot hold no tracks, but draws nothing for a single point
            layer.data = np.zeros((1, 4))
        yield
    layer.events.rebuild_tracks()
    layer.events.rebuild_graph()
    layer.events.set_data()


def _set_tracks(layer: Tracks, forest: Forest, rows: np.ndarray) -> None:
    rows = rows[np.lexsort((forest.t[rows], forest.track[rows]))]
    starts, tracks = np.unique(forest.track[rows], return_inverse=True)
    layer.data = np.column_stack([tracks + 1, forest.t[rows], forest.yx(rows)])
    layer.features = {"lineage": (palette_index(forest.tree(rows)) + 0.5) / len(PALETTE)}
    mothers = forest.track[forest.parent[starts]]
    born = np.flatnonzero(np.isin(mothers, starts))
    numbers = np.searchsorted(starts, mothers[born]) + 1
    if len(born):
        layer.graph = dict(zip((born + 1).tolist(), numbers[:, None].tolist(), strict=True))
    layer.colormaps_dict = {"lineage": _LINEAGE_COLOURS}
    layer.color_by = "lineage"
