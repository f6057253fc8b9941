"""Work whose result napari needs at once, as from a reader or writer, without a frozen window."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from napari.utils.notifications import show_info
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QApplication, QProgressDialog

from napari_lineage.errors import LineageError
from napari_lineage.gui.buttons import plain_label
from napari_lineage.gui.jobs import Job, Reporter
from napari_lineage.monitor import Monitor

Result = TypeVar("Result")
_UNNOTICED = 0.08  # seconds; work that is done by then needs no dialog
_STEPS, _LOOK_EVERY = 1000, 20  # of the bar; ms


def waited_for(title: str, work: Callable[[Monitor], Result]) -> Result:
    """Runs in the background, behind a dialog with Cancel. Without a window, it simply runs."""
    if QApplication.instance() is None or threading.current_thread() is not threading.main_thread():
        return work(Monitor())
    outcome: Future[Result] = Future()

    def run(reporter: Reporter) -> None:
        try:
            outcome.set_result(work(reporter))
        except Exception as error:
            outcome.set_exception(error)

    job = Job(run)
    job.noted.connect(show_info)
    job.start()
    if not wait([outcome], _UNNOTICED).done:
        _show_progress(title, job, outcome)
    if not outcome.done():
        job.abandon()
        raise LineageError(f"{title} was cancelled.")
    return outcome.result()


def _show_progress(title: str, job: Job, outcome: Future[Result]) -> None:
    """Until the work is done or cancelled."""
    dialog = QProgressDialog("", "Cancel", 0, _STEPS, QApplication.activeWindow())
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Lineage")
    dialog.setLabel(plain_label(f"{title}…"))
    dialog.setMinimumWidth(320)
    shares, timer = [0.0], QTimer(dialog)

    def look() -> None:
        if outcome.done():
            dialog.accept()
        else:
            dialog.setValue(min(round(_STEPS * shares[-1]), _STEPS - 1))  # a full bar closes it

    job.progressed.connect(lambda _stage, share, _left: shares.append(share))
    timer.timeout.connect(look)
    timer.start(_LOOK_EVERY)
    dialog.exec()
