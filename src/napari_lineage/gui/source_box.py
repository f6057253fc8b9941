"""The choice of the layer to work on, which follows the viewer's layers."""

from napari.layers import Image, Layer
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QComboBox, QSizePolicy

from napari_lineage.gui.session import Session
from napari_lineage.gui.sources import can_be_traced, first_frame
from napari_lineage.gui.spotlight import bring_forward, set_aside


class SourceBox(QComboBox):
    """While it is disabled, a newly opened movie is not chosen."""

    lost = Signal()  # the chosen layer was removed
    switched = Signal(bool)  # to another view; whether the layer before is still there
    listed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.layers: list[Layer] = []
        self._names: list[str] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setToolTip("A movie, or a Labels or Points layer of cells that are already found.")
        self.activated.connect(self._choose_index)
        events, dims = session.viewer.layers.events, session.viewer.dims
        for event in (events.inserted, events.removed, events.renamed):
            event.connect(self.refresh)
        for event in (dims.events.point, dims.events.range):
            event.connect(self._name_time_axis)

    def choose(self, layer: Layer | None) -> None:
        session, before = self._session, self._session.current
        self.setCurrentIndex(-1 if layer is None else self.layers.index(layer))
        if before and layer is not None and layer is not before.source:
            set_aside(before, layer)
        session.choose(layer)
        if session.current is not before:
            if session.current and before:
                bring_forward(session.current, before.source)
            self.switched.emit(not before or before.source in self.layers)
        self._name_time_axis()
        self.listed.emit()

    def refresh(self) -> None:
        layers = [layer for layer in self._session.viewer.layers if can_be_traced(layer)]
        names = [layer.name for layer in layers]
        if (layers, names) == (self.layers, self._names):
            return
        before, index, view = self.layers, self.currentIndex(), self._session.current
        chosen = before[index] if index >= 0 else view and view.source
        self.layers, self._names = layers, names
        self.clear()
        self.addItems(names)
        # A newly opened movie is what the user means, unless another is being worked on.
        new = [layer for layer in layers if layer not in before and isinstance(layer, Image)]
        if chosen not in layers:
            if chosen in before:
                self.lost.emit()
            chosen = (new or layers or [None])[-1]
        elif new and before and self.isEnabled():
            chosen = new[-1]
        self.choose(chosen)

    def _choose_index(self, index: int) -> None:
        self.choose(self.layers[index])

    def _name_time_axis(self) -> None:
        """napari would label its slider -3. It counts from 0, also in a part of a movie."""
        dims, view = self._session.viewer.dims, self._session.current
        if not (view and view.source in self._session.viewer.layers and dims.ndim > 2):
            return
        number, old = view.frame + first_frame(view.source), dims.axis_labels[-3]
        is_offset = first_frame(view.source) and number != dims.current_step[-3]
        label = f"frame {number}" if is_offset else "frame"
        if old != label and (old in ("-3", "0") or old.startswith("frame")):
            dims.set_axis_label(dims.ndim - 3, label)
