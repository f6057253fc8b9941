"""One training: its buttons, its plot, and what becomes of the detector."""

import threading
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from qtpy.QtWidgets import QFormLayout, QLineEdit, QVBoxLayout, QWidget

from napari_lineage.detection.library import new_model_path
from napari_lineage.errors import LineageError
from napari_lineage.gui.buttons import Buttons
from napari_lineage.gui.forms import Form
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.status import JobPanel
from napari_lineage.gui.trace_tab import TraceTab
from napari_lineage.gui.train.box_panel import is_traced, why_no_movie
from napari_lineage.gui.train.curves import Curves
from napari_lineage.gui.train.handover import Handover
from napari_lineage.gui.train.shelf import ask_where_to_save_model, choose_model
from napari_lineage.teaching.lesson import Lesson
from napari_lineage.teaching.outcome import Outcome
from napari_lineage.teaching.settings import TrainingSettings

Lessons = Callable[[], list[Lesson]]


class RunPanel(QWidget):
    """`gather` is called on Train, and gives what makes the lessons in the background.

    The rarer settings are added to the form `more`.
    """

    def __init__(
        self,
        trace_tab: TraceTab,
        buttons: Buttons,
        status: JobPanel,
        more: QFormLayout,
        gather: Callable[[], Lessons],
        why_not: Callable[[], str],
    ) -> None:
        super().__init__()
        self._trace_tab, self._status, self._gather = trace_tab, status, gather
        self._handover, self._stop = Handover(trace_tab, status), threading.Event()
        self._is_training, self._name = False, ""
        self._saved_as: str | None = None
        self.outcome: Outcome | None = None
        self.name = QLineEdit()
        self.name.setToolTip("Under which the new detector is listed in the Trace tab.")
        self.name.setPlaceholderText("The movie's")
        self.settings = Form(TrainingSettings, more)
        more.addRow("Name", self.name)
        self.train_button = buttons.add(
            "Train",
            "Teach the detector in the background. You can go on proofreading.",
            self._train,
            why_not,
            main=True,
        )
        self.stop_button = Buttons(status.say).add(
            "Stop", "End now, and keep the best detector so far.", self._stop_early, main=True
        )
        self.again_button = buttons.add(
            "Trace again",
            "With the new detector. Every correction is kept, and Undo takes it back.",
            self._trace_again,
            lambda: why_no_movie(trace_tab.session),
            main=True,
        )
        self._lay_out(more)

    def _lay_out(self, more: QFormLayout) -> None:
        layout, basics, duration = QVBoxLayout(self), QFormLayout(), more.takeRow(0)
        layout.setContentsMargins(0, 0, 0, 0)
        basics.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        basics.addRow(duration.labelItem.widget(), duration.fieldItem.widget())
        layout.addLayout(basics)
        for widget in (self.train_button, self.stop_button, self._status, self.again_button):
            layout.addWidget(widget)
        self.refresh()

    @cached_property
    def curves(self) -> Curves:
        """Made for the first training, so that the tab opens sooner."""
        curves, layout = Curves(self._trace_tab.session.viewer), self.layout()
        assert layout
        layout.addWidget(curves)
        return curves

    def refresh(self) -> None:
        self._is_training &= self._status.busy
        self.train_button.setVisible(not self._is_training)
        self.stop_button.setVisible(self._is_training)
        self.again_button.setVisible(self.outcome is not None)
        view = self._trace_tab.session.current
        if self.outcome and not (self.outcome.improved or self._saved_as):
            self.again_button.setText("Trace with the new one anyway")
        else:
            self.again_button.setText("Trace again" if view and is_traced(view) else "Trace")

    def _train(self) -> None:
        lessons, settings = self._gather(), self.settings.read()
        self.outcome, self._saved_as, self._stop = None, None, threading.Event()
        self._is_training, self._name = True, self.name.text().strip()
        self.curves.restart(60 * settings.minutes)
        self._status.run(partial(self._work, lessons, settings, self._stop), self._verdict)

    def _stop_early(self) -> None:
        if self.curves.epochs:
            self._stop.set()
        else:
            self._status.cancel("Stopped before anything was learned.")

    def _work(
        self, make: Lessons, settings: TrainingSettings, stop: threading.Event, reporter: Reporter
    ) -> None:
        from napari_lineage.teaching.api import train

        lessons, watch = make(), partial(reporter.deliver, self.curves.add)
        outcome = train(*lessons, **vars(settings), monitor=reporter, watch=watch, stop=stop)
        reporter.deliver(self._take, outcome, self._name or Path(lessons[0].movie.name).stem)

    def _take(self, outcome: Outcome, name: str) -> None:
        """If saving fails, the job ends with that message and the outcome stays."""
        self.outcome, self._name = outcome, name
        if outcome.improved:
            try:
                self._save_and_choose()
            except LineageError as error:
                raise LineageError(f"{error} The button below asks for another place.") from error

    def _save_and_choose(self, path: Path | None = None) -> None:
        assert self.outcome
        self.outcome.trained.save(place := path or new_model_path(self._name))
        self._saved_as = str(path) if path else place.stem
        choose_model(self._trace_tab, self._saved_as)

    def _verdict(self) -> str:
        assert self.outcome
        if self.outcome.improved:
            return f"{self.outcome.summary()} Saved as “{self._saved_as}”, and chosen."
        if self.outcome.is_close:
            return f"{self.outcome.summary()} That may be chance, so the new one is worth a try."
        return f"{self.outcome.summary()} Another complete box would help."

    def _trace_again(self) -> None:
        if not self._saved_as:
            try:
                self._save_and_choose()
            except LineageError:
                if not (path := ask_where_to_save_model(self, self._name)):
                    raise
                self._save_and_choose(path)
        self._handover.trace_with(self._saved_as)
        self.refresh()
