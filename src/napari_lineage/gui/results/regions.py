"""Regions of the field: rectangles that are dragged here, or the shapes of a Shapes layer."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from napari import Viewer
from napari.layers import Layer, Shapes, Vectors

from napari_lineage.analysis.scope import Polygon, rectangle

Region: TypeAlias = Shapes | Vectors

_MARK = "napari-lineage: region"
_AROUND = np.linspace(0, 2 * np.pi, 64, endpoint=False)[:, None]


def is_region(layer: Layer) -> bool:
    return isinstance(layer, Shapes) or _MARK in layer.metadata


def start_drawing(viewer: Viewer, source: Layer) -> Vectors:
    """The next drag adds a rectangle. A first Shapes layer would freeze napari for seconds."""
    dims = viewer.dims
    dims.ndisplay = 2
    if min(dims.displayed) < dims.ndim - 2:  # time is on display
        dims.order = tuple(range(dims.ndim))
    layer = next((each for each in viewer.layers if _MARK in each.metadata), None)
    if layer is None:
        layer = Vectors(
            ndim=2,
            name="Region",
            vector_style="line",
            edge_color="#e69f00",
            edge_width=2 / viewer.scene.camera.zoom,
            opacity=1,
            units=source.units[-2:],
            metadata={_MARK: True},
        )
        viewer.add_layer(layer)
    layer.visible, layer.mouse_pan, layer.cursor = True, False, "cross"
    layer.mouse_drag_callbacks[:] = [_drag]
    viewer.layers.selection.active = layer
    return layer


def polygons_of(layer: Region, source: Layer, origin: tuple[int, int]) -> tuple[Polygon, ...]:
    """In the pixels of the whole movie, in which those of `source` begin at `origin`."""
    if isinstance(layer, Shapes):
        outlines = list(map(_outline, layer.data, layer.shape_type))
    else:
        outlines = list(layer.data[:, 0].reshape(-1, 4, 2))
    return tuple(
        tuple(_in_movie(corner, layer, source, origin) for corner in corners)
        for corners in outlines
        if len(corners) > 2
    )


def _drag(layer: Vectors, event: Any) -> Iterator[None]:
    earlier, start = layer.data, layer.world_to_data(event.position)
    yield
    while event.type == "mouse_move":
        corners = np.array(rectangle(*start, *layer.world_to_data(event.position)))
        sides = np.stack([corners, np.roll(corners, -1, 0) - corners], 1)
        layer.data = np.concatenate([earlier, sides])
        yield
    if len(layer.data) > len(earlier):
        layer.mouse_pan, layer.cursor = True, "standard"
        layer.mouse_drag_callbacks.clear()


def _outline(corners: np.ndarray, kind: str) -> np.ndarray:
    if kind != "ellipse":
        return corners
    across, down = (corners[[1, 3]] - corners[0]) / 2  # napari keeps the box around it
    return corners.mean(0) + across * np.cos(_AROUND) + down * np.sin(_AROUND)


def _in_movie(
    corner: np.ndarray, layer: Layer, source: Layer, origin: tuple[int, int]
) -> tuple[float, float]:
    world = np.append(np.zeros(source.ndim), layer.data_to_world(corner))[-source.ndim :]
    y, x = np.add(source.world_to_data(world)[-2:], origin)
    return float(y), float(x)
