"""A layer that belongs to a source layer, and lies exactly over it."""

from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Image, Layer

from napari_lineage.gui.sources import OURS


class Overlay:
    """The user may remove the layer. It then stays away until `add` is called again."""

    def __init__(self, viewer: Viewer, source: Layer) -> None:
        self.viewer, self.source = viewer, source
        self.layer: Any = None
        self._frame, self._magnification = 0, np.ones(3)
        for name in ("scale", "translate", "rotate", "shear", "affine", "units"):
            getattr(source.events, name).connect(self.align)

    @property
    def present(self) -> bool:
        return self.layer is not None and self.layer in self.viewer.layers

    @property
    def shown(self) -> bool:
        return self.present and self.layer.visible

    def add(self, layer: Layer) -> None:
        """Without taking the selection from the user's layer."""
        self.layer = layer
        layer.metadata[OURS] = True
        self.align()
        layers = self.viewer.layers
        above = layers[layers.index(self.source) + 1 :] if self.source in layers else []
        # A picture goes under the marks, whenever it comes.
        marks = [each for each in above if isinstance(layer, Image) and not isinstance(each, Image)]
        insert_unselected(self.viewer, layer, layers.index(marks[0]) if marks else None)
        layer.events.mode.connect(self._stay_in_place)

    def _stay_in_place(self) -> None:
        if self.layer.mode == "transform":
            self.layer.mode = "pan_zoom"

    def forbid_editing(self) -> None:
        """napari makes a layer editable again whenever its data is set."""
        layer = self.layer
        layer.events.editable.connect(lambda: setattr(layer, "editable", False))
        layer.editable = False

    def place(self, frame: int, magnification: np.ndarray) -> None:
        """For a picture of a single frame, whose pixels may be larger than the source's."""
        self._frame, self._magnification = frame, np.append(1, magnification)
        self._scale_and_translate()

    def align(self) -> None:
        if self.layer is None:
            return
        source, axes = self.source, min(self.source.ndim, 3)
        self._scale_and_translate()
        if (units := (self.layer.units[0], *source.units)[-3:]) != self.layer.units:
            self.layer.units = units
        for name, size in (("rotate", 3), ("affine", 4)):
            matrix, theirs = np.eye(size), np.asarray(getattr(source, name))
            shared = axes + size - 3
            matrix[-shared:, -shared:] = theirs[-shared:, -shared:]
            self._set(name, matrix)
        shear = np.ravel(source.shear)[-1:] if np.ndim(source.shear) == 1 else 0
        self._set("shear", np.append([0, 0], shear))

    def _scale_and_translate(self) -> None:
        scale = np.append(1, self.source.scale)[-3:]
        offset = (self._magnification - 1) / 2 + [self._frame, 0, 0]
        self._set("scale", scale * self._magnification)
        self._set("translate", np.append(0, self.source.translate)[-3:] + scale * offset)

    def _set(self, name: str, value: np.ndarray) -> None:
        """Each of these setters has the layer drawn again, even for the same value."""
        if not np.array_equal(getattr(self.layer, name), value):
            setattr(self.layer, name, value)


def insert_unselected(viewer: Viewer, layer: Layer, index: int | None = None) -> None:
    """napari takes long to show the controls of a layer that becomes selected."""
    layers = viewer.layers
    selected = set(layers.selection)
    with layers.selection.events.blocker_all():
        layers.insert(len(layers) if index is None else index, layer)
        layers.selection = selected


def current_frame(viewer: Viewer, source: Layer) -> int:
    return round(float(source.world_to_data(viewer.dims.point)[-3])) if source.ndim > 2 else 0
