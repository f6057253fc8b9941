"""The Results tab: the main measures and a plot, which follow every edit."""

from functools import cached_property, partial
from typing import Any

from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLabel,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from napari_lineage.analysis.measures import HEADLINES, MEASURES
from napari_lineage.analysis.plots.chart import FIGURE_KINDS
from napari_lineage.gui.buttons import Buttons, folded, plain_label, row
from napari_lineage.gui.forms import Form
from napari_lineage.gui.results.chart_view import ChartView
from napari_lineage.gui.results.exports import Exports
from napari_lineage.gui.results.gallery import Gallery
from napari_lineage.gui.results.limits import Limits
from napari_lineage.gui.results.live import LiveResults
from napari_lineage.gui.results.many import ManyMovies
from napari_lineage.gui.session import Session
from napari_lineage.gui.status import BUSY, JobPanel
from napari_lineage.gui.trace_tab import TraceTab
from napari_lineage.settings import Calibration

_UNTRACED = "Trace a movie first."
_SETTLING = 50  # ms
_PATIENCE = 1500  # ms for which old plots may stand without a word
_DRIFT = "Much shared movement was taken for the stage’s drift, and removed."


class ResultsTab(QWidget):
    def __init__(self, session: Session, trace_tab: TraceTab) -> None:
        super().__init__()
        self.session, self.status = session, JobPanel()
        self.live, self.limits = LiveResults(session, self), Limits(session)
        self.many, self.view = ManyMovies(self.live, trace_tab), ChartView()
        self.headlines = {key: QLabel() for key in HEADLINES}
        self.remark, self.caption = plain_label(), plain_label()
        self.plot_box, self.kind_box = QComboBox(), QComboBox()
        self._plot, self._waiting = "count", QTimer(self)
        self._waiting.setSingleShot(True)
        self._waiting.setInterval(_PATIENCE)
        self._make_buttons(Exports(self.live, self.status))
        self._lay_out()

        self.live.changed.connect(self._show)
        self.live.outdated.connect(self._waiting.start)
        self._waiting.timeout.connect(self._say_outdated)
        self.live.failed.connect(self.status.say)
        self.live.selected.connect(self.status.say)
        self.view.picked.connect(self.live.select)
        self.plot_box.activated.connect(lambda i: self.show_plot(self.plot_box.itemData(i)))
        self.limits.changed.connect(self._limit)
        self.calibration.edited.connect(self._calibrate)
        self.status.busy_changed.connect(self._enable_buttons)
        for status in (self.status, self.many.status):
            status.busy_changed.connect(partial(self._bring_into_view, status))
        self.live.moved.connect(self.limits.reset)
        session.viewer.events.theme.connect(self._draw)
        self._show()

    def _make_buttons(self, exports: Exports) -> None:
        self._buttons, kind = Buttons(self.status.say), self.kind_box.currentData
        add = partial(self._buttons.add, why_not=self._why_no_results)
        self.report_button = add(
            "Save report…",
            "One page with all plots, the trees and a methods paragraph.",
            exports.save_report,
            main=True,
        )
        self.gallery_button = add("All plots", "Side by side.", lambda: self.gallery.show())
        self.tables_button = add(
            "Save tables…", "A row for each cell, track, lineage or frame.", exports.save_tables
        )
        self.figure_button = add(
            "Save plot…", "This plot, as a figure.", lambda: exports.save_figure(self._plot, kind())
        )
        self.figures_button = add(
            "Save all plots…", "Each plot, as a figure.", lambda: exports.save_figures(kind())
        )
        self.video_button = self._buttons.add(
            "Save video…",
            "The movie with its tracks, as MP4. It is refocused if the Refocused layer is on.",
            exports.save_video,
            self._why_no_video,
        )

    def _lay_out(self) -> None:
        numbers, self.prompt, self._shown = QFormLayout(), QWidget(), QWidget()
        numbers.setVerticalSpacing(2)
        for key, value in self.headlines.items():
            value.setStyleSheet("font-weight: bold")
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            value.setToolTip(f"{MEASURES[key].label} {MEASURES[key].meaning}.")
            numbers.addRow(MEASURES[key].label, value)
        asking = QFormLayout(self.prompt)
        asking.setContentsMargins(0, 0, 0, 0)
        asking.addRow(plain_label("Give these to see µm and hours:"))
        self.calibration = Form(Calibration, asking, unset="Unknown")
        self.plot_box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.plot_box.setMaxVisibleItems(20)
        choosing = row(self.plot_box, self.gallery_button)
        choosing.setStretch(0, 5)
        choosing.setStretch(1, 2)
        self.view.setFixedHeight(self.view.sizeHint().height())
        shown = QVBoxLayout(self._shown)
        shown.setContentsMargins(0, 0, 0, 0)
        shown.addLayout(numbers)
        shown.addWidget(self.prompt)
        shown.addLayout(choosing)
        shown.addWidget(self.view)
        shown.addWidget(self.caption)

        for kind in FIGURE_KINDS:
            self.kind_box.addItem(kind.upper(), kind)
        more, many = QVBoxLayout(), QVBoxLayout()
        more.addWidget(self.limits)
        more.addLayout(row(self.tables_button, self.video_button))
        more.addLayout(row(self.figure_button, self.figures_button))
        more.addLayout(row(QLabel("Plots are saved as"), self.kind_box))
        many.addWidget(self.many)
        self.advanced, self.many_fold = folded(more), folded(many, "Many movies")
        layout = QVBoxLayout(self)
        for widget in (self.remark, self._shown, self.report_button, self.status):
            layout.addWidget(widget)
        layout.addWidget(self.advanced)
        layout.addWidget(self.many_fold)
        layout.addStretch()

    @cached_property
    def gallery(self) -> Gallery:
        return Gallery(self.live, self)

    def show_plot(self, name: str) -> None:
        self._plot = name
        self._draw()

    def showEvent(self, event: Any) -> None:
        self.live.watch("tab", True)
        self._show()

    def hideEvent(self, event: Any) -> None:
        self.live.watch("tab", False)

    def _show(self) -> None:
        study, measured = self.live.study, self.live.measured
        self._enable_buttons()
        self._shown.setVisible(bool(measured))
        remarks = [self._why_no_results() or "Measuring…"]
        if study and measured:
            s = measured.statistics
            limits = s.cells.scope.describe(s.units)
            for key, label in self.headlines.items():
                label.setText(s.text(key))
            self.calibration.write(study.calibration)
            self.prompt.setVisible(not all(vars(study.calibration).values()))
            self.limits.fit(measured.frames, s.units)
            remarks = [limits and f"Limited to {limits}.", _DRIFT * measured.drifts]
            if not s.growth.counts.any():
                remarks.append("No cells are within these limits.")
            self._draw()
        self.remark.setText(" ".join(filter(None, remarks)))
        self.remark.setVisible(any(remarks))

    def _say_outdated(self) -> None:
        if self.live.stale and self.live.measured:
            self.caption.setText("Measuring again…")

    def _draw(self) -> None:
        if not self.live.measured:
            return
        charts = self.live.measured.charts
        if [self.plot_box.itemData(i) for i in range(self.plot_box.count())] != list(charts):
            self.plot_box.clear()
            for name, chart in charts.items():
                self.plot_box.addItem(chart.title, name)
        self._plot = self._plot if self._plot in charts else next(iter(charts))
        self.plot_box.setCurrentIndex(self.plot_box.findData(self._plot))
        self.view.draw(charts[self._plot], self.session.viewer.theme)
        self.caption.setText(charts[self._plot].caption)

    def _limit(self) -> None:
        self.live.limit(self.limits.read())

    def _calibrate(self) -> None:
        if study := self.live.study:
            self._buttons.attempt(partial(study.set_calibration, self.calibration.read()))

    def _bring_into_view(self, status: JobPanel) -> None:
        """On a small screen, progress and messages would be beyond the tab's edge."""
        viewport = self.parentWidget()
        if isinstance(scroller := viewport and viewport.parentWidget(), QScrollArea):
            timer = QTimer(self)  # it waits for the new layout, and dies with the tab
            timer.timeout.connect(lambda: scroller.ensureWidgetVisible(status))
            timer.timeout.connect(timer.deleteLater)
            timer.start(_SETTLING)

    def _enable_buttons(self) -> None:
        self._buttons.refresh(BUSY * self.status.busy)

    def _why_no_results(self) -> str:
        return "" if self.live.study and self.live.study.forest else _UNTRACED

    def _why_no_video(self) -> str:
        view = self.session.current
        there = view and view.has_movie and view.source in self.session.viewer.layers
        return self._why_no_results() or ("" if there else "This needs the movie.")
