"""A worker's way to make a new forest the next step of a view's project."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from napari import Viewer
from napari.layers import Layer

from napari_lineage.formats.contents import preferring
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.overlay import insert_unselected
from napari_lineage.gui.result_layers import STEPS_TO_ADD_LAYERS
from napari_lineage.gui.view import StudyView
from napari_lineage.lineage.forest import Forest
from napari_lineage.project import Facts, MovieReference, Project
from napari_lineage.project.places import latest_project, open_project, start_project
from napari_lineage.settings import Calibration


class Keeper:
    """Made in the window's thread. Unless `afresh`, a movie's earlier project is taken up."""

    def __init__(self, view: StudyView, *, afresh: bool = False) -> None:
        self._study, self._name, self._labels = view.study, view.source.name, view.holds_labels
        self._movie = view.movie if view.has_movie else None
        self._calibration, self._afresh = view.study.calibration, afresh
        self._results, self._project = view.results, None if afresh else view.study.project

    def earlier_facts(self, reporter: Reporter) -> Facts:
        """Call this first."""
        reporter.claim_files()
        movie = MovieReference.of(self._movie, labels=self._labels) if self._movie else None
        if not (self._project or self._afresh) and movie and (latest := latest_project(movie)):
            self._project = until_taken_up(open_project(latest[0]), reporter)
            facts = self._project.facts
            calibration = preferring(self._calibration, facts.calibration)
            self._project.facts = replace(facts, movie=movie, calibration=calibration)
        facts = self._project.facts if self._project else Facts(movie, self._calibration)
        return replace(facts, version=Facts().version)

    def earlier_forest(self, reporter: Reporter) -> Forest | None:
        """What has been traced and corrected so far, to trace again."""
        if (project := self._project) is None:
            return None
        if not project.is_in_use and (count := project.facts.corrections):
            reporter.note(f"The corrections in {project.path.name} ({count:,}) are kept.")
        return project.forest.copy()

    def keep(
        self,
        label: str,
        forest: Forest,
        facts: Facts,
        reporter: Reporter,
        brought: Calibration | None = None,
    ) -> None:
        """The calibration that an import `brought` fills in what is unknown."""
        reporter.step("Saving the project", 0, 1)
        add_layers(self._results.add_missing_layer, reporter)
        facts = replace(facts, calibration=preferring(facts.calibration, brought or Calibration()))
        if project := self._project:
            tracing = project.store_tracing(forest, facts)
            hand_over = partial(self._study.switch, project, label, forest, tracing)
        else:
            project = until_taken_up(start_project(forest, facts, self._name), reporter)
            hand_over = partial(self._study.set_project, project)
        reporter.deliver(self._keeping_calibration, hand_over)

    def _keeping_calibration(self, hand_over: Callable[[], None]) -> None:
        """People fill it in while they wait."""
        typed = self._study.calibration
        hand_over()
        if typed != self._calibration:
            self._study.set_calibration(preferring(typed, self._study.calibration))


def until_taken_up(project: Project, reporter: Reporter) -> Project:
    """It is closed again if the job ends before a study has it."""

    @reporter.afterwards.callback
    def close() -> None:
        if not project.is_in_use:
            project.close()

    return project


def add_source(viewer: Viewer, source: Layer, reporter: Reporter) -> None:
    """In steps, since napari takes long to add a layer, to draw it and to show its controls."""

    def insert() -> None:
        if source not in viewer.layers:
            insert_unselected(viewer, source)

    def select() -> None:
        if source in viewer.layers:
            viewer.layers.selection.active = source

    for step in (insert, select):
        reporter.deliver(step)
        reporter.wait_for_window()


def add_layers(step: Callable[[], None], reporter: Reporter) -> None:
    for _ in range(STEPS_TO_ADD_LAYERS):
        reporter.deliver(step)
        reporter.wait_for_window()  # showing a layer is quick, but its first painting is not
