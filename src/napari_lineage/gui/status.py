"""Progress, Cancel and messages for one job at a time."""

from collections.abc import Callable

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QGridLayout, QProgressBar, QPushButton, QWidget

from napari_lineage.errors import LineageError
from napari_lineage.gui.buttons import plain_label
from napari_lineage.gui.jobs import Job, Reporter

BUSY = "Wait until the work is done, or cancel it."


class JobPanel(QWidget):
    busy_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.bar, self.cancel_button, self.label = (
            QProgressBar(),
            QPushButton("Cancel"),
            plain_label(),
        )
        self.cancel_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # or hiding it would pass it on
        self.bar.setTextVisible(False)
        self.bar.setRange(0, 1000)  # never animated, since each frame composes the whole window
        self.cancel_button.clicked.connect(lambda: self.cancel("Cancelled."))
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.bar, 0, 0)
        layout.addWidget(self.cancel_button, 0, 1)
        layout.addWidget(self.label, 1, 0, 1, 2)
        self._job: Job | None = None
        self._notes: list[str] = []
        self._outcome: Callable[[], str] = str
        self._then: Callable[[], None] | None = None
        self._show_controls()

    @property
    def busy(self) -> bool:
        return self._job is not None and self._job.running

    @property
    def failure(self) -> type[LineageError] | None:
        """The kind of error that ended the last job."""
        return self._job.failure if self._job else None

    def run(
        self,
        work: Callable[[Reporter], None],
        outcome: Callable[[], str],
        then: Callable[[], None] | None = None,
    ) -> None:
        """If the work succeeds, `outcome` gives the message and `then` is called."""
        if self.busy:
            raise LineageError(BUSY)
        job = self._job = Job(work)
        self._notes, self._outcome, self._then = [], outcome, then
        job.progressed.connect(self._show_progress)
        job.noted.connect(self._notes.append)
        job.failed.connect(self._fail)
        job.ended.connect(self._finish)
        self.destroyed.connect(job.abandon)
        self._show_progress("Starting", 0, -1)
        self._show_controls()
        job.start()

    def cancel(self, message: str) -> None:
        if self._job and self.busy:
            self._fail(message)
            self._job.cancel()

    def say(self, message: str) -> None:
        self.label.setText(message)

    def _show_progress(self, stage: str, share: float, seconds_left: float) -> None:
        self.bar.setValue(round(1000 * share))
        left = (
            f"{seconds_left / 60:.0f} min" if seconds_left > 90 else f"{seconds_left + 0.5:.0f} s"
        )
        self.say(
            "\n".join(
                [f"{stage}: about {left} left" if seconds_left >= 0 else f"{stage}…", *self._notes]
            )
        )

    def _fail(self, message: str) -> None:
        self._outcome, self._then = lambda: message, None

    def _finish(self) -> None:
        self.say("\n".join([self._outcome(), *self._notes]))
        self._show_controls()
        if self._then:
            self._then()

    def _show_controls(self) -> None:
        self.bar.setVisible(self.busy)
        self.cancel_button.setVisible(self.busy)
        self.busy_changed.emit()
