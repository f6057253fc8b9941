"""The current study's statistics, measured again in the background after each change."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from qtpy.QtCore import QObject, QTimer, Signal

from napari_lineage.analysis.measures import Statistics
from napari_lineage.analysis.plots import charts_of
from napari_lineage.analysis.plots.chart import Chart
from napari_lineage.analysis.scope import Scope
from napari_lineage.gui.jobs import Errand, Reporter
from napari_lineage.gui.session import Follower, Session, Wires
from napari_lineage.gui.study import Study
from napari_lineage.gui.view import StudyView
from napari_lineage.lineage.forest import Forest
from napari_lineage.reporting.subject import Subject

_PAUSE = 150  # ms after the last change; a quick series of edits is measured once
_MOST_SELECTED = 100_000  # more would hold up the layers and the tree


class Measured(NamedTuple):
    """`rows` gives the forest's row for each of the lineage's."""

    forest: Forest
    rows: np.ndarray
    statistics: Statistics
    charts: dict[str, Chart]
    frames: tuple[int, int]  # the first and the last, whatever the limits
    drifts: bool


class LiveResults(QObject):
    changed = Signal()
    outdated = Signal()
    moved = Signal()  # to another movie
    failed = Signal(str)
    selected = Signal(str)  # a message

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session, self.scope = session, Scope()
        self.measured: Measured | None = None
        self.stale = True
        self._watchers: set[str] = set()
        self._measuring, self._finding = (Errand(self.failed.emit, self) for _ in range(2))
        self._one_at_a_time = threading.Lock()  # or quick edits would pile up copies of the forest
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._measure)
        self._follower = Follower(self, session, self._wires, self._follow_session)

    @property
    def study(self) -> Study | None:
        return self.session.current.study if self.session.current else None

    def watch(self, watcher: str, watching: bool) -> None:
        """Nothing is measured while no plot is on display."""
        (self._watchers.add if watching else self._watchers.discard)(watcher)
        if self.stale and not (self._watchers and self._measuring.running):
            self._restart(0)

    def limit(self, scope: Scope) -> None:
        if scope != self.scope:
            self.scope = scope
            self._expire()

    def select(self, find: Callable[[], np.ndarray]) -> None:
        """`find` gives rows of the plots on display, which may be an edit behind."""
        view, measured = self.session.current, self.measured
        if not (view and measured):
            return
        forest, frame = measured.forest, view.frame

        def work(reporter: Reporter) -> None:
            rows = measured.rows[find()]
            nearest = rows[np.argsort(np.abs(forest.t[rows] - frame), kind="stable")]
            reporter.deliver(self._select, forest, nearest[:_MOST_SELECTED], len(rows))

        self._finding.start(work)

    def _select(self, forest: Forest, rows: np.ndarray, found: int) -> None:
        view = self.session.current
        if not view or forest is not view.study.forest:
            return
        rows = rows[forest.alive[rows]]
        if len(rows) and forest.t[rows[0]] != view.frame:
            view.go_to(int(rows[0]))
        view.study.select(rows)
        rest = f", the nearest in time of {found:,}" * (found > _MOST_SELECTED)
        self.selected.emit(f"Cells selected: {len(rows):,}{rest}.")

    def _wires(self, view: StudyView) -> Wires:
        signals = view.study.lineage_changed, view.study.calibration_changed
        return [(signal, self._expire) for signal in signals]

    def _follow_session(self) -> None:
        self.measured = None
        self.moved.emit()
        self._expire()
        self.changed.emit()

    def _expire(self) -> None:
        self.stale = True
        self._restart(_PAUSE)
        self.outdated.emit()

    def _restart(self, delay: int) -> None:
        self._measuring.stop()
        if self._watchers:
            self._timer.start(delay)
        else:
            self._timer.stop()

    def _measure(self) -> None:
        if not (self.study and self.study.forest):
            self._show(None)
            return
        forest, facts, scope = self.study.forest, self.study.facts, self.scope

        def work(reporter: Reporter) -> None:
            with self._one_at_a_time:
                reporter.check()
                snapshot = forest.copy()
                reporter.check()
                subject, rows = Subject.of(snapshot, facts), np.flatnonzero(snapshot.alive)
                del snapshot
                s = subject.measure(scope, reporter)
                charts, first = charts_of(s, monitor=reporter), subject.origin[0]
                frames = first, first + int(subject.lineage.t.max(initial=0))
                reporter.deliver(
                    self._show, Measured(forest, rows, s, charts, frames, s.motion.drifts)
                )

        self._measuring.start(work)

    def _show(self, measured: Measured | None) -> None:
        self.measured, self.stale = measured, False
        self.changed.emit()
