"""The trees with their controls, under the film strip of the question on display."""

from collections.abc import Iterable
from math import ceil
from pathlib import Path

import napari
from napari.utils.notifications import show_info, show_warning
from qtpy.QtCore import QSize, Qt
from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QScrollBar,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)
from superqt.utils import signals_blocked

from napari_lineage.errors import LineageError
from napari_lineage.gui.buttons import Buttons, row
from napari_lineage.gui.jobs import Errand, Reporter
from napari_lineage.gui.proofread.keys import bind_to_widget
from napari_lineage.gui.proofread.strip import FilmStrip
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.tree.arrangement import FILTERS, ORDERS
from napari_lineage.gui.tree.branches import COLOURINGS
from napari_lineage.gui.tree.plot import TreePlot


class TreeDock(QWidget):
    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__()
        self.session = session = Session.of(napari_viewer)
        self.plot, self.strip = TreePlot(session), FilmStrip(session)
        self.plot.setToolTip(
            "Click a branch to go to its cell. Drag to move, scroll to zoom, and scroll with Ctrl "
            "to zoom in time."
        )
        self.plot.setMinimumHeight(90)
        self.colouring, self.order, self.filter = map(_choice, (COLOURINGS, ORDERS, FILTERS))
        for i, legend in enumerate(COLOURINGS.values()):
            self.colouring.setItemData(i, legend, Qt.ItemDataRole.ToolTipRole)
        self.search, self.follow = QLineEdit(), QCheckBox("Follow")
        self.search.setPlaceholderText("Name or tag")
        self.follow.setToolTip("Keep the selected cell in the middle of the image as time passes.")
        self._buttons = Buttons(show_warning)
        save = self._buttons.add("Save…", "Save what is in view as SVG or PNG.", self._ask_to_save)
        save.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self._controls = QWidget()
        controls = row(self.colouring, self.order, self.filter, self.search, self.follow, save)
        self._controls.setLayout(controls)
        layout = QVBoxLayout(self)
        for each in (layout, controls):
            each.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.strip)
        layout.addWidget(self._controls)
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        layout.addLayout(row(self.plot, self.scroll_bar), 1)
        self.scroll_bar.valueChanged.connect(self._scroll)
        self.plot.redrawn.connect(self._place_scroll_bar)
        self._place_scroll_bar()

        self.colouring.currentTextChanged.connect(self.plot.colour)
        for signal in (self.order.activated, self.filter.activated, self.search.textChanged):
            signal.connect(self._arrange)
        self.follow.toggled.connect(self._follow)
        self._follower = Follower(self, session, lambda _: [], self._follow)
        self.strip.toggled.connect(self._controls.setHidden)
        bind_to_widget(self, lambda: session.current)

    def sizeHint(self) -> QSize:
        return QSize(600, 230)

    def save(self, path: Path) -> None:
        save_picture = self.plot.picture_saver()

        def work(reporter: Reporter) -> None:
            save_picture(path)
            reporter.deliver(show_info, f"Saved {path}")

        Errand(show_warning).start(work)

    def _place_scroll_bar(self) -> None:
        (top, bottom), trees, bar = self.plot.viewRange()[1], self.plot.trees, self.scroll_bar
        with signals_blocked(bar):
            bar.setRange(-1, ceil(trees.line.max() + 1 - (bottom - top)) if trees else -1)
            bar.setPageStep(round(bottom - top))
            bar.setValue(round(top))
        bar.setVisible(bool(trees))

    def _scroll(self, line: int) -> None:
        top, bottom = self.plot.viewRange()[1]
        self.plot.setYRange(line, line + bottom - top, padding=0)

    def _arrange(self) -> None:
        self.plot.arrange(self.order.currentText(), self.filter.currentText(), self.search.text())

    def _follow(self) -> None:
        if view := self.session.current:
            view.tools.following = self.follow.isChecked()
            view.tools.follow_time()

    def _ask_to_save(self) -> None:
        if not self.plot.trees:
            raise LineageError("Trace a movie first.")
        dialog = QFileDialog(self, "Save the tree", filter="SVG (*.svg);;PNG (*.png)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("svg")
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(chosen[:3].lower()))
        if dialog.exec():
            self.save(Path(dialog.selectedFiles()[0]))


def _choice(texts: Iterable[str]) -> QComboBox:
    box = QComboBox()
    box.addItems(list(texts))
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return box
