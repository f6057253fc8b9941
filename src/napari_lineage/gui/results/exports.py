"""Saving the report, tables, figures and video of the movie on display."""

from collections.abc import Callable, Iterable
from pathlib import Path

from qtpy.QtCore import QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QFileDialog, QMessageBox, QWidget

from napari_lineage.analysis.measures import Statistics
from napari_lineage.analysis.plots import PLOTS, charts_of
from napari_lineage.analysis.plots.chart import FIGURE_KINDS
from napari_lineage.analysis.report import Entry, Provenance, write_report
from napari_lineage.gui.colours import PALETTE
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.results.live import LiveResults
from napari_lineage.gui.status import JobPanel
from napari_lineage.project.places import own_folder
from napari_lineage.reporting.answers import refocused
from napari_lineage.reporting.exports import Tables, figure_files, write_figures
from napari_lineage.reporting.subject import Subject

Writer = Callable[[Path, Statistics, Provenance, Reporter], None]


class Exports:
    """Each measures the lineage as it is at the click, within the tab's limits."""

    def __init__(self, live: LiveResults, status: JobPanel) -> None:
        self._live, self._status = live, status

    def save_report(self) -> None:
        name = self._project.stem

        def write(path: Path, s: Statistics, made: Provenance, reporter: Reporter) -> None:
            entry = Entry.of(s, name, provenance=made)
            write_report([entry], path, scope=s.cells.scope, monitor=reporter)
            reporter.deliver(show_page, path)

        self._run(write, self._ask_for_file("report.html", {"Web page": "html"}), assess=True)

    def save_tables(self) -> None:
        name = self._project.stem

        def write(folder: Path, s: Statistics, made: Provenance, reporter: Reporter) -> None:
            entry, tables = Entry.of(s, name, provenance=made), Tables(folder, [name])
            tables.add(s, entry, reporter)
            tables.finish([entry], reporter)

        folder = self._ask_for_folder("tables", lambda folder: Tables(folder, [name]).files)
        self._run(write, folder, assess=True)

    def save_figures(self, kind: str) -> None:
        def write(folder: Path, s: Statistics, _: Provenance, reporter: Reporter) -> None:
            write_figures(charts_of(s, trees=True, monitor=reporter), folder, kind, reporter)

        self._run(
            write, self._ask_for_folder("figures", lambda f: figure_files(PLOTS, f, kind).values())
        )

    def save_figure(self, plot: str, kind: str) -> None:
        def write(path: Path, s: Statistics, *_: object) -> None:
            from napari_lineage.analysis.plots.figures import save_figure

            save_figure(PLOTS[plot](s), path)

        kinds = {each.upper(): each for each in (kind, *FIGURE_KINDS)}
        self._run(write, self._ask_for_file(f"{plot}.{kind}", kinds))

    def save_video(self) -> None:
        """Of the refocused movie, if that is on display."""
        view = self._live.session.current
        assert view
        movie, focus = view.movie, view.focus if view.refocused.shown else 0

        def write(path: Path, s: Statistics, _: Provenance, reporter: Reporter) -> None:
            from napari_lineage.analysis.film import write_film

            write_film(refocused(movie, focus) if focus else movie, s, path, reporter, PALETTE)

        self._run(write, self._ask_for_file("tracks.mp4", {"Video": "mp4"}))

    @property
    def _project(self) -> Path:
        """What the offered names start from. The plugin's own folder is hard to find again."""
        assert self._live.study
        assert self._live.study.project
        path = self._live.study.project.path
        return Path.home() / path.name if path.parent == own_folder() else path

    def _run(self, write: Writer, path: Path | None, *, assess: bool = False) -> None:
        study, scope = self._live.study, self._live.scope
        if not (path and study and study.forest):
            return
        forest, facts = study.forest, study.facts
        errors = study.review.risk.total if study.review else None

        def work(reporter: Reporter) -> None:
            reporter.step("Measuring", 0, 1)
            subject = Subject.of(forest.copy(), facts, assess=assess, known_errors=errors)
            write(path, subject.measure(scope, reporter), subject.provenance, reporter)

        self._status.run(work, lambda: f"Saved {path}")

    def _ask_for_file(self, ending: str, kinds: dict[str, str]) -> Path | None:
        offer = self._project.with_name(f"{self._project.stem} {ending}")
        return ask_for_file(self._status, offer, kinds)

    def _ask_for_folder(
        self, things: str, files_in: Callable[[Path], Iterable[Path]]
    ) -> Path | None:
        """A folder of its own, inside the chosen one."""
        title, project = f"Where to put the folder of {things}", self._project
        name = QFileDialog.getExistingDirectory(self._status, title, str(project.parent))
        folder = Path(name, f"{project.stem} {things}")
        return folder if name and _may_replace(self._status, files_in(folder)) else None


def ask_for_file(parent: QWidget, offer: Path, kinds: dict[str, str]) -> Path | None:
    """`kinds` gives each label's ending, which some dialogs do not add themselves."""
    filters = {f"{label} (*.{ending})": ending for label, ending in kinds.items()}
    name, chosen = QFileDialog.getSaveFileName(parent, "Save", str(offer), ";;".join(filters))
    if not name or Path(name).suffix.lower().lstrip(".") in kinds.values():
        return Path(name) if name else None
    path = Path(f"{name}.{filters.get(chosen, offer.suffix.lstrip('.'))}")
    return path if _may_replace(parent, [path]) else None


def _may_replace(parent: QWidget, paths: Iterable[Path]) -> bool:
    existing = [path for path in paths if path.exists()]
    if not existing:
        return True
    what = existing[0].name if len(existing) == 1 else f"the files in {existing[0].parent.name}"
    answer = QMessageBox.question(parent, "Replace", f"Replace {what}?")
    return answer == QMessageBox.StandardButton.Yes


def show_page(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path.absolute())))
