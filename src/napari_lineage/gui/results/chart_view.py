"""Draw a chart with pyqtgraph, and tell which cells a click means."""

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from napari.utils.theme import get_theme
from qtpy.QtCore import QSize, Qt, Signal

from napari_lineage.analysis.plots.chart import Bars, Chart, Line, Marks


class ChartView(pg.PlotWidget):
    picked = Signal(object)  # a function that gives rows of the lineage

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.chart: Chart | None = None
        self._ink = "white"
        self.setToolTip("Click a bar or a point to select its cells.")
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setMinimumSize(200, 190)
        self.getPlotItem().layout.setContentsMargins(0, 6, 8, 6)
        self._legend = self.addLegend(offset=(1, 1), colCount=2, labelTextSize="8pt")
        self._legend.layout.setContentsMargins(8, 0, 0, 0)
        self._legend.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.scene().sigMouseClicked.connect(self._on_click)

    def sizeHint(self) -> QSize:
        return QSize(260, 215)

    def wheelEvent(self, event: Any) -> None:
        event.ignore()  # so that the tab scrolls

    def draw(self, chart: Chart, theme: str, *, titled: bool = False) -> None:
        colours = get_theme(theme)
        self.chart, self._ink = chart, colours.text.as_hex()
        self.setBackground(colours.background.as_hex())
        self.clear()
        self.setTitle(chart.title if titled else None, color=self._ink)
        self._legend.setLabelTextColor(self._ink)
        for side, label in (("bottom", chart.x_label), ("left", chart.y_label)):
            axis = self.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setPen(self._ink)
            axis.setTextPen(self._ink)
            axis.setLabel(label, color=self._ink)
            axis.setStyle(showValues=not chart.empty, maxTickLevel=1)
        names = list(enumerate(chart.categories))
        self.getAxis("bottom").setTicks([names] if names else None)
        if chart.empty:
            return
        for marks in chart.marks:
            if not marks.empty:
                self.addItem(self._item(marks))
        for sample, _ in self._legend.items:  # a click on it would hide the marks
            sample.mouseClickEvent = lambda event: None
        self.autoRange(padding=0.04)
        if chart.y_scale == "zero":
            room = 1.22 if self._legend.items else 1
            self.setYRange(0, room * max(self.viewRange()[1][1], 1e-9), padding=0.02)

    def _item(self, marks: Marks) -> Any:
        colour, name = marks.paint(self._ink), marks.label or None
        x, y = marks.x.astype(float), marks.y.astype(float)
        if isinstance(marks, Bars):
            shape = {"x": x, "y0": marks.bottom, "y1": y, "width": marks.width}
            return pg.BarGraphItem(**shape, brush=colour, pen=pg.mkPen(None), name=name)
        if isinstance(marks, Line):
            style = Qt.PenStyle.DashLine if marks.dashed else Qt.PenStyle.SolidLine
            pen = pg.mkPen(colour, width=1 if marks.dashed else 2, style=style)
            smooth = len(x) < 2000  # Qt takes long to smooth a wide line of many parts
            return pg.PlotDataItem(x, y, pen=pen, connect="finite", antialias=smooth, name=name)
        size = 7 if len(x) < 20 else 4
        return pg.ScatterPlotItem(x, y, size=size, brush=colour, pen=None, name=name)

    def _on_click(self, event: Any) -> None:
        if self.chart is None or event.button() != Qt.MouseButton.LeftButton:
            return
        box = self.getViewBox()
        place = box.mapSceneToView(event.scenePos())
        if hit := self.chart.pick(place.x(), place.y(), *1 / np.abs(box.viewPixelSize())):
            marks, i = hit
            assert marks.cells
            self.picked.emit(partial(marks.cells, i))
