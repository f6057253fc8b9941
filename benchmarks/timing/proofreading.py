"""Opening a project, correcting it, reviewing it and tracing it again."""

from contextlib import closing
from functools import partial

import numpy as np

import napari_lineage as nl
from napari_lineage.lineage import Lineage, edits
from napari_lineage.lineage.draft import drafted
from napari_lineage.project import Project
from timing.stopwatch import lineage_dock

_MOST_RETRACED = 2_000_000  # cells; more take many minutes


def python(clock, inputs):
    from napari_lineage.proofreading.repair import ready_repairer
    from napari_lineage.proofreading.review import Review

    clock.python("Load a project", nl.load, inputs.project)
    with closing(clock.python("Open a project to edit", Project, inputs.project)) as project:
        forest = project.forest
        review = clock.python("Rank the doubtful places", Review, forest)
        repair = ready_repairer(forest)
        clock.python("Put a question", review.question)

        def delete(draft):
            edits.delete(draft, _middle_cell(forest))
            repair(draft)

        clock.python("Edit, repair and save", lambda: project.edit("", drafted(forest, delete)[0]))
        clock.python("Undo", project.undo)


def command(clock, inputs):
    """Proofreading has no command."""


def window(clock, inputs):
    from napari_lineage.gui.jobs import is_at_work

    with lineage_dock(clock) as dock:
        tab, viewer = dock.trace_tab, dock.session.viewer
        timed = partial(clock.window, until=lambda: not is_at_work())
        timed("Load the other tabs' modules", bool)
        timed(
            "Open a project",
            lambda: tab.open_path(inputs.project),
            until=lambda: not tab.status.busy,
        )
        view, tree = dock.session.current, viewer.window.dock_widgets["Lineage tree"]
        tools, forest = view.tools, view.study.forest
        timed("… and rank its doubtful places", bool)

        def gesture(name, action):
            timed(name, partial(tools.attempt, action))

        timed("Open the Proofread tab", lambda: dock.show_tab("Proofread"))
        view.show_frame(len(view.movie) - 2)
        timed("Step in time, with all cells in view", lambda: viewer.dims.set_point(0, 1e9))
        timed("Start the review, with its film strip", dock.proofread_tab.review.start_button.click)
        gesture("Answer, with the next film strip", view.reviewing.accept)
        view.reviewing.stop()
        gesture("Go to a cell", lambda: view.go_to(_middle_cell(forest), centre=True))
        gesture("Step in time", tools.to_child)
        gesture("Break a link", tools.unlink)
        gesture("Undo", tools.undo)
        gesture("Confirm a lineage", tools.confirm_lineage)
        timed("Colour the tree", lambda: tree.colouring.setCurrentText("By confidence"))
        timed("Sort the tree", lambda: tree.plot.arrange("Most doubtful first", "All lineages", ""))
        timed("Zoom out of the tree", lambda: tree.plot.setYRange(0, 1e6))
        timed("Save the tree", lambda: tree.save(inputs.folder / "tree.png"))
        tree.plot.setYRange(0, 16)
        dock.show_tab("Trace")
        if forest.size < _MOST_RETRACED:
            timed("Link again, keeping the corrections", tab.link_button.click)
        else:
            few = Lineage(np.arange(2), np.ones((2, 2)), np.arange(-1, 1))
            timed("Import two cells", lambda: tab.adopt(few, view.study.calibration))
        gesture("Undo a tracing or an import", tools.undo)
        timed("Save the project as", lambda: tab.projects.save_as(inputs.folder / "copy.lineage"))
        if forest.size < _MOST_RETRACED:
            timed("Add all tracks as a layer", tab.tracks_button.click)


def _middle_cell(forest):
    rows = forest.cells_in(forest.basis.shape[0] * 3 // 4)
    return forest.nearest(rows, np.divide(forest.basis.shape[1:], 2), np.inf)[0]
