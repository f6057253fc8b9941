"""Have the Trace tab trace, and show its progress where the user is."""

from typing import Any

from qtpy.QtCore import QObject, QTimer

from napari_lineage.gui.status import JobPanel
from napari_lineage.gui.trace_tab import TraceTab

_EVERY = 250  # ms


class Handover(QObject):
    def __init__(self, trace_tab: TraceTab, status: JobPanel) -> None:
        super().__init__(status)
        self._trace_tab, self._status, self._timer = trace_tab, status, QTimer(self)
        self._timer.timeout.connect(self._repeat)
        trace_tab.status.busy_changed.connect(self._repeat)

    def trace_with(self, model: str | None, **changes: Any) -> None:
        self._trace_tab.trace_with(model, **changes)
        self._timer.start(_EVERY)
        self._repeat()

    def _repeat(self) -> None:
        if self._timer.isActive() and not self._status.busy:
            self._status.say(self._trace_tab.status.label.text())
        if not self._trace_tab.status.busy:
            self._timer.stop()
