"""Put new contents into a layer, and have it drawn once.

Each of napari's setters redraws the layer and has the viewer measure all layers again. Ours lie
within their movie, so its events are held back until the layer is complete.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from napari.layers import Points, Tracks
from napari.utils import CyclicLabelColormap

from napari_lineage.errors import LineageError
from napari_lineage.gui.colours import PALETTE, palette_index
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.lineage.forest import Forest

# Numbers from 1 go round the colours; 0 would be transparent.
_LINEAGE_COLOURS = CyclicLabelColormap(np.vstack([np.zeros(4), PALETTE]))
_LIME = CyclicLabelColormap(["transparent", "lime"])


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
            lines, frames = np.tile(1 + np.arange(count), 2), np.full(2 * count, frame)
            layer.colormaps_dict = {"track_id": _LIME}
            layer.data = np.column_stack([lines, frames, np.vstack([starts, ends])])


@contextmanager
def _rebuilding(layer: Tracks, *, is_empty: bool) -> Iterator[None]:
    with layer.events.blocker_all():
        if is_empty:  # napari cannot hold no tracks, but draws nothing for a single point
            layer.data = np.zeros((1, 4))
        yield
    layer.events.rebuild_tracks()
    layer.events.rebuild_graph()
    layer.events.set_data()


def _set_tracks(layer: Tracks, forest: Forest, rows: np.ndarray) -> None:
    """A track's number says its colour, since napari is slow to take features."""
    starts, track = np.unique(forest.track[rows], return_inverse=True)
    numbers = 1 + palette_index(forest.root[starts]) + len(PALETTE) * np.arange(len(starts))
    layer.colormaps_dict = {"track_id": _LINEAGE_COLOURS}
    layer.data = np.column_stack([numbers[track], forest.t[rows], forest.yx(rows)])
    mothers = forest.track[forest.parent[starts]]
    if (born := np.isin(mothers, starts)).any():
        mothers = numbers[np.searchsorted(starts, mothers[born]), None]
        layer.graph = dict(zip(numbers[born].tolist(), mothers.tolist(), strict=True))


def whole_movie_layer(forest: Forest) -> Tracks:
    """An ordinary layer, with the numbers and features of an export. A worker can make it.

    It is hidden, since adding it and drawing it each take long.
    """
    from napari_lineage.formats.napari_tracks import to_tracks

    if not forest.alive.any():
        raise LineageError("There are no cells yet. Trace the movie, or add some.")
    data, arguments = to_tracks(lineage_of(forest))
    trees = forest.tree(np.flatnonzero(forest.alive))[arguments["features"]["id"]]
    arguments["features"]["colour"] = 1 + palette_index(trees)
    return Tracks(
        data,
        name="All tracks",
        tail_length=int(forest.t.max()) + 1,
        colormaps_dict={"colour": _LINEAGE_COLOURS},
        color_by="colour",
        visible=False,
        **arguments,
    )
