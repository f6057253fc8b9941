"""The Lineage dock."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import napari
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QFrame, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from napari_lineage.gui.buttons import folded
from napari_lineage.gui.jobs import import_in_background
from napari_lineage.gui.session import Session
from napari_lineage.gui.spotlight import fit_to_canvas, is_seen_whole
from napari_lineage.gui.trace_tab import TraceTab

if TYPE_CHECKING:
    from napari_lineage.gui.proofread.tab import ProofreadTab
    from napari_lineage.gui.train import TrainTab

Tab = TypeVar("Tab", bound=QWidget)
_TREE = "Lineage tree"
_SETTLING = 50  # ms, in which Qt lays the window out anew
# The first four are what napari itself imports when it first makes or draws a kind of layer.
_NEEDED_SOON = (
    "scipy.ndimage",
    "pandas",
    "scipy.spatial",
    "matplotlib",
    "napari_lineage.gui.tree",
    "napari_lineage.gui.proofread.tab",
    "napari_lineage.gui.train",
    "napari_lineage.gui.outlines.panel",
    "napari_lineage.gui.results",
    "napari_lineage.gui.exchange.panel",
)


class LineageDock(QTabWidget):
    """The later tabs are made when they are first opened, so that the dock opens at once."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__()
        self.session = Session.of(napari_viewer)
        self.trace_tab = TraceTab(self.session)
        self.trace_tab.traced.connect(self.show_tree)
        self.trace_tab.teaching_wanted.connect(lambda: self.show_tab("Train"))
        self._refitting = QTimer(self)
        self._refitting.setSingleShot(True)
        self._refitting.setInterval(_SETTLING)
        self._refitting.timeout.connect(self._refit)
        self._pages: dict[str, Callable[[], QWidget]] = {
            "Trace": lambda: self.trace_tab,
            "Proofread": lambda: self.proofread_tab,
            "Train": lambda: self.train_tab,
            "Results": self._results_page,
        }
        for name in self._pages:
            scroller = QScrollArea()
            scroller.setWidgetResizable(True)
            scroller.setFrameShape(QFrame.Shape.NoFrame)
            scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.addTab(scroller, name)
        self.currentChanged.connect(self._fill)
        self._fill(0)
        self.setMinimumWidth(310)
        import_in_background(_NEEDED_SOON)

    @cached_property
    def proofread_tab(self) -> "ProofreadTab":
        from napari_lineage.gui.proofread.tab import ProofreadTab

        return ProofreadTab(self.session, self.trace_tab)

    @cached_property
    def train_tab(self) -> "TrainTab":
        from napari_lineage.gui.outlines.panel import OutlinesPanel
        from napari_lineage.gui.train import TrainTab

        tab, layout = TrainTab(self.session, self.trace_tab), QVBoxLayout()
        layout.addWidget(OutlinesPanel(self.session, self.trace_tab))
        return _with_last(tab, folded(layout, "Outline cells by painting"))

    def _results_page(self) -> QWidget:
        from napari_lineage.gui.exchange.panel import ExchangePanel
        from napari_lineage.gui.results import ResultsTab

        tab = ResultsTab(self.session, self.trace_tab)
        return _with_last(tab, ExchangePanel(self.session, self.trace_tab))

    def show_tab(self, name: str) -> None:
        self.setCurrentIndex(list(self._pages).index(name))

    def _fill(self, index: int) -> None:
        scroller, name = self.widget(index), self.tabText(index)
        if isinstance(scroller, QScrollArea) and scroller.widget() is None:
            scroller.setWidget(self._pages[name]())
        if name == "Proofread" and self.session.current and self.session.current.study.forest:
            self.show_tree()  # the film strip is there

    def show_tree(self) -> None:
        from napari_lineage.gui.tree import TreeDock

        window = self.session.viewer.window
        tree = next((w for w in window.dock_widgets.values() if isinstance(w, TreeDock)), None)
        if tree is None:
            was_whole = self.session.current and is_seen_whole(self.session.current)
            main = window.add_dock_widget(
                TreeDock(self.session.viewer), name=_TREE, area="bottom"
            ).window()
            # Under the canvas only, so that the layer list keeps its height on a small screen.
            main.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
            main.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
            if was_whole:
                self._refitting.start()
        elif dock := tree.parentWidget():
            dock.show()

    def _refit(self) -> None:
        """The tree takes its room from the canvas, which would cut off the movie's edges."""
        if view := self.session.current:
            fit_to_canvas(view)


def _with_last(tab: Tab, widget: QWidget) -> Tab:
    """Above the stretch in which each tab ends."""
    layout = tab.layout()
    assert isinstance(layout, QVBoxLayout)
    layout.insertWidget(layout.count() - 1, widget)
    return tab
