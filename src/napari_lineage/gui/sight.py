"""The part of a crowded frame that is worth drawing."""

from collections.abc import Callable

import numpy as np
from napari import Viewer
from napari.layers import Layer

_CROWD = 500  # cells; fewer are all drawn
_MARGIN, _SMALLEST_SHARE = 1.3, 0.4


class Sight:
    """`redraw` is called when the view leaves the part that was drawn, or needs far less."""

    def __init__(self, viewer: Viewer, source: Layer, redraw: Callable[[], None]) -> None:
        self._viewer, self._source, self._redraw = viewer, source, redraw
        self._centre, self._radius = np.zeros(2), np.inf
        camera = viewer.scene.camera.events
        self._events = (
            camera.center,
            camera.zoom,
            viewer.canvas.events.size,
            viewer.dims.events.ndisplay,
        )
        for event in self._events:
            event.connect(self._follow_view)

    def holds(self, yx: np.ndarray) -> np.ndarray:
        """Which of a frame's cells to draw."""
        self._centre, radius = self._view()
        self._radius = _MARGIN * radius if len(yx) > _CROWD else np.inf
        return self.was_held(yx)

    def was_held(self, yx: np.ndarray) -> np.ndarray:
        y, x = np.abs(yx - self._centre).T
        return np.maximum(y, x) <= self._radius

    def close(self) -> None:
        for event in self._events:
            event.disconnect(self._follow_view)

    def _view(self) -> tuple[np.ndarray, float]:
        """A square in the source's pixels, which holds the view however the axes are turned."""
        dims, camera, source = self._viewer.dims, self._viewer.scene.camera, self._source
        if (
            dims.ndisplay == 3
            or dims.ndim - 3 in dims.displayed
            or source not in self._viewer.layers
        ):
            return np.zeros(2), np.inf
        half = np.array(self._viewer.canvas.size) / camera.zoom / 2
        corners = np.tile(np.array(dims.point, float), (2, 1))
        corners[:, dims.displayed] = camera.center[-2:] + half * np.array([[1, 1], [1, -1]])
        middle = corners[0].copy()
        middle[list(dims.displayed)] = camera.center[-2:]
        centre, *reached = (np.array(source.world_to_data(at))[-2:] for at in (middle, *corners))
        return centre, float(np.abs(reached - centre).max())

    def _follow_view(self) -> None:
        if self._radius < np.inf:
            centre, radius = self._view()
            has_left = np.abs(centre - self._centre).max() + radius > self._radius
            if has_left or radius < _SMALLEST_SHARE * self._radius:
                self._redraw()
