import shutil

import numpy as np
import pytest
from monkey import failing_disk
from qtpy.QtWidgets import QFileDialog

import napari_lineage as nl
from napari_lineage.gui.jobs import is_at_work
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.project import Project
from napari_lineage.settings import Calibration


@pytest.fixture
def corrected(viewer, traced):
    """The project's path and the place of a deleted cell, with the movie closed again."""
    forest = traced.study.forest
    traced.go_to(row := forest.cells_in(5)[3])
    traced.tools.delete()
    traced.study.set_calibration(Calibration(2, 60))
    path = traced.study.project.path
    viewer.layers.clear()
    return path, forest.yx(row)


def has_cell(tab, yx):
    forest = tab.session.current.study.forest
    return bool(forest.nearest(forest.cells_in(5), yx, 2))


def test_the_same_movie_offers_to_resume(corrected, tab, movie_file, finish, press, qtbot, viewer):
    path, deleted = corrected
    assert path == movie_file.with_suffix(".lineage")
    for button in (tab.projects.resume_button, tab.trace_button, tab.projects.afresh_button):
        viewer.layers.clear()
        tab.open(lambda: nl.open_movie(movie_file))
        finish()
        qtbot.waitUntil(tab.projects.resume_button.isVisible)
        assert "corrections (1)" in tab.projects.label.text()
        assert "lineages" in press(button)
        study, afresh = tab.session.current.study, button is tab.projects.afresh_button
        assert (has_cell(tab, deleted), study.project.path != path) == (afresh, afresh)
    assert Project(path).to_undo == "Trace again"


def test_a_moved_folder_and_a_missing_movie(
    corrected, tab, movie_file, finish, viewer, tmp_path_factory, monkeypatch, simulation
):
    path, deleted = corrected
    folder = tmp_path_factory.mktemp("elsewhere") / "moved"
    shutil.move(path.parent, folder)
    tab.open_project(folder / path.name)
    assert "lineages" in finish()
    view = tab.session.current
    assert np.array_equal(view.source.data, simulation.frames)
    assert (tab.calibration.read(), "Refocused" in viewer.layers) == (Calibration(2, 60), True)
    view.tools.undo()
    assert has_cell(tab, deleted)

    viewer.layers.clear()
    renamed = (folder / movie_file.name).rename(folder / "renamed.tif")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: ("", ""))
    tab.open_project(folder / path.name)
    assert "is missing" in finish()
    assert tab.session.current.study.project.to_redo == "Delete a cell"
    assert tab.trace_button.toolTip() == "Open a movie first."
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(renamed), ""))
    tab.projects.find_button.click()
    finish()
    assert tab.session.current.study.facts.movie.path == renamed
    assert tab.trace_button.isEnabled()


def test_a_project_that_is_open_elsewhere_is_left_alone(corrected, tab, finish):
    elsewhere = Project(corrected[0])
    tab.open_project(corrected[0])
    assert "open in another window" in finish()
    elsewhere.close()


def test_tracing_again_locks_edits_and_can_be_undone(
    traced, tab, finish, tmp_path, monkeypatch, qtbot
):
    before = lineage_of(traced.study.forest)
    traced.go_to(traced.study.forest.cells_in(5)[3])
    tab.trace_with(tracer="lap")
    with pytest.raises(nl.LineageError, match="Wait until"):
        traced.tools.delete()
    finish()
    assert traced.study.facts.tracing.tracer == "lap"
    tab.projects.save_as(tmp_path / "copy.lineage")
    finish()
    traced.tools.undo()
    assert np.array_equal(lineage_of(traced.study.forest).parent, before.parent)
    assert (tab.tracing.read().tracer, traced.study.project.path.name) == (
        "default",
        "copy.lineage",
    )

    monkeypatch.setattr("napari_lineage.project.project._QUICKLY_READ", 0)
    traced.tools.redo()
    with pytest.raises(nl.LineageError, match="being read"):
        traced.tools.undo()
    qtbot.waitUntil(lambda: not traced.study.locks, timeout=60_000)
    assert tab.tracing.read().tracer == "lap"


def test_a_cancelled_run_lets_go_of_the_earlier_project(
    corrected, tab, movie_file, finish, qtbot, monkeypatch
):
    tab.open(lambda: nl.open_movie(movie_file))
    finish()
    monkeypatch.setattr(
        "napari_lineage.proofreading.retracing.retrace",
        lambda *_, monitor, **__: (
            monitor.deliver(tab.status.cancel, "Cancelled."),
            monitor.wait_for_window(),
        ),
    )
    tab.trace()
    assert finish().startswith("Cancelled.")
    qtbot.waitUntil(lambda: not is_at_work(), timeout=60_000)
    Project(corrected[0]).close()


def test_an_edit_that_cannot_be_saved_is_refused_in_any_tab(traced, hand, monkeypatch):
    shown, forest = [], traced.study.forest
    monkeypatch.setattr("napari_lineage.gui.session.show_warning", shown.append)
    hand.click_cell(row := forest.cells_in(5)[3])
    with failing_disk(traced.study.project, "read-only"):
        hand.key("D")
    assert forest.alive[row]
    assert "nothing was changed" in shown[0]
    hand.key("D")
    assert not forest.alive[row]


def test_imports_join_a_movie_that_they_fit(opened, tab, finish, simulation, data_folder):
    truth = simulation.lineage
    tab.adopt(truth, Calibration())
    assert truth.summary() in finish()
    assert opened.study.facts.movie.shape == simulation.frames.shape
    study = opened.study
    study.set_calibration(Calibration(None, 15))
    tab.adopt(truth, Calibration(0.7, 99))
    finish()
    for step, pixel_size in ((bool, 0.7), (study.undo, None), (study.redo, 0.7)):
        step()
        assert tab.calibration.read() == study.facts.calibration == Calibration(pixel_size, 15)
    study.set_calibration(Calibration(3, 15))
    study.undo()
    assert study.calibration == Calibration(3, 15)

    tab.adopt(nl.Lineage(truth.t, 3 * truth.yx, truth.parent), Calibration(0.5))
    assert "does not fit" in finish()
    view = tab.session.current
    assert view.is_blank
    assert (view.study.calibration.pixel_size, view.study.project.path.parent.parent) == (
        0.5,
        data_folder,
    )


def test_a_calibration_typed_during_the_first_tracing_is_kept(opened, tab, finish):
    tab.trace()
    tab.calibration.fields["interval"].setValue(7)
    finish()
    assert opened.study.facts.calibration == tab.calibration.read() == Calibration(2, 7)
