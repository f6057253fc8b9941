"""The fields that limit the results to confirmed lineages, a time range or a region."""

import numpy as np
from qtpy.QtCore import Signal
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from napari_lineage.analysis.scope import Polygon, Scope
from napari_lineage.analysis.units import Units
from napari_lineage.gui.results.regions import Region, is_region, polygons_of, start_drawing
from napari_lineage.gui.session import Session
from napari_lineage.movie.frames import origin_of
from napari_lineage.settings import Calibration


class Limits(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._layers: list[Region] = []
        self._region: Region | None = None
        self._units, self._ends = (
            Units.of(Calibration()),
            (0, 0),
        )  # the movie's first and last frame
        self.confirmed = QCheckBox("Confirmed lineages only")
        self.confirmed.setToolTip("Those whose every cell was confirmed in proofreading.")
        self.remove_drift = QCheckBox("Remove the stage’s drift")
        self.remove_drift.setChecked(True)
        self.remove_drift.setToolTip(
            "Untick it if the cells really move together, as a sheet does."
        )
        self.first, self.last = QDoubleSpinBox(), QDoubleSpinBox()
        self.region_box, self.draw_button = QComboBox(), QPushButton("Draw")
        self.region_box.setToolTip("Only the cells inside count. Any Shapes layer serves too.")
        self.draw_button.setToolTip("Drag a rectangle over the movie.")

        layout, region = QFormLayout(self), QHBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for field in (self.first, self.last, self.region_box):
            field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        region.addWidget(self.region_box, 1)
        region.addWidget(self.draw_button)
        layout.addRow(self.confirmed)
        layout.addRow(self.remove_drift)
        layout.addRow("From", self.first)
        layout.addRow("To", self.last)
        layout.addRow("Region", region)

        for box in (self.confirmed, self.remove_drift):
            box.toggled.connect(self.changed)
        for time in (self.first, self.last):
            time.setKeyboardTracking(False)
            time.valueChanged.connect(self.changed)
        self.region_box.activated.connect(self._choose_region)
        self.draw_button.clicked.connect(self._draw)
        events = session.viewer.layers.events
        for event in (events.inserted, events.removed, events.renamed):
            event.connect(self._list_regions)
        self._list_regions()

    def read(self) -> Scope:
        first, last = sorted(self._frames())
        return Scope(
            self.confirmed.isChecked(),
            self._polygons(),
            first if first > self._ends[0] else None,
            last if last < self._ends[1] else None,
            not self.remove_drift.isChecked(),
        )

    def fit(self, ends: tuple[int, int], units: Units) -> None:
        """Keep the chosen frames, whatever the unit. An open end stays open."""
        if (ends, units) == (self._ends, self._units):
            return
        first, last = self._frames()
        first = ends[0] if first <= self._ends[0] else first
        last = ends[1] if last >= self._ends[1] else last
        self._units, self._ends, hours = units, ends, units.has_interval
        for field, frame in ((self.first, first), (self.last, last)):
            field.blockSignals(True)
            field.setDecimals(max(2, 1 - int(np.floor(np.log10(units.frame)))) if hours else 0)
            field.setRange(ends[0] * units.frame, ends[1] * units.frame)
            field.setSingleStep(units.frame)
            field.setPrefix("" if hours else "frame ")
            field.setSuffix(" h" if hours else "")
            field.setValue(frame * units.frame)
            field.blockSignals(False)

    def reset(self) -> None:
        """Another movie has other frames and places."""
        self.first.setValue(self.first.minimum())
        self.last.setValue(self.last.maximum())
        self._follow(None)

    def _frames(self) -> tuple[int, int]:
        first, last = (round(end.value() / self._units.frame) for end in (self.first, self.last))
        return first, last

    def _polygons(self) -> tuple[Polygon, ...]:
        view, layer = self.session.current, self._region
        if view is None or layer is None:
            return ()
        movie = view.study.facts.movie
        return polygons_of(layer, view.source, origin_of(movie.options if movie else {})[1:])

    def _list_regions(self) -> None:
        self._layers = list(filter(is_region, self.session.viewer.layers))
        self.region_box.clear()
        self.region_box.addItems(["Whole field", *(layer.name for layer in self._layers)])
        self._follow(self._region if self._region in self._layers else None)

    def _choose_region(self, index: int) -> None:
        self._follow(self._layers[index - 1] if index else None)

    def _follow(self, layer: Region | None) -> None:
        self.region_box.setCurrentIndex(0 if layer is None else 1 + self._layers.index(layer))
        if layer is not self._region:
            if self._region is not None:
                self._region.events.data.disconnect(self._on_drawn)
            if layer is not None:
                layer.events.data.connect(self._on_drawn)
            self._region = layer
            self.changed.emit()

    def _on_drawn(self) -> None:
        self.changed.emit()

    def _draw(self) -> None:
        if view := self.session.current:
            self._follow(start_drawing(self.session.viewer, view.source))
