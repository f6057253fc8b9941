"""Retraining. Each training is asked to take 3 seconds; the rest is its preparation."""

from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

import napari_lineage as nl
from napari_lineage.lineage.draft import drafted
from napari_lineage.lineage.records import KEPT
from napari_lineage.project import Project
from napari_lineage.teaching.corrections import cells_in_box, lesson_of_forest
from napari_lineage.teaching.suggestions import suggest_boxes
from napari_lineage.teaching.training_set import write_training_set
from timing.stopwatch import lineage_dock

MINUTES = 0.05


def complete_boxes(project):
    boxes = suggest_boxes(project.forest, np.empty((0, 5)), 3)
    rows = np.concatenate([cells_in_box(project.forest, box) for box in boxes])
    project.edit("Complete", drafted(project.forest, lambda draft: draft.pin(rows, KEPT))[0])
    project.facts = replace(project.facts, complete=tuple(map(tuple, boxes.tolist())))


def python(clock, inputs):
    with closing(Project(inputs.project)) as project:
        clock.python("Suggest and complete 3 boxes", complete_boxes, project)
        lesson = lesson_of_forest(project.forest, nl.open_movie(inputs.movie), project.facts)
    clock.python(
        "Export a training set", write_training_set, lesson, inputs.folder / "set", nl.Monitor()
    )


def command(clock, inputs):
    with closing(Project(inputs.project)) as project:
        complete_boxes(project)
    del project
    output = inputs.folder / "model.safetensors"
    clock.command("Train for 3 s", "train", inputs.project, "--minutes", MINUTES, "-o", output)


def window(clock, inputs):
    from napari_lineage.gui.jobs import is_at_work

    with lineage_dock(clock) as dock:
        opening = partial(dock.trace_tab.open_path, inputs.project)
        clock.window("Open the project", opening, lambda: not is_at_work())
        clock.window("Open the Train tab", lambda: dock.show_tab("Train"))
        tab = dock.train_tab
        tab.run.settings.fields["minutes"].write(MINUTES)
        for name, start in (
            ("Suggest a box", tab.box_panel.suggest_button.click),
            ("Complete a box", tab.box_panel.complete_button.click),
            ("Export a training set", lambda: tab.shelf.export(inputs.folder / "set")),
            ("Train for 3 s", tab.run.train_button.click),
        ):
            clock.window(name, start, lambda: not tab.busy)
        assert tab.run.outcome, tab.status.label.text()
