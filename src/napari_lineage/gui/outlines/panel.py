"""Paint a few cells and learn their outlines; click one dividing cell and judge the others."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QFileDialog, QFormLayout, QScrollArea, QVBoxLayout, QWidget

from napari_lineage.gui.buttons import Buttons, folded, plain_label, row
from napari_lineage.gui.forms import Form
from napari_lineage.gui.jobs import Errand, Reporter
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.sources import first_frame
from napari_lineage.gui.status import BUSY, JobPanel
from napari_lineage.gui.trace_tab import TraceTab
from napari_lineage.gui.train.box_panel import why_no_movie
from napari_lineage.gui.train.handover import Handover
from napari_lineage.segmentation.settings import DictionarySettings, MitosisSettings

if TYPE_CHECKING:
    from napari_lineage.gui.outlines.gallery import Gallery
    from napari_lineage.gui.outlines.work import Work

_PAINT_CELLS = (
    "Fill 5 to 10 whole cells, or draw round them. Begin a stroke on a cell to add to it."
)
_PAINT_BACKGROUND = "Paint between the cells, and over halos and dirt."
_SETTLING = 100  # ms, in which Qt lays the tab out anew
_CLICK = "Click the middle of a cell that has rounded up to divide."


class OutlinesPanel(QWidget):
    """What it needs is imported and read in the background, when it is first on display."""

    def __init__(self, session: Session, trace_tab: TraceTab) -> None:
        super().__init__()
        self.session, self.trace_tab, self.status = session, trace_tab, JobPanel()
        self.gallery: Gallery | None = None
        self._handover, self._taking_tool = (
            Handover(trace_tab, self.status),
            Errand(self.status.say, self),
        )
        self._scrolling = QTimer(self)
        self._scrolling.setSingleShot(True)
        self._scrolling.setInterval(_SETTLING)
        self._scrolling.timeout.connect(self._scroll_to_gallery)
        self._make_buttons()
        self._lay_out()
        self._follower = Follower(self, session, lambda view: [], self._change_movie)
        self.status.busy_changed.connect(self._refresh)
        trace_tab.status.busy_changed.connect(self._refresh)
        self._refresh()

    def _make_buttons(self) -> None:
        self._buttons = Buttons(self.status.say)
        add = self._buttons.add
        self.cells_button = add("Paint cells", _PAINT_CELLS, partial(self._paint, background=False))
        self.background_button = add(
            "Paint background", _PAINT_BACKGROUND, partial(self._paint, background=True)
        )
        self.learn_button = add(
            "Learn from paint",
            "Learn from the paint of all frames, and outline the frame on display.",
            self._learn,
            main=True,
        )
        self.click_button = add("Click a cell about to divide", _CLICK, self._ask_for_click)
        self.accept_button = add("Accept", "This cell divides.", partial(self._judge, True))
        self.reject_button = add("Reject", "This is no division.", partial(self._judge, False))
        self.trace_button = add(
            "Trace with these",
            "Trace with the learned outlines and the dividing cells. Any corrections are kept.",
            self._trace,
            self._why_not_trace,
        )
        self.save_button = add(
            "Save as a model",
            "List these outlines among the detectors, without tracing.",
            lambda: self.status.say(f"Saved as the detector {self.work.saved_model()}."),
            lambda: "" if self.work.dictionary else "Learn from paint first.",
        )
        self.erase_button = add(
            "Erase this frame's paint",
            "Ctrl+Z in the picture brings it back.",
            lambda: self.work.painting.erase(self.work.view.frame),
        )
        self.again_button = add(
            "Find dividing cells again",
            "With the cell that was clicked last, and these settings. Your verdicts are kept.",
            partial(self._find, None),
            self._why_no_filter,
        )
        self.export_button = add(
            "Save filter…", "For other movies, with --mitosis.", self._export, self._why_no_filter
        )
        self.forget_button = add(
            "Forget filter",
            "And your verdicts.",
            self._forget,
            lambda: "" if self.trace_tab.detection.read().mitosis else self._why_no_filter(),
        )

    def _lay_out(self) -> None:
        more = QFormLayout()
        more.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.learning = Form(DictionarySettings, more)
        more.addRow(self.erase_button)
        more.addRow(self.save_button)
        self.mitosis = Form(MitosisSettings, more)
        more.addRow(self.again_button)
        more.addRow(row(self.export_button, self.forget_button))
        self.advanced, self._gallery_place = folded(more), QVBoxLayout()

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(plain_label("Outlines and areas from a few painted cells."))
        layout.addLayout(row(self.cells_button, self.background_button))
        for widget in (self.learn_button, self.click_button, self.status):
            layout.addWidget(widget)
        layout.addLayout(self._gallery_place)
        layout.addLayout(row(self.accept_button, self.reject_button))
        layout.addWidget(self.trace_button)
        layout.addWidget(self.advanced)
        layout.addStretch()

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self._open()

    def hideEvent(self, event: Any) -> None:
        super().hideEvent(event)
        if not event.spontaneous() and (view := self.session.current):
            view.outlines.end_preview()

    @property
    def busy(self) -> bool:
        view = self.session.current
        return self.status.busy or self._taking_tool.running or bool(view and view.outlines.busy)

    @property
    def _current(self) -> "Work | None":
        return self.session.current.outlines.work if self.session.current else None

    @property
    def work(self) -> "Work":
        assert self._current
        return self._current

    def _change_movie(self) -> None:
        self._taking_tool.stop()
        self.status.cancel("")
        self.status.say("")
        self._refresh()
        if self.isVisible():
            self._open()

    def _open(self) -> None:
        if not (self._current or why_no_movie(self.session) or self.status.busy):
            self._buttons.attempt(self._read_stored)

    def _read_stored(self) -> None:
        view = self.session.current
        assert view
        movie = view.movie

        def read(reporter: Reporter) -> None:
            from napari_lineage.gui.outlines.work import Stored, Work

            stored = Stored(movie, reporter)
            reporter.deliver(lambda: setattr(view.outlines, "work", Work(view, stored)))

        self.status.run(read, str, self._resume)

    def _resume(self) -> None:
        work, kept = self.work, []
        if frames := work.painting.painted_frames:
            first = min(frames) + first_frame(work.view.source)
            kept.append(f"Your paint is kept, from frame {first} on.")
        if work.filter:
            self.mitosis.write(work.filter.settings)
            kept.append("Your dividing cell is kept. To see the others, find them under Advanced.")
        self.status.say(" ".join([self.status.label.text().strip(), *kept]).strip())

    def _refresh(self) -> None:
        work = self._current
        found = work.found if work else None
        if found and not self.gallery:
            from napari_lineage.gui.outlines.gallery import Gallery

            self.gallery = Gallery()
            self.gallery.clicked.connect(self._go_to_candidate)
            self._gallery_place.addWidget(self.gallery)
        if self.gallery:
            first = first_frame(work.view.source) if work else 0
            self.gallery.display(found, work.strips if work else np.empty(0), first)
        for button in (self.accept_button, self.reject_button):
            button.setVisible(bool(found))
        self._buttons.refresh(
            why_no_movie(self.session)
            or BUSY * self.status.busy
            or ("" if work else "Leave this tab and come back, to read the paint again.")
        )

    def _why_no_filter(self) -> str:
        return "" if self.work.filter else "Click a cell about to divide first."

    def _why_not_trace(self) -> str:
        if self.trace_tab.status.busy:
            return "Wait until the Trace tab's work is done."
        ready = self.work.dictionary or self.work.filter
        return "" if ready else "Learn from paint, or click a cell about to divide."

    def _take_tool(self, steps: list[Callable[[], object]]) -> None:
        def take(reporter: Reporter) -> None:
            for step in steps:
                reporter.deliver(step)
                reporter.wait_for_window()

        self._taking_tool.start(take)

    def _paint(self, *, background: bool) -> None:
        self._take_tool(self.work.painting.steps_to_brush(background=background))
        self.status.say(_PAINT_BACKGROUND if background else _PAINT_CELLS)

    def _learn(self) -> None:
        self.work.painting.save()
        self.status.run(
            partial(self.work.learn, self.learning.read()), partial(_learned, self.work)
        )

    def _ask_for_click(self) -> None:
        work = self.work

        def clicked(*click: Any) -> None:
            if work is self._current and not self.status.busy:
                self._find(click)

        self._take_tool(work.rounded.steps_to_click(clicked))
        self.status.say(_CLICK)

    def _find(self, click: tuple[int, float, float] | None) -> None:
        step = partial(self.work.find, click, self.mitosis.read())
        self.status.run(step, partial(_found, self.work), self._scrolling.start)

    def _scroll_to_gallery(self) -> None:
        """On a small screen, it and its buttons lie below the window's edge."""
        page = self.parentWidget()
        while page and not isinstance(page, QScrollArea):
            page = page.parentWidget()
        if isinstance(page, QScrollArea):
            page.ensureWidgetVisible(self.trace_button, 0, 10)

    def _judge(self, divides: bool) -> None:
        from napari_lineage.segmentation.mitosis import ACCEPTED, REJECTED

        assert self.gallery
        self.work.judge(self.gallery.chosen, ACCEPTED if divides else REJECTED)
        self._refresh()
        self.gallery.choose(self.gallery.currentIndex().row() + 1)
        self._go_to_candidate()
        self.status.say(_found(self.work))

    def _go_to_candidate(self) -> None:
        view, found = self.work.view, self.work.found
        if found and self.gallery:
            view.show_frame(int(found.t[self.gallery.chosen]))
            view.show_place(found.yx[self.gallery.chosen], centre=False)

    def _trace(self) -> None:
        work = self.work
        changes = {"mitosis": work.saved_filter()} if work.filter else {}
        self._handover.trace_with(work.saved_model() or None, **changes)
        for overlay in (work.painting, work.probability):
            if overlay.present:
                overlay.layer.visible, overlay.layer.mode = False, "pan_zoom"

    def _export(self) -> None:
        name = QFileDialog.getSaveFileName(self, "Save filter", "mitosis.json", "JSON (*.json)")[0]
        if name and self.work.filter:
            self.work.filter.save(Path(name))

    def _forget(self) -> None:
        self.work.forget_filter()
        self.trace_tab.detection.write(replace(self.trace_tab.detection.read(), mitosis=None))
        self.status.say("")
        self._refresh()


def _learned(work: "Work") -> str:
    assert work.dictionary
    return (
        f"Painted cells learned: {work.dictionary.provenance['cells']}. Where the outlines are "
        "wrong, paint there and learn again."
    )


def _found(work: "Work") -> str:
    assert work.found is not None
    rejected, undecided, accepted = np.bincount(
        work.found.verdict[work.found.gallery] + 1, minlength=3
    )
    if not work.found:
        return "No cell is round enough. Click a rounder one, or loosen the limits under Advanced."
    return f"Dividing cells: {accepted} accepted, {rejected} rejected, {undecided} left to check."
