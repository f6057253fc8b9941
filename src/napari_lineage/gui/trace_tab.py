"""The Trace tab: choose a movie, and press one button."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Image, Layer
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QComboBox, QFileDialog, QFormLayout, QSizePolicy, QVBoxLayout, QWidget

from napari_lineage.detection.library import saved_models
from napari_lineage.errors import LineageError
from napari_lineage.formats import kinds
from napari_lineage.gui.buttons import Buttons, folded, row
from napari_lineage.gui.exchange.part import PartChooser
from napari_lineage.gui.exchange.readers import layers_of
from napari_lineage.gui.forms import Form, RatioSlider
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.project_panel import ProjectPanel
from napari_lineage.gui.runs import Run
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.sources import can_be_traced, squeezed
from napari_lineage.gui.spotlight import bring_forward, set_aside
from napari_lineage.gui.status import BUSY, JobPanel
from napari_lineage.gui.study import Study
from napari_lineage.lineage.forest import Patch
from napari_lineage.movie import Movie
from napari_lineage.movie.sources import open_channels
from napari_lineage.settings import FOCUS_RANGE, Calibration, DetectionSettings, TracingSettings

_READY = "Press Trace."


class TraceTab(QWidget):
    traced = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._sources: list[Layer] = []
        self.status, self.source_box = JobPanel(), QComboBox()
        self.source_box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.source_box.setToolTip(
            "A movie, or a Labels or Points layer of cells that are already found."
        )
        self.projects = ProjectPanel(session, self.status, self._choose_layer)
        self.open_project, self.adopt = self.projects.open, self.projects.adopt
        self.start_empty = self.projects.start_empty
        self._make_buttons()
        self._lay_out()

        layers = session.viewer.layers
        for event in (layers.events.inserted, layers.events.removed, layers.events.renamed):
            event.connect(self._list_sources)
        self.source_box.activated.connect(self._choose_source)
        self.status.busy_changed.connect(self._show_study)
        self.projects.opened.connect(self.traced)
        self.projects.afresh_wanted.connect(
            lambda: self._buttons.attempt(partial(self._run, Run.trace, afresh=True))
        )
        self.calibration.edited.connect(self._calibrate)
        self.detection.fields["focus"].edited.connect(self._show_focus)
        self.focus_slider.slid.connect(self._slide_focus)
        self._follower = Follower(
            self,
            session,
            lambda view: [
                (view.study.lineage_changed, self._show_settings),
                (view.study.calibration_changed, self._show_study),
            ],
            self._show_study,
        )
        self._list_sources()

    def _make_buttons(self) -> None:
        self._buttons = Buttons(self.status.say)
        add, run = self._buttons.add, partial(partial, self._run)
        self.open_button = add(
            "Open file…",
            "Open a movie, a project, or the tracks of another program.",
            self._ask_for_file,
        )
        self.folder_button = add("Open folder…", "Open a folder of frames.", self._ask_for_folder)
        self.trace_button = add(
            "Trace",
            "Find the cells and link them into lineages. Any corrections are kept.",
            self.trace,
            self._why_no_source,
            main=True,
        )
        self.preview_button = add(
            "Preview frame",
            "Find the cells of this frame only.",
            run(Run.preview),
            self._why_no_image,
        )
        self.find_button = add(
            "Find cells", "Find the cells without linking them.", run(Run.find), self._why_no_source
        )
        self.link_button = add(
            "Link cells", "Link the cells that were found last.", run(Run.link), self._why_no_cells
        )
        self.tracks_button = add(
            "Add all tracks as a layer",
            "The whole movie as one Tracks layer.",
            self._add_all_tracks,
            lambda: "" if self._study and self._study.forest else "Trace the movie first.",
        )

    def _lay_out(self) -> None:
        basics, more = QFormLayout(), QFormLayout()
        basics.addRow("Movie", self.source_box)
        basics.addRow(row(self.open_button, self.folder_button))
        self.calibration = Form(Calibration, basics, unset="Unknown")
        self.detection = Form(DetectionSettings, more)
        self.focus_slider = RatioSlider(*FOCUS_RANGE)
        self.focus_slider.setToolTip("Slide until the cells in the Refocused layer are sharp.")
        more.insertRow(list(self.detection.fields).index("focus") + 1, "", self.focus_slider)
        self.tracing = Form(TracingSettings, more)
        more.addRow(row(self.find_button, self.link_button))
        more.addRow(self.tracks_button)
        self.part = PartChooser(self.session, self)
        more.insertRow(0, self.part)
        self.advanced = folded(more)

        layout = QVBoxLayout(self)
        for form in (basics, more):
            form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        layout.addLayout(basics)
        for widget in (self.trace_button, self.preview_button, self.status, self.projects):
            layout.addWidget(widget)
        layout.addWidget(self.advanced)
        layout.addStretch()

    @property
    def _study(self) -> Study | None:
        return self.session.current.study if self.session.current else None

    def trace(self) -> None:
        self._run(Run.trace)

    def trace_with(self, model: str | None = None, **changes: Any) -> None:
        """Change some settings, and trace again."""
        if reason := BUSY * self.status.busy or self._why_no_source():
            raise LineageError(reason)
        changes |= {"model": model} if model else {}
        for form in (self.detection, self.tracing):
            settings: Any = form.read()
            form.write(
                replace(settings, **{k: v for k, v in changes.items() if k in vars(settings)})
            )
        self.trace()

    def open(self, load: Callable[[], Movie], then: Callable[[], None] | None = None) -> None:
        self._open_channels(lambda: {"": load()}, then)

    def open_path(self, path: Path) -> None:
        """A movie, a project or any other lineage."""
        if path.exists() and kinds.kind_to_read(path):
            from napari_lineage.gui.exchange.importing import Importer

            Importer(self.session, self, self.status).open(path)
        else:
            self._open_channels(partial(open_channels, path))

    def _open_channels(
        self, load: Callable[[], dict[str, Movie]], then: Callable[[], None] | None = None
    ) -> None:
        def work(reporter: Reporter) -> None:
            reporter.step("Opening the movie", 0, 1)
            channels = load()
            for remark in next(iter(channels.values())).remarks:
                reporter.note(remark)
            layers = [Layer.create(*each) for each in layers_of(channels)]
            for layer in layers:
                reporter.deliver(self.session.viewer.add_layer, layer)
            reporter.deliver(self._choose_layer, layers[-1])

        self.status.run(work, lambda: _READY, then)

    def _run(self, step: Callable[[Run, Reporter], None], *, afresh: bool = False) -> None:
        assert self.session.current
        if layer := squeezed(source := self.session.current.source):
            self.session.viewer.layers.remove(source)
            self._choose_layer(self.session.viewer.add_layer(layer))
        view = self.session.current
        work = partial(step, Run(view, self.detection.read(), self.tracing.read(), afresh))
        run = self.projects.run_locked if step in (Run.trace, Run.link) else self.status.run
        run(work, partial(_outcome, view.study))

    def _choose_layer(self, layer: Layer) -> None:
        self._choose_source(self._sources.index(layer))

    def _list_sources(self) -> None:
        before, index = self._sources, self.source_box.currentIndex()
        view = self.session.current
        chosen = before[index] if index >= 0 else view and view.source
        self._sources = [layer for layer in self.session.viewer.layers if can_be_traced(layer)]
        self.source_box.clear()
        self.source_box.addItems([layer.name for layer in self._sources])
        if chosen not in self._sources:
            if chosen in before:
                self.status.cancel("The movie was removed, so the work stopped.")
            chosen = None
        new = [layer for layer in self._sources if layer not in before and isinstance(layer, Image)]
        # A newly opened movie is what the user means, unless another is being worked on.
        if new and (chosen is None or (before and not self.status.busy)):
            chosen = new[-1]
        if chosen is None and self._sources:
            chosen = self._sources[-1]
        self._choose_source(self._sources.index(chosen) if chosen is not None else -1)

    def _choose_source(self, index: int) -> None:
        before, source = self.session.current, self._sources[index] if index >= 0 else None
        self.source_box.setCurrentIndex(index)
        if before and source is not None and source is not before.source:
            set_aside(before, source)
        self.session.choose(source)
        if (view := self.session.current) is not before:
            if view and before:
                bring_forward(view, before.source)
            # Why the work stopped, when its movie was removed, is still to be read.
            if view and not self.status.busy and (not before or before.source in self._sources):
                forest = view.study.forest
                self.status.say(f"{forest.summary()}." if forest else _READY)
            # A focus and a cell size that were set for one movie would be wrong for the next.
            self.detection.write(DetectionSettings(self.detection.read().model))
            self._show_settings(None)
        self._name_time_axis()
        self._show_study()

    def _name_time_axis(self) -> None:
        """napari would label its slider -3."""
        dims = self.session.viewer.dims
        if self.session.current and dims.ndim > 2 and dims.axis_labels[-3] in ("-3", "0"):
            dims.set_axis_label(dims.ndim - 3, "frame")

    def _show_settings(self, patch: Patch | None) -> None:
        """Those that the forest on display was traced with."""
        if patch is None and self._study and (forest := self._study.forest) and forest.size:
            self.detection.write(self._study.facts.detection)
            self.tracing.write(self._study.facts.tracing)

    def _show_study(self) -> None:
        study = self._study
        self.detection.fields["model"].offer(saved_models())
        self.calibration.write(study.calibration if study else Calibration())
        detector, asked = (study.detector, study.detector_settings) if study else (None, None)
        for name in ("focus", "cell_size"):
            found = getattr(detector, name, None) if getattr(asked, name, None) is None else None
            self.detection.fields[name].setSpecialValueText(
                f"Auto: {found:.0f}" if found else "Automatic"
            )
        if detector and detector.focus:
            self.focus_slider.write(self.detection.read().focus or detector.focus)
        self._buttons.refresh(BUSY * self.status.busy)
        self.source_box.setEnabled(not self.status.busy)
        self.focus_slider.setEnabled(not self._why_no_image())
        if not self._sources and not self.status.label.text():
            self.status.say("Drop a movie into napari, or open one above.")

    def _why_no_source(self) -> str:
        view = self.session.current
        there = view and view.source in self._sources and not view.is_blank
        return "" if there else "Open a movie first."

    def _why_no_image(self) -> str:
        is_image = self.session.current and isinstance(self.session.current.source, Image)
        return self._why_no_source() or ("" if is_image else "This needs a movie.")

    def _why_no_cells(self) -> str:
        study = self._study
        measured = study and study.forest and not np.isnan(study.forest.score).all()
        return "" if measured or (study and study.detections) else "Find the cells first."

    def _calibrate(self) -> None:
        if self._study:
            self._buttons.attempt(partial(self._study.set_calibration, self.calibration.read()))

    def _slide_focus(self, focus: float) -> None:
        self.detection.fields["focus"].write(focus)
        self._show_focus()

    def _show_focus(self) -> None:
        view, focus = self.session.current, self.detection.read().focus
        if view and isinstance(view.source, Image) and focus is not None:
            self.focus_slider.write(focus)
            self._buttons.attempt(partial(view.refocus, focus))

    def _add_all_tracks(self) -> None:
        assert self.session.current
        self.session.current.results.add_whole_movie()

    def _ask_for_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a movie, a project or tracks")[0]:
            self.open_path(Path(name))

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Open a folder of frames"):
            self.open_path(Path(name))


def _outcome(study: Study) -> str:
    if study.preview is not None:
        return f"{len(study.preview):,} cells in this frame."
    if study.detections is not None:
        return f"{study.detections.probable.sum():,} cells in all frames."
    assert study.forest
    return f"{study.forest.summary()}."
