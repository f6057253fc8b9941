"""Where the work is saved: resume it, open it, find its movie, and move it."""

from collections.abc import Callable
from pathlib import Path

from napari.layers import Layer, Points
from qtpy.QtCore import QTimer, Signal
from qtpy.QtWidgets import QFileDialog, QVBoxLayout, QWidget

from napari_lineage.errors import LineageError
from napari_lineage.gui.buttons import Buttons, plain_label, row
from napari_lineage.gui.jobs import Errand, Reporter
from napari_lineage.gui.keeping import Keeper, add_layers, add_source, until_taken_up
from napari_lineage.gui.project_source import fill_blank, fits, open_own_movie, source_of
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.sources import BLANK, can_be_traced
from napari_lineage.gui.status import BUSY, JobPanel
from napari_lineage.gui.view import StudyView
from napari_lineage.lineage import Lineage
from napari_lineage.lineage.forest import Basis, Forest
from napari_lineage.lineage.records import blank_records
from napari_lineage.movie import Movie
from napari_lineage.project import Facts, MovieReference, Project
from napari_lineage.project.places import SUFFIX, latest_project, open_project, start_project
from napari_lineage.settings import Calibration

_TRACING = "Wait until the Trace tab is done, or cancel its work."


class ProjectPanel(QWidget):
    """`choose` makes a layer the tab's source."""

    opened = Signal()
    afresh_wanted = Signal()

    def __init__(self, session: Session, status: JobPanel, choose: Callable[[Layer], None]) -> None:
        super().__init__()
        self._session, self._status, self._choose = session, status, choose
        self._earlier: tuple[Path, Facts] | None = None
        self._search = Errand(status.say, self)
        self.label, self._buttons = plain_label(), Buttons(status.say)
        add = self._buttons.add
        self.resume_button = add("Resume", "Open the earlier work as it was left.", self._resume)
        self.afresh_button = add(
            "Start afresh",
            "Trace into a new project. The earlier one stays as it is.",
            self.afresh_wanted.emit,
        )
        self.find_button = add("Find movie…", "Choose the lineage's movie.", self._ask_for_movie)
        self.save_button = add(
            "Save project as…", "Go on in a copy, in another place.", self._ask_where_to_save
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.label)
        layout.addLayout(
            row(self.resume_button, self.afresh_button, self.find_button, self.save_button)
        )
        self._follower = Follower(
            self,
            session,
            lambda view: [(view.study.lineage_changed, self._show)],
            self._look_for_earlier_work,
        )
        status.busy_changed.connect(self._show)
        self.destroyed.connect(lambda: _unlock(session))
        self._look_for_earlier_work()

    def open(self, path: Path) -> None:
        for view in self._session.views:
            if (project := view.study.project) and path.exists() and path.samefile(project.path):
                self._take_up(view.source, project)
                self.opened.emit()
                return
        layers = [
            layer
            for layer in self._session.viewer.layers
            if can_be_traced(layer) and not isinstance(layer, Points)
        ]

        def work(reporter: Reporter) -> None:
            reporter.step("Opening the project", 0, 1)
            reporter.claim_files()
            project = until_taken_up(open_project(path), reporter)
            if project.path != path.absolute():
                reporter.note(f"{path.name} cannot be changed, so the work goes on in a copy.")
            self._bring_in(source_of(project, layers, reporter), project, reporter)

        self._status.run(work, self._summary, self._announce)

    def adopt(
        self,
        lineage: Lineage,
        calibration: Calibration,
        name: str = "Imported lineage",
        *,
        alone: bool = False,
        shape: tuple[int, int, int] | None = None,
    ) -> None:
        """For the current movie if it fits there. Otherwise, or `alone`, on a blank of `shape`."""
        view = self._session.current
        if alone or not (view and view.has_movie):
            keeper = movie = None
        else:
            keeper, movie = Keeper(view), view.movie

        def work(reporter: Reporter) -> None:
            reporter.step("Importing", 0, 1)
            from napari_lineage.proofreading.planting import plant

            if keeper and movie and fits(lineage, movie):
                forest, facts = plant(lineage, movie.shape), keeper.earlier_facts(reporter)
                keeper.keep("Import", forest, facts, reporter, calibration)
                return
            if movie:
                reporter.note(f"It does not fit into {movie.name}, so it is shown alone.")
            project = start_project(plant(lineage, shape), Facts(calibration=calibration), name)
            until_taken_up(project, reporter)
            self._bring_in(source_of(project, [], reporter), project, reporter)

        self.run_locked(work, self._summary)

    def start_empty(self) -> None:
        """Give the current movie a forest to draw in, unless it has one."""
        view = self._session.current
        if not (view and view.has_movie):
            raise LineageError("Open a movie first.")
        if view.study.project:
            return
        if view.study.locks:
            raise LineageError(_TRACING)
        reference = MovieReference.of(view.movie, labels=view.holds_labels)
        if earlier := latest_project(reference):
            self.open(earlier[0])
        else:
            forest = Forest(blank_records(0), Basis(view.movie.shape))
            view.study.set_project(start_project(forest, Facts(reference, view.study.calibration)))

    def run_locked(self, work: Callable[[Reporter], None], outcome: Callable[[], str]) -> None:
        """For work that replaces the forest, which an edit made meanwhile would be lost to."""
        self._status.run(work, outcome, self.opened.emit)
        if view := self._session.current:
            view.study.locks.add(_TRACING)

    def set_movie(self, path: Path) -> None:
        view = self._session.current
        assert view
        project, known = view.study.editable(), view.study.facts.movie

        def take(movie: Movie, reference: MovieReference) -> None:
            view.study.update_facts(movie=reference)
            fill_blank(view.source, movie)
            self._take_up(view.source, project)

        def work(reporter: Reporter) -> None:
            reporter.step("Opening the movie", 0, 1)
            movie = open_own_movie(project, path)
            labels = bool(known and known.labels)
            reporter.deliver(take, movie, MovieReference.of(movie, labels=labels))

        self.run_locked(work, self._summary)

    def save_as(self, path: Path) -> None:
        view = self._session.current
        assert view
        project = view.study.project
        assert project

        def work(reporter: Reporter) -> None:
            if not (path.exists() and path.samefile(project.path)):
                reporter.claim_files()
                project.copy_to(path)
                copy = until_taken_up(Project(path, project.forest), reporter)
                reporter.deliver(view.study.set_project, copy)

        self.run_locked(work, lambda: f"Saved {path}")

    def _bring_in(self, source: Layer, project: Project, reporter: Reporter) -> None:
        add_source(self._session.viewer, source, reporter)
        reporter.deliver(self._view_of, source)
        add_layers(lambda: self._view_of(source).results.add_missing_layer(), reporter)
        if project.facts.focus and BLANK not in source.metadata:
            reporter.deliver(lambda: self._view_of(source).refocused.ensure_layer())
        reporter.deliver(self._take_up, source, project)

    def _view_of(self, source: Layer) -> StudyView:
        if source not in self._session.viewer.layers:
            self._session.viewer.add_layer(source)
        self._choose(source)
        assert self._session.current
        return self._session.current

    def _take_up(self, source: Layer, project: Project) -> None:
        view = self._view_of(source)
        view.study.set_project(project)
        if project.facts.focus and view.has_movie:
            view.refocus(project.facts.focus, visible=False)

    def _summary(self) -> str:
        forest = self._session.current and self._session.current.study.forest
        return f"{forest.summary()}." if forest else ""

    def _resume(self) -> None:
        assert self._earlier
        self.open(self._earlier[0])

    def _look_for_earlier_work(self) -> None:
        self._search.stop()
        self._offer(None)
        view = self._session.current
        if not (view and view.has_movie) or view.study.project:
            return

        def work(reporter: Reporter) -> None:
            reporter.deliver(self._offer, latest_project(MovieReference.of(view.movie)))

        self._search.start(work)

    def _offer(self, earlier: tuple[Path, Facts] | None) -> None:
        self._earlier = earlier
        self._show()

    def _show(self) -> None:
        view, busy = self._session.current, self._status.busy
        if not busy:
            _unlock(self._session)
        project = view and view.study.project
        earlier = None if project else self._earlier
        if project:
            self.label.setText(f"Every change is saved in {project.path.name}.")
            self.label.setToolTip(str(project.path))
        elif earlier:
            count = earlier[1].corrections
            kept = f" Trace keeps its corrections ({count:,})." if count else ""
            self.label.setText(f"This movie has a project, {earlier[0].name}.{kept}")
        self.resume_button.setVisible(bool(earlier))
        self.afresh_button.setVisible(bool(earlier))
        self.find_button.setVisible(bool(view and view.is_blank))
        self.save_button.setVisible(bool(project))
        self._buttons.refresh(BUSY * busy)
        self.setVisible(bool(project or earlier))

    def _announce(self) -> None:
        self.opened.emit()
        QTimer.singleShot(0, self._ask_if_missing)  # a dialog here would hold up other jobs

    def _ask_if_missing(self) -> None:
        view = self._session.current
        if view and view.is_blank and (known := view.study.facts.movie) and known.path:
            self._buttons.attempt(self._ask_for_movie)

    def _ask_for_movie(self) -> None:
        assert self._session.current
        known = self._session.current.study.facts.movie
        title = f"Where is {known.name}?" if known else "Choose the movie"
        if known and known.path and not known.path.suffix:
            name = QFileDialog.getExistingDirectory(self, title)
        else:
            name = QFileDialog.getOpenFileName(self, title)[0]
        if name:
            self.set_movie(Path(name))

    def _ask_where_to_save(self) -> None:
        dialog = QFileDialog(self, "Save the project", filter=f"Projects (*{SUFFIX})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(SUFFIX)
        if dialog.exec():
            self.save_as(Path(dialog.selectedFiles()[0]))


def _unlock(session: Session) -> None:
    for view in session.views:
        view.study.locks.discard(_TRACING)
