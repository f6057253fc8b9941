"""The Train tab: show what was corrected, and press one button."""

from dataclasses import replace
from functools import partial
from typing import Any

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QCheckBox, QFormLayout, QVBoxLayout, QWidget

from napari_lineage.exchange import calibrated
from napari_lineage.gui.buttons import Buttons, folded, plain_label
from napari_lineage.gui.jobs import Errand, Reporter
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.status import JobPanel
from napari_lineage.gui.trace_tab import TraceTab
from napari_lineage.gui.train.box_panel import (
    BoxPanel,
    drop_marks,
    is_traced,
    marks_of,
    why_no_movie,
)
from napari_lineage.gui.train.nuclei import NucleiPanel
from napari_lineage.gui.train.run_panel import Lessons, RunPanel
from napari_lineage.gui.train.shelf import Shelf
from napari_lineage.gui.turns import in_turn
from napari_lineage.teaching.corrections import lesson_of_forest
from napari_lineage.teaching.lesson import Lesson

_UNTRACED = (
    "To teach a detector your cells, draw a box and click the cells in it. Two other ways are "
    "folded below."
)
_UNCORRECTED = "Correct some cells first: press Suggest a box, or proofread."
_BUSY = "Wait until the work is done, or stop it."
_SETTLING = 50  # ms after an edit


class TrainTab(QWidget):
    """The lesson on display is made in the background, and Train makes it afresh."""

    def __init__(self, session: Session, trace_tab: TraceTab) -> None:
        super().__init__()
        self.session, self._trace_tab = session, trace_tab
        self._lessons: list[Lesson] = []
        self._summary, self._views = "", set(session.views)
        self.status, self.summary = JobPanel(), plain_label()
        self.show_box = QCheckBox("Show what will be learned")
        self.show_box.setChecked(True)
        self.show_box.setToolTip(
            "Green: a cell. Red: no cell. Blue: a confident track, which counts for less. In a "
            "green box all else is background; elsewhere it is left out."
        )
        # First, so that no panel's news finds the lessons of the movie before.
        self._follower = Follower(
            self,
            session,
            lambda view: [(view.study.lineage_changed, self._take_stock_soon)],
            self._change_movie,
        )
        self._buttons, more = Buttons(self.status.say), QFormLayout()
        shared = trace_tab, self._buttons, self.status
        self.box_panel, self.nuclei = BoxPanel(session, trace_tab), NucleiPanel(session)
        self.run = RunPanel(*shared, more, self._all_lessons, self._why_not_train)
        self.shelf = Shelf(*shared, self._closed_lessons, self._why_no_lesson)
        self._lay_out(more)

        self._stocktaking, self._soon = Errand(self.status.say, self), QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self._take_stock)
        for signal in (self.box_panel.changed, self.nuclei.changed):
            signal.connect(self._follow_change)
        for panel in (self.status, trace_tab.status):
            panel.busy_changed.connect(self._refresh)
        for signal in (self.shelf.changed, self.show_box.toggled):
            signal.connect(self._refresh)
        session.viewer.dims.events.point.connect(self._refresh)

    def _lay_out(self, more: QFormLayout) -> None:
        more.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for rare in (self.show_box, self.box_panel.frame_button, self.shelf):
            more.addRow(rare)
        nuclei, layout = QVBoxLayout(), QVBoxLayout(self)
        nuclei.addWidget(self.nuclei)
        self.advanced, self.nuclei_fold = folded(more), folded(nuclei, "Learn from fluorescence")
        # Room for its longest text, so that the buttons stay under the mouse.
        self.summary.setMinimumHeight(3 * self.fontMetrics().lineSpacing() + 8)
        for widget in (self.summary, self.box_panel, self.run, self.advanced, self.nuclei_fold):
            layout.addWidget(widget)
        layout.addStretch()

    @property
    def busy(self) -> bool:
        """With any work, also that of bringing the display up to date."""
        waiting = self._soon.isActive() or self._stocktaking.running or self.box_panel.busy
        return waiting or self.status.busy or self.nuclei.status.busy

    def showEvent(self, event: Any) -> None:
        if not why_no_movie(self.session):
            self.box_panel.boxes.take_mouse()
        self._follow_change()

    def hideEvent(self, event: Any) -> None:
        self.box_panel.leave()
        self._hide_layers()

    def _own_lessons(self) -> Lessons:
        """What makes the current movie's lessons, from any thread."""
        view, from_nuclei = self.session.current, self.nuclei.lesson
        if not view or why_no_movie(self.session):
            return list
        forest, facts = view.study.forest, view.study.facts
        movie = calibrated(view.movie, view.study.calibration)

        def make() -> list[Lesson]:
            corrected = forest and lesson_of_forest(forest.copy(), movie, facts)
            return [each for each in (corrected, from_nuclei) if each and each.teaches]

        return make

    def _closed_lessons(self) -> Lessons:
        """Whoever draws a box, clicks its cells and presses Train means the box to count."""
        if not why_no_movie(self.session) and self.box_panel.boxes.is_being_filled:
            self.box_panel.boxes.complete_box()
        self.box_panel.leave()
        return self._own_lessons()

    def _all_lessons(self) -> Lessons:
        detection, own = self._trace_tab.detection.read(), self._closed_lessons()
        added = [
            replace(each, settings=replace(each.settings, model=detection.model))
            for each in self.shelf.lessons
        ]
        return lambda: [*(replace(each, settings=detection) for each in own()), *added]

    def _why_no_lesson(self) -> str:
        view = self.session.current
        if self._lessons:
            return ""
        return why_no_movie(self.session) or (
            _UNCORRECTED if view and is_traced(view) else _UNTRACED
        )

    def _why_not_train(self) -> str:
        return "" if self.shelf.lessons else self._why_no_lesson()

    def _change_movie(self) -> None:
        self._stocktaking.stop()
        self._lessons, self._summary = [], ""
        self._hide_layers()
        for view in self._views.difference(self.session.views):
            in_turn(partial(drop_marks, view))
        self._views = set(self.session.views)
        self._follow_change()

    def _follow_change(self) -> None:
        self._refresh()
        self._take_stock_soon()

    def _take_stock_soon(self) -> None:
        if self.isVisible():
            self._soon.start(_SETTLING)

    def _take_stock(self) -> None:
        def work(make: Lessons, reporter: Reporter) -> None:
            if lessons := make():  # napari is slow to add a layer, so each gets a turn
                reporter.deliver(lambda: self.box_panel.boxes.layer.ensure())
                reporter.deliver(lambda: marks_of(self.box_panel.view)[1].ensure())
            reporter.deliver(self._show_stock, lessons, [each.summary() for each in lessons])

        if self._stocktaking.running:  # each holds a copy of the forest
            self._take_stock_soon()
        else:
            self._buttons.attempt(
                lambda: self._stocktaking.start(partial(work, self._own_lessons()))
            )

    def _show_stock(self, lessons: list[Lesson], summaries: list[str]) -> None:
        self._lessons, self._summary = lessons, "\n".join(summaries)
        self._refresh()

    def _refresh(self) -> None:
        self.run.refresh()
        if not self.isVisible():
            return
        self.summary.setText(self._why_no_lesson() or self._summary)
        self.box_panel.refresh()
        self._buttons.refresh(_BUSY * self.status.busy)
        if (view := self.session.current) and not why_no_movie(self.session):
            boxes, learned = marks_of(view)
            boxes.show()
            # Rings on all the tracks would hide the cells of a box that is being checked.
            lessons = self._lessons if self.show_box.isChecked() else []
            learned.show(lessons, tracks=boxes.open is None)

    def _hide_layers(self) -> None:
        for boxes, learned in map(marks_of, self.session.views):
            boxes.release_mouse()
            learned.hide()
            if boxes.open is None:
                boxes.layer.hide()
