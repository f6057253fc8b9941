"""The buttons for boxes, with the hint on what to do next."""

import weakref
from collections.abc import Callable
from functools import partial

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QVBoxLayout, QWidget

from napari_lineage.gui.buttons import Buttons, plain_label, row
from napari_lineage.gui.jobs import Errand, Reporter
from napari_lineage.gui.keeping import add_layers
from napari_lineage.gui.session import Follower, Session, Wires
from napari_lineage.gui.trace_tab import TraceTab
from napari_lineage.gui.train.boxes import Boxes
from napari_lineage.gui.train.layers import LearnedLayer
from napari_lineage.gui.view import StudyView

_KEPT: "weakref.WeakKeyDictionary[StudyView, tuple[Boxes, LearnedLayer]]" = (
    weakref.WeakKeyDictionary()
)


def marks_of(view: StudyView) -> tuple[Boxes, LearnedLayer]:
    """They outlive the dock, as their layers do."""
    if view not in _KEPT:
        _KEPT[view] = Boxes(weakref.proxy(view)), LearnedLayer(weakref.proxy(view))
    return _KEPT[view]


def drop_marks(view: StudyView) -> None:
    """Their layers would stay behind when the movie is removed."""
    boxes, learned = marks_of(view)
    del _KEPT[view]
    boxes.release_mouse()
    for overlay in (boxes.layer, learned):
        if overlay.present:
            view.viewer.layers.remove(overlay.layer)


class BoxPanel(QWidget):
    changed = Signal()

    def __init__(self, session: Session, trace_tab: TraceTab) -> None:
        super().__init__()
        self._session, self._trace_tab, self.hint = session, trace_tab, plain_label()
        self._errand, self._buttons = Errand(self._say, self), Buttons(self._say)
        self._awaits_forest = False
        self._make_buttons()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(row(self.draw_button, self.suggest_button))
        layout.addLayout(row(self.complete_button, self.remove_button))
        layout.addWidget(self.hint)
        self._follower = Follower(self, session, self._wires, self.leave)
        self._say("")

    @property
    def view(self) -> StudyView:
        assert self._session.current
        return self._session.current

    @property
    def boxes(self) -> Boxes:
        return marks_of(self.view)[0]

    @property
    def busy(self) -> bool:
        return self._errand.running or self._awaits_forest

    def refresh(self) -> None:
        self._awaits_forest &= self._trace_tab.status.busy
        self._buttons.refresh(
            why_no_movie(self._session)
            or "Wait until the Trace tab's work is done." * self._trace_tab.status.busy
        )

    def leave(self) -> None:
        self._errand.stop()
        self._awaits_forest = False
        self._say("")

    def _make_buttons(self) -> None:
        add = self._buttons.add

        def on_boxes(method: Callable[[Boxes], None]) -> Callable[[], None]:
            return lambda: method(self.boxes)

        self.draw_button = add(
            "Draw a box", "Drag a box, and click every cell in it.", self._draw, self._why_no_other
        )
        self.suggest_button = add(
            "Suggest a box",
            "Go to the region that is most worth checking next.",
            lambda: self._errand.start(self.boxes.suggest),
            lambda: self._why_no_other() if is_traced(self.view) else "Trace the movie first.",
        )
        self.complete_button = add(
            "Box is complete",
            "Every cell in the yellow box is marked, and nothing else is.",
            on_boxes(Boxes.complete_box),
            lambda: "Draw a box first." if self.boxes.open is None else "",
        )
        self.remove_button = add(
            "Remove box",
            "The yellow one, or else this frame's green ones. Their cells stay.",
            on_boxes(Boxes.remove),
            lambda: "" if self.boxes.can_remove else "This frame has no box.",
        )
        self.frame_button = add(
            "Frame is complete",
            "Every cell in this frame is marked, and nothing else is.",
            on_boxes(Boxes.complete_frame),
            lambda: "" if self.view.study.forest else "Trace the movie, or draw a box.",
        )

    def _wires(self, view: StudyView) -> Wires:
        boxes = marks_of(view)[0]
        return [
            (boxes.said, self._say),
            (boxes.changed, self._pass_on),
            (view.study.lineage_changed, self._draw_if_ready),
        ]

    def _pass_on(self) -> None:
        self.changed.emit()

    def _say(self, text: str) -> None:
        self.hint.setText(text)
        self.hint.setVisible(bool(text))

    def _why_no_other(self) -> str:
        return "Complete or remove the yellow box first." * self.boxes.is_being_filled

    def _draw(self) -> None:
        self._errand.start(partial(self._get_ready, self.view))

    def _get_ready(self, view: StudyView, reporter: Reporter) -> None:
        """One layer at a time, so that neither this nor the first click holds up the window."""
        boxes, learned = marks_of(view)
        add_layers(view.results.add_missing_layer, reporter)
        for step in (boxes.layer.ensure, learned.ensure, view.take_keys, self._start_project):
            reporter.deliver(step)
        reporter.deliver(self._draw_if_ready)

    def _start_project(self) -> None:
        """An earlier one is opened by the Trace tab, which takes a while."""
        self._trace_tab.start_empty()
        self._awaits_forest = True

    def _draw_if_ready(self) -> None:
        if self._awaits_forest and self.view.study.forest:
            self._awaits_forest = False
            self._buttons.attempt(self.boxes.draw)


def why_no_movie(session: Session) -> str:
    view = session.current
    return "" if view and view.has_movie and not view.holds_labels else "Open a movie first."


def is_traced(view: StudyView) -> bool:
    """And not only clicked."""
    basis = view.study.forest.basis if view.study.forest else None
    return bool(basis and (basis.fit or basis.cues or basis.calibrated))
