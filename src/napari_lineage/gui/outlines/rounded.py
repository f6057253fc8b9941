"""The layer of cells that are about to divide, in which the first of them is clicked."""

from collections.abc import Callable
from typing import Any

import numpy as np
from napari.layers import Points

from napari_lineage.gui.outlines.tools import steps_to_tool
from napari_lineage.gui.overlay import Overlay
from napari_lineage.segmentation.mitosis import REJECTED, Candidates

# For each verdict, from rejected to accepted.
COLOURS = np.array([(0.6, 0.6, 0.6, 1), (1, 0.75, 0.1, 1), (0.2, 0.8, 0.4, 1)])


class RoundedCells(Overlay):
    _clicked: Callable[[int, float, float], None] | None = None
    _found: Candidates | None = None

    def show(self, found: Candidates | None) -> None:
        self._found = found
        if found is not None:
            self._ensure()
        if not self.present:
            return
        self.layer.selected_data = set()
        self.layer.data = np.column_stack([found.t, found.yx]) if found else np.empty((0, 3))
        if found:
            self.layer.size = 2.3 * found.radius
            self.layer.border_color = COLOURS[found.verdict - REJECTED]

    def steps_to_click(
        self, clicked: Callable[[int, float, float], None]
    ) -> list[Callable[[], object]]:
        self._clicked = clicked
        return [lambda: self._ensure(visible=False), *steps_to_tool(self, "add")]

    def _ensure(self, *, visible: bool = True) -> None:
        if not self.present:
            style = {"face_color": "transparent", "border_width": 0.06, "visible": visible}
            self.add(Points(ndim=3, name="About to divide", **style))
            self.layer.events.data.connect(self._added)

    def _added(self, event: Any) -> None:
        if event.action == "added" and self.layer.mode == "add" and self._clicked:
            t, y, x = self.layer.data[-1].tolist()
            self.layer.mode = "pan_zoom"
            self.show(self._found)
            self._clicked(round(t), y, x)
