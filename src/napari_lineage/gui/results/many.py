"""Many movies: trace a folder, and compare conditions."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QFileDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from napari_lineage.errors import LineageError
from napari_lineage.gui.buttons import Buttons, plain_label, row
from napari_lineage.gui.forms import Form
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.results.conditions_dialog import ConditionsDialog
from napari_lineage.gui.results.exports import ask_for_file, show_page
from napari_lineage.gui.results.live import LiveResults
from napari_lineage.gui.status import BUSY, JobPanel
from napari_lineage.gui.trace_tab import TraceTab
from napari_lineage.movie.sources import is_zarr
from napari_lineage.project import Facts
from napari_lineage.reporting import report
from napari_lineage.reporting.conditions import Conditions
from napari_lineage.reporting.finding import kept_conditions
from napari_lineage.reporting.names import bare, distinct_names
from napari_lineage.settings import Calibration

if TYPE_CHECKING:
    from napari_lineage.batch import Outcome


class ManyMovies(QWidget):
    def __init__(self, live: LiveResults, trace_tab: TraceTab) -> None:
        super().__init__()
        self._live, self._trace_tab = live, trace_tab
        self._outcomes: Sequence[Outcome] = ()
        self._typed: dict[Path, str] = {}  # so that a run which is refused costs no typing
        self.status, self.outcome_list = JobPanel(), QListWidget()
        self.outcome_list.setFixedHeight(130)
        self.outcome_list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.outcome_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.outcome_list.hide()
        self.outcome_list.activated.connect(lambda index: self._open(index.row()))
        self._buttons = buttons = Buttons(self.status.say)
        self.batch_button = buttons.add(
            "Trace a folder…",
            "Trace every movie of a folder or plate with the Trace tab’s detector and settings. "
            "A second run resumes, and keeps what was proofread.",
            self._ask_for_movies,
        )
        self.compare_button = buttons.add(
            "Compare projects…",
            "One report on several movies, such as control and treated.",
            self._ask_for_projects,
        )
        self.status.busy_changed.connect(lambda: buttons.refresh(BUSY * self.status.busy))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.batch_button, self.compare_button, self.outcome_list, self.status):
            layout.addWidget(widget)

    @property
    def _start(self) -> str:
        """Where file dialogs begin."""
        movie = self._live.study.facts.movie if self._live.study else None
        return str(movie.path.parent) if movie and movie.path else ""

    def _ask_for_movies(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "A folder of movies, or a plate", self._start)
        if not name:
            return
        folder = Path(name)
        output = _output_for(folder)

        def work(reporter: Reporter) -> None:
            from napari_lineage.batch.finding import find_movies
            from napari_lineage.batch.plan import outcomes_for

            movies = find_movies([folder], reporter)
            planned = outcomes_for(movies, output, Conditions())[: len(movies)]
            reporter.deliver(self._ask_for_conditions, planned, output)

        self.status.run(work, str)

    def _ask_for_conditions(self, planned: Sequence["Outcome"], output: Path) -> None:
        dialog = self.dialog = ConditionsDialog("Trace a folder", "Trace", self)
        dialog.show_movies(
            (o.movie, o.name, self._typed.get(o.movie, o.condition)) for o in planned
        )
        folder, scheduler, choose = QLineEdit(str(output)), QLineEdit(), QPushButton("Choose…")
        choose.setAutoDefault(False)
        choose.clicked.connect(
            lambda: folder.setText(QFileDialog.getExistingDirectory(dialog) or folder.text())
        )
        scheduler.setPlaceholderText("This computer")
        scheduler.setToolTip("A Dask scheduler’s address. Its workers must see the same movies.")
        detector = self._trace_tab.detection.fields["model"].currentText()
        dialog.form.addRow("Detector", plain_label(f"{detector}, as set in the Trace tab"))
        dialog.form.addRow("Save in", row(folder, choose))
        dialog.form.addRow("Run on", scheduler)
        # Not the open movie's: that may come from another microscope.
        dialog.form.addRow(plain_label("For movies whose files do not say:"))
        fallback = Form(Calibration, dialog.form, unset="Unknown")

        def trace() -> None:
            chosen = output.parent / Path(folder.text().strip() or output).expanduser()
            self._trace(dialog, chosen, scheduler.text().strip(), fallback.read())

        dialog.accepted.connect(trace)
        dialog.open()

    def _trace(
        self, dialog: ConditionsDialog, output: Path, scheduler: str, fallback: Calibration
    ) -> None:
        conditions, control = dialog.conditions, dialog.control
        self._typed |= conditions
        study, forms = self._live.study, self._trace_tab
        facts = replace(
            study.facts if study else Facts(),
            calibration=fallback,
            detection=forms.detection.read(),
            tracing=forms.tracing.read(),
        )
        messages = []

        def work(reporter: Reporter) -> None:
            from napari_lineage.batch import Recipe, summary
            from napari_lineage.batch.apart import trace_batch_apart

            reporter.claim_files()
            outcomes = trace_batch_apart(
                list(conditions),
                output,
                Recipe.like(facts),
                conditions=_by_name(conditions),
                control=control,
                scheduler=scheduler or None,
                monitor=reporter,
            )
            messages.append(summary.conclusion(outcomes, output))
            reporter.deliver(self._list, outcomes)
            if any(each.entry for each in outcomes):
                reporter.deliver(show_page, output / summary.REPORT)

        self.outcome_list.hide()
        self.status.run(work, messages.pop)

    def _list(self, outcomes: Sequence["Outcome"]) -> None:
        self._outcomes = outcomes
        self.outcome_list.clear()
        for each in outcomes:
            item = QListWidgetItem(f"{each.name}: {each.verdict}", self.outcome_list)
            item.setToolTip(f"Double-click to {'proofread it' if each.entry else 'see why'}.")
        self.outcome_list.show()

    def _open(self, index: int) -> None:
        each = self._outcomes[index]
        if each.entry:
            self._buttons.attempt(partial(self._trace_tab.open_project, each.project))
        else:
            self.status.say(each.notes[-1])

    def _ask_for_projects(self) -> None:
        dialog = self.dialog = ConditionsDialog("Compare projects", "Save report…", self)
        dialog.add_button("Add…").clicked.connect(lambda: self._add_projects(dialog))
        dialog.form.addRow(plain_label("For all movies, in place of their own:"))
        calibration = Form(Calibration, dialog.form, unset="Their own")
        dialog.accepted.connect(lambda: self._compare(dialog, calibration.read()))
        self._add_projects(dialog)
        if dialog.conditions:
            dialog.open()
        else:
            dialog.reject()

    def _add_projects(self, dialog: ConditionsDialog) -> None:
        kinds, known = "Projects and lineages (*.lineage *.csv *.xml)", dialog.conditions
        names, _ = QFileDialog.getOpenFileNames(self, "Projects to compare", self._start, kinds)
        for path in map(Path, names):
            known.setdefault(path, self._typed.get(path, ""))
            with suppress(LineageError):  # then the user types it
                known[path] = known[path] or kept_conditions(path.parent).of(bare(path.name))
        dialog.show_movies(zip(known, distinct_names(list(known)), known.values(), strict=True))

    def _compare(self, dialog: ConditionsDialog, calibration: Calibration) -> None:
        conditions, control = dialog.conditions, dialog.control
        self._typed |= conditions
        paths, scope = list(conditions), replace(self._live.scope, region=())  # drawn on one movie
        page = ask_for_file(self, paths[0].with_name("comparison.html"), {"Web page": "html"})
        if not page:
            return

        def work(reporter: Reporter) -> None:
            report(
                paths,
                page,
                conditions=_by_name(conditions),
                control=control,
                calibration=calibration,
                scope=scope,
                monitor=reporter,
            )
            reporter.deliver(show_page, page)

        self.status.run(work, lambda: f"Saved {page}")


def _output_for(movies: Path) -> Path:
    """Among the movies if that is possible, or else in the user's home."""
    output = Path(f"{movies} lineages") if is_zarr(movies) else movies / "Lineages"
    return output if os.access(output.parent, os.W_OK) else Path.home() / f"{movies.name} lineages"


def _by_name(conditions: dict[Path, str]) -> dict[str, str]:
    return {str(path): condition for path, condition in conditions.items()}
