"""The Paint layer, which is saved as it changes."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from napari import Viewer
from napari.layers import Labels, Layer
from napari.utils import CyclicLabelColormap
from napari.utils.notifications import show_warning
from qtpy.QtCore import QCoreApplication, QTimer

from napari_lineage.errors import LineageError
from napari_lineage.gui.colours import PALETTE
from napari_lineage.gui.outlines.tools import steps_to_tool
from napari_lineage.gui.overlay import Overlay
from napari_lineage.segmentation.paint import BACKGROUND, FIRST_CELL, UNPAINTED
from napari_lineage.segmentation.paint_file import save_paint

# No paint, the background, and cells. Some of napari's own colours are as grey as the movie.
_COLOURS = np.vstack([(0, 0, 0, 0), (0.5, 0.25, 0.1, 1), np.resize(PALETTE, (250, 4))])
_TILE = 512
_BRUSH = 6  # pixels
_QUIET = 1000  # ms after a stroke, before it is saved


class Painting(Overlay):
    """It spans the movie, and only the tiles that have paint take memory."""

    def __init__(
        self,
        viewer: Viewer,
        source: Layer,
        shape: tuple[int, int, int],
        stored: Mapping[int, np.ndarray],
        path: Path,
    ) -> None:
        super().__init__(viewer, source)
        self._path, self._tiles = path, dict[str, Any]()
        self._data = zarr.create_array(
            self._tiles, shape=shape, chunks=(1, _TILE, _TILE), dtype=np.uint16, compressors=None
        )
        for t, frame in stored.items():
            self._data[t] = frame
        self._last_cell = max([BACKGROUND, *(int(frame.max()) for frame in stored.values())])
        self._saver, self._timer = ThreadPoolExecutor(1), QTimer()  # one save after the other
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.save)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.flush)

    @property
    def painted_frames(self) -> set[int]:
        return {int(key.split("/")[1]) for key in list(self._tiles) if key.startswith("c/")}

    def frames(self) -> dict[int, np.ndarray]:
        return {t: np.asarray(self._data[t]) for t in self.painted_frames}

    def ensure_layer(self) -> None:
        if not self.present:
            style = {"colormap": CyclicLabelColormap(_COLOURS), "opacity": 0.5, "visible": False}
            self.add(Labels(self._data, name="Paint", **style))
            self.layer.brush_size = _BRUSH
            self.layer.mouse_drag_callbacks.insert(0, self._begin_stroke)
            self.layer.events.paint.connect(self._save_soon)

    def steps_to_brush(self, *, background: bool) -> list[Callable[[], object]]:
        label = BACKGROUND if background else self._last_cell + 1
        return [
            self.ensure_layer,
            lambda: setattr(self.layer, "selected_label", label),
            *steps_to_tool(self, "paint"),
        ]

    def erase(self, t: int) -> None:
        """Through the layer, whose undo brings it back."""
        if t not in self.painted_frames:
            raise LineageError("This frame has no paint.")
        self.ensure_layer()
        for step in steps_to_tool(self, "paint"):
            step()
        y, x = np.nonzero(np.asarray(self._data[t]))
        self.layer.data_setitem((np.full(len(y), t), y, x), UNPAINTED)

    def flush(self) -> None:
        """Returns when all is saved."""
        self._timer.stop()
        self._saver.submit(self._write).result()

    def _begin_stroke(self, layer: Labels, event: Any) -> None:
        """A stroke that begins on a painted cell adds to it, and any other is a new cell."""
        if layer.mode == "paint" and layer.selected_label >= FIRST_CELL:
            under = layer.get_value(event.position, world=True) or 0
            layer.selected_label = int(under) if under >= FIRST_CELL else self._last_cell + 1
        self._last_cell = max(self._last_cell, layer.selected_label)

    def _save_soon(self) -> None:
        self._timer.start(_QUIET)

    def save(self) -> None:
        self._saver.submit(self._write)

    def _write(self) -> None:
        if self.layer is None:  # nothing was painted, and another window may have
            return
        try:
            save_paint(self.frames(), self._path)
        except LineageError as error:
            show_warning(str(error))
