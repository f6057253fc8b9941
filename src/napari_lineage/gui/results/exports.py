"""Saving the report, tables, figures and video of the movie on display."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from qtpy.QtCore import QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QFileDialog, QMessageBox, QWidget

from napari_lineage.analysis.plots.chart import FIGURE_KINDS
from napari_lineage.gui.colours import PALETTE
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.results.live import LiveResults
from napari_lineage.gui.status import JobPanel
from napari_lineage.project.places import own_folder

if TYPE_CHECKING:
    from napari_lineage.analysis.measures import Statistics
    from napari_lineage.reporting.subject import Subject

Writer = Callable[["Subject", "Statistics", Reporter], None]


class Exports:
    """Each measures the lineage as it is at the click, within the tab's limits."""

    def __init__(self, live: LiveResults, status: JobPanel) -> None:
        self._live, self._status = live, status

    def save_report(self) -> None:
        name, scope = self._project.stem, self._live.scope
        path = ask_for_file(self._status, self._project.with_suffix(".html"), {"Web page": "html"})

        def write(subject: "Subject", s: "Statistics", reporter: Reporter) -> None:
            from napari_lineage.analysis.report import Entry, write_report

            assert path
            entry = Entry.of(s, name, provenance=subject.provenance)
            write_report([entry], path, scope=scope, monitor=reporter)
            reporter.deliver(show_page, path)

        self._run(write, path)

    def save_tables(self) -> None:
        from napari_lineage.analysis.report import Entry
        from napari_lineage.reporting.exports import Tables

        name, folder = self._project.stem, self._ask_for_folder("tables")
        tables = Tables(folder or Path(), [name])

        def write(subject: "Subject", s: "Statistics", reporter: Reporter) -> None:
            entry = Entry.of(s, name, provenance=subject.provenance)
            tables.add(s, entry, reporter)
            tables.finish([entry], reporter)

        if folder and self._may_replace(tables.files):
            self._run(write, folder)

    def save_figures(self, kind: str) -> None:
        from napari_lineage.analysis.plots import PLOTS, charts_of
        from napari_lineage.reporting.exports import figure_files, write_figures

        def write(_: "Subject", s: "Statistics", reporter: Reporter) -> None:
            assert folder
            write_figures(charts_of(s, trees=True), folder, kind, reporter)

        folder = self._ask_for_folder("figures")
        if folder and self._may_replace(figure_files(PLOTS, folder, kind).values()):
            self._run(write, folder)

    def save_figure(self, plot: str, kind: str) -> None:
        offer = self._project.with_name(f"{self._project.stem} {plot}.{kind}")
        path = ask_for_file(self._status, offer, {k.upper(): k for k in (kind, *FIGURE_KINDS)})

        def write(_: "Subject", s: "Statistics", reporter: Reporter) -> None:
            from napari_lineage.analysis.plots import PLOTS
            from napari_lineage.analysis.plots.figures import save_figure

            assert path
            save_figure(PLOTS[plot](s), path)

        self._run(write, path)

    def save_video(self) -> None:
        assert self._live.session.current
        movie = self._live.session.current.movie
        offer = self._project.with_name(f"{self._project.stem} tracks.mp4")
        path = ask_for_file(self._status, offer, {"Video": "mp4"})

        def write(_: "Subject", s: "Statistics", reporter: Reporter) -> None:
            from napari_lineage.analysis.film import write_film

            assert path
            write_film(movie, s, path, reporter, PALETTE)

        self._run(write, path)

    @property
    def _project(self) -> Path:
        """What the offered names start from. The plugin's own folder is hard to find again."""
        assert self._live.study
        assert self._live.study.project
        path = self._live.study.project.path
        return Path.home() / path.name if path.parent == own_folder() else path

    def _run(self, write: Writer, path: Path | None) -> None:
        study, scope = self._live.study, self._live.scope
        if not (path and study and study.forest):
            return
        forest, facts = study.forest.copy(), study.facts

        def work(reporter: Reporter) -> None:
            reporter.step("Measuring", 0, 1)
            from napari_lineage.reporting.subject import Subject

            subject = Subject.of(forest, facts, assess=True)
            write(subject, subject.measure(scope), reporter)

        self._status.run(work, lambda: f"Saved {path}")

    def _ask_for_folder(self, things: str) -> Path | None:
        """A folder of its own, inside the chosen one."""
        title, start = f"Where to put the folder of {things}", str(self._project.parent)
        name = QFileDialog.getExistingDirectory(self._status, title, start)
        return Path(name, f"{self._project.stem} {things}") if name else None

    def _may_replace(self, paths: Iterable[Path]) -> bool:
        return may_replace(self._status, paths)


def ask_for_file(parent: QWidget, offer: Path, kinds: dict[str, str]) -> Path | None:
    """`kinds` gives each label's ending, which some dialogs do not add themselves."""
    filters = {f"{label} (*.{ending})": ending for label, ending in kinds.items()}
    name, chosen = QFileDialog.getSaveFileName(parent, "Save", str(offer), ";;".join(filters))
    if not name or Path(name).suffix.lower().lstrip(".") in kinds.values():
        return Path(name) if name else None
    path = Path(f"{name}.{filters.get(chosen, offer.suffix.lstrip('.'))}")
    return path if may_replace(parent, [path]) else None


def may_replace(parent: QWidget, paths: Iterable[Path]) -> bool:
    existing = [path.name for path in paths if path.exists()]
    question = f"Replace {', '.join(existing)}?"
    return (
        not existing
        or QMessageBox.question(parent, "Replace", question) == QMessageBox.StandardButton.Yes
    )


def show_page(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path.absolute())))
