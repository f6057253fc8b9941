"""A window with all plots side by side, which follow the edits like the tab's."""

from typing import Any

from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QGridLayout, QLabel, QScrollArea, QWidget

from napari_lineage.gui.buttons import plain_label
from napari_lineage.gui.results.chart_view import ChartView
from napari_lineage.gui.results.live import LiveResults

_COLUMNS = 3


class Gallery(QScrollArea):
    def __init__(self, live: LiveResults, parent: QWidget) -> None:
        super().__init__(parent)
        self._live = live
        self.views: list[ChartView] = []
        self._captions: list[QLabel] = []
        self.setWindowFlag(Qt.WindowType.Tool)
        self.setWindowTitle("All plots")
        self.setWidgetResizable(True)
        self.resize(960, 680)
        sheet = QWidget()
        self._grid = QGridLayout(sheet)
        self.setWidget(sheet)
        self._drawn, self._timer = 0, QTimer(self)
        self._timer.timeout.connect(self._draw_next)
        live.changed.connect(self._draw)
        live.session.viewer.events.theme.connect(self._draw)

    @property
    def drawing(self) -> bool:
        return self._timer.isActive()

    def showEvent(self, event: Any) -> None:
        self._live.watch("gallery", True)
        self._draw()

    def hideEvent(self, event: Any) -> None:
        self._live.watch("gallery", False)

    def _draw(self) -> None:
        self._drawn = 0
        self._timer.start()

    def _draw_next(self) -> None:
        """One at a time, so that the window answers in between."""
        measured, i = self._live.measured, self._drawn
        charts = list(measured.charts.values()) if measured and self.isVisible() else []
        if i >= len(charts):
            self._timer.stop()
            for spare in range(len(charts), len(self.views)):
                self.views[spare].hide()
                self._captions[spare].hide()
            return
        if i == len(self.views):
            self._add_view()
        view, caption = self.views[i], self._captions[i]
        view.draw(charts[i], self._live.session.viewer.theme, titled=True)
        caption.setText(charts[i].caption)
        view.show()
        caption.show()
        self._drawn += 1

    def _add_view(self) -> None:
        view, caption, (row, column) = ChartView(), plain_label(), divmod(len(self.views), _COLUMNS)
        view.picked.connect(self._live.select)
        view.setFixedHeight(view.sizeHint().height())
        caption.setContentsMargins(12, 0, 0, 8)
        caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._grid.addWidget(view, 2 * row, column)
        self._grid.addWidget(caption, 2 * row + 1, column)
        self.views.append(view)
        self._captions.append(caption)
