"""The Trace tab: choose a movie, and press one button."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Image, Layer
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QFileDialog, QFormLayout, QVBoxLayout, QWidget

from napari_lineage.detection.library import saved_models
from napari_lineage.errors import LineageError, NotAHologram
from napari_lineage.formats import kinds
from napari_lineage.gui.buttons import Buttons, folded, row, set_enabled
from napari_lineage.gui.exchange.part import PartChooser
from napari_lineage.gui.exchange.readers import layers_of
from napari_lineage.gui.filling import whole_movie_layer
from napari_lineage.gui.forms import Form, RatioSlider
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.keeping import add_source
from napari_lineage.gui.project_panel import ProjectPanel
from napari_lineage.gui.runs import Run
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.source_box import SourceBox
from napari_lineage.gui.sources import squeezed
from napari_lineage.gui.spotlight import fit_to_canvas, is_seen_whole
from napari_lineage.gui.status import BUSY, JobPanel
from napari_lineage.gui.study import Study
from napari_lineage.lineage.forest import Patch
from napari_lineage.movie import Movie
from napari_lineage.movie.sources import open_channels
from napari_lineage.settings import FOCUS_RANGE, Calibration, DetectionSettings, TracingSettings

_READY = "Press Trace."


class TraceTab(QWidget):
    traced = Signal()
    teaching_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.status, self.source_box = JobPanel(), SourceBox(session)
        self.projects = ProjectPanel(session, self.status, self.source_box.choose)
        self.open_project, self.adopt = self.projects.open, self.projects.adopt
        self.start_empty = self.projects.start_empty
        self._make_buttons()
        self._lay_out()

        self.source_box.lost.connect(
            lambda: self.status.cancel("The movie was removed, so the work stopped.")
        )
        self.source_box.switched.connect(self._show_other_movie)
        self.source_box.listed.connect(self._show_study)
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
        self.source_box.refresh()
        self._show_study()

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
        self.teach_button = add(
            "Teach a detector its cells",
            "Mark some cells, and train a detector on them in a few minutes.",
            self.teaching_wanted.emit,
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
        for widget in (self.trace_button, self.preview_button, self.status, self.teach_button):
            layout.addWidget(widget)
        layout.addWidget(self.projects)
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
                add_source(self.session.viewer, layer, reporter)
            reporter.deliver(self.source_box.choose, layers[-1])
            reporter.deliver(self._fit_to_canvas)

        self.status.run(work, lambda: _READY, then)

    def _fit_to_canvas(self) -> None:
        """napari fits a first movie before its layer controls narrow the canvas."""
        if (view := self.session.current) and is_seen_whole(view):
            fit_to_canvas(view)

    def _run(self, step: Callable[[Run, Reporter], None], *, afresh: bool = False) -> None:
        assert self.session.current
        if layer := squeezed(source := self.session.current.source):
            self.session.viewer.layers.remove(source)
            self.source_box.choose(self.session.viewer.add_layer(layer))
        view = self.session.current
        work = partial(step, Run(view, self.detection.read(), self.tracing.read(), afresh))
        run = self.projects.run_locked if step in (Run.trace, Run.link) else self.status.run
        run(work, partial(_outcome, view.study))

    def _show_other_movie(self, earlier_is_there: bool) -> None:
        # Why the work stopped, when its movie was removed, is still to be read.
        if self._study and not self.status.busy and earlier_is_there:
            forest = self._study.forest
            self.status.say(f"{forest.summary()}." if forest else _READY)
        # A focus and a cell size that were set for one movie would be wrong for the next.
        self.detection.write(DetectionSettings(self.detection.read().model))
        self._show_settings(None)

    def _show_settings(self, patch: Patch | None) -> None:
        """Those that the forest on display was traced with."""
        if patch is None and self._study and (forest := self._study.forest) and forest.size:
            self.detection.write(self._study.facts.detection)
            self.tracing.write(self._study.facts.tracing)

    def _show_study(self) -> None:
        study = self._study
        self.detection.fields["model"].offer(saved_models())
        calibration = study.calibration if study else Calibration()
        if calibration != self.calibration.read():  # or half a typed number would be lost
            self.calibration.write(calibration)
        self.teach_button.setVisible(self.status.failure is NotAHologram)
        detector, asked = (study.detector, study.detector_settings) if study else (None, None)
        for name in ("focus", "cell_size"):
            found = getattr(detector, name, None) if getattr(asked, name, None) is None else None
            self.detection.fields[name].setSpecialValueText(
                f"Auto: {found:.0f}" if found else "Automatic"
            )
        if detector and detector.focus:
            self.focus_slider.write(self.detection.read().focus or detector.focus)
        self._buttons.refresh(BUSY * self.status.busy)
        set_enabled(self.source_box, not self.status.busy)
        self.focus_slider.setEnabled(not self._why_no_image())
        if not self.source_box.layers and not self.status.label.text():
            self.status.say("Drop a movie into napari, or open one above.")

    def _why_no_source(self) -> str:
        view = self.session.current
        there = view and view.source in self.source_box.layers and not view.is_blank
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
            self._show_study()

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
        results, forest = self.session.current.results, self.session.current.tools.forest

        def work(reporter: Reporter) -> None:
            reporter.step("Making the layer", 0, 1)
            reporter.deliver(results.add_beside, layer := whole_movie_layer(forest.copy()))
            reporter.deliver(setattr, layer, "visible", True)

        self.status.run(work, lambda: "All tracks is a layer of its own. It does not follow edits.")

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
