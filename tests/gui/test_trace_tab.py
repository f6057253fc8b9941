import threading

import numpy as np
import pytest
from qtpy.QtCore import QPoint, QPointF, Qt
from qtpy.QtGui import QWheelEvent
from qtpy.QtWidgets import QApplication, QFileDialog, QMessageBox

import napari_lineage as nl
from napari_lineage.errors import NotAHologram
from napari_lineage.gui.jobs import is_at_work
from napari_lineage.gui.launch import open_in
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.project import read_project


@pytest.fixture
def stalled(tab, simulation, finish, qtbot, press):
    """A run that is stuck reading frame 12, until the returned event is set."""
    reached, release = threading.Event(), threading.Event()

    def read(t):
        if t == 12 and threading.current_thread() is not threading.main_thread():
            reached.set()
            release.wait(60)
        return simulation.frames[t]

    tab.open(lambda: nl.movie.Movie(read, simulation.frames.shape, simulation.frames.dtype))
    finish()
    press(tab.trace_button, wait=False)
    qtbot.waitUntil(reached.is_set, timeout=120_000)
    yield release
    release.set()


def test_without_a_movie_the_buttons_say_why(tab):
    assert not tab.trace_button.isEnabled()
    assert tab.trace_button.toolTip() == "Open a movie first."
    assert "Drop a movie" in tab.status.label.text()


def test_trace_shows_all_layers_and_saves_the_whole_movie(viewer, traced, tab, simulation):
    names = [layer.name for layer in viewer.layers]
    assert names[1:] == [
        "Refocused",
        "Heat map",
        "Detections",
        "Clusters",
        "Tracks",
        "Highlights",
        "Cells",
    ]
    assert tab.calibration.read() == nl.settings.Calibration(2, 15)
    tab.calibration.fields["interval"].setValue(60)
    forest, facts = read_project(traced.study.project.path)
    assert nl.score(lineage_of(forest), simulation.lineage).tra > 0.93
    assert facts.calibration.interval == 60


def test_layers_follow_time_scale_and_translation(viewer, traced, tab, qtbot, press):
    image, lineage = traced.source, lineage_of(traced.study.forest)
    image.scale, image.translate = (15, 2, 2), (30, 100, -50)
    for layer in viewer.layers:
        layer.visible = True
    division = lineage.t[lineage.mothers].max() + 1
    for frame in (0, division):
        viewer.dims.set_point(0, 30 + 15 * frame)
        cells = viewer.layers["Cells"]
        assert np.array_equal(cells.data[:, 1:], lineage.yx[lineage.t == frame])
    assert viewer.layers["Tracks"].graph
    for name in ("Cells", "Tracks", "Detections", "Clusters"):
        assert viewer.layers[name].data_to_world((1, 2, 3)) == image.data_to_world((1, 2, 3))
    qtbot.waitUntil(lambda: not (traced.heat.busy or traced.refocused.busy), timeout=60_000)
    for name in ("Heat map", "Refocused"):
        values = [
            viewer.layers[name].get_value(cells.data_to_world(cell), world=True)
            for cell in cells.data
        ]
        assert np.median([value or 0 for value in values]) > 0.3
    press(tab.tracks_button)
    assert len(viewer.layers["All tracks"].data) == len(lineage)
    assert len(viewer.layers["All tracks"].graph) == 2 * len(lineage.mothers)


def test_steps_run_one_at_a_time(viewer, opened, tab, press):
    assert tab.link_button.toolTip() == "Find the cells first."
    viewer.dims.set_point(0, 5)
    assert "cells in this frame" in press(tab.preview_button)
    assert set(viewer.layers["Detections"].data[:, 0]) == {5}
    assert "cells in all frames" in press(tab.find_button)
    assert "Cells" not in viewer.layers
    tab.tracing.write(nl.TracingSettings("paper"))
    assert "lineages" in press(tab.link_button)
    assert "confidence" not in lineage_of(opened.study.forest).columns


def test_the_slider_overrules_the_focus(viewer, opened, tab, press, qtbot):
    tab.focus_slider.setValue(590)
    qtbot.waitUntil(lambda: not opened.refocused.busy, timeout=60_000)
    assert viewer.layers["Refocused"].visible
    assert viewer.layers["Refocused"].data.shape == (1, 200, 264)
    press(tab.preview_button)
    assert opened.study.detector.focus == tab.detection.read().focus == pytest.approx(258, abs=1)


def test_cancel_acts_even_while_the_work_is_stuck(viewer, tab, stalled, press, qtbot):
    assert "Wait until" in tab.trace_button.toolTip()
    press(tab.status.cancel_button, wait=False)
    assert not tab.status.busy
    stalled.set()
    qtbot.waitUntil(lambda: not is_at_work(), timeout=60_000)
    assert tab.status.label.text() == "Cancelled."
    assert "Cells" not in viewer.layers
    assert "lineages" in press(tab.trace_button)


def test_removing_the_movie_stops_the_run(viewer, tab, stalled):
    viewer.layers.remove("The movie")
    assert not tab.status.busy
    assert "The movie was removed" in tab.status.label.text()


def test_closing_the_dock_stops_the_run(viewer, tab, stalled, qtbot):
    study = tab.session.current.study
    with qtbot.waitSignal(tab.destroyed):
        dock = next(iter(viewer.window.dock_widgets.values()))
        viewer.window.remove_dock_widget(dock)
        dock.deleteLater()
    stalled.set()
    qtbot.waitUntil(lambda: not is_at_work(), timeout=60_000)
    assert study.forest is None


def test_results_outlive_their_layers_and_a_failed_run(viewer, traced, tab, press, tmp_path):
    before = traced.study.forest
    viewer.layers.remove("Tracks")
    viewer.dims.set_point(0, 2)
    (tmp_path / "bad.safetensors").write_text("no model")
    tab.detection.write(nl.DetectionSettings(str(tmp_path / "bad.safetensors")))
    assert "damaged" in press(tab.trace_button)
    viewer.layers.remove(traced.source)
    assert tab.session.current.study.forest is before
    assert tab.tracks_button.isEnabled()


def test_two_movies_keep_their_own_results(viewer, traced, tab, simulation, press):
    first = traced.study.forest
    viewer.add_image(simulation.frames[0], name="still")
    assert tab.source_box.currentText() == "still"
    assert "0 divisions" in press(tab.trace_button)
    assert traced.study.forest is first
    viewer.dims.order = (0, 2, 1)
    viewer.dims.ndisplay = 3
    viewer.dims.ndisplay = 2
    assert len(viewer.layers["Cells [1]"].data) == len(lineage_of(tab.session.current.study.forest))


def test_only_the_chosen_movie_is_on_display(viewer, traced, tab, simulation):
    def shown():
        return {layer.name for layer in viewer.layers if layer.visible}

    at_first, summary = shown(), tab.status.label.text()
    viewer.dims.set_point(0, 12)
    viewer.add_image(simulation.frames[:4, :51, :81], name="small")
    assert (shown(), tab.status.label.text()) == ({"small"}, "Press Trace.")
    assert (viewer.dims.point[0], *viewer.scene.camera.center[1:]) == (3, 25, 40)
    viewer.add_image(simulation.frames[:4, :51, :81], name="channel", blending="additive")
    assert shown() == {"small", "channel"}
    viewer.layers.remove("channel")
    tab.source_box.activated.emit(0)
    assert (shown(), tab.status.label.text()) == (at_first, summary)
    assert np.allclose(viewer.layers["Cells"].data[:, 0], 3)
    assert viewer.layers.selection.active is traced.source
    assert viewer.dims.axis_labels[0] == "frame"


@pytest.mark.parametrize(
    ("name", "cause"), [("a.nd2", "not a kind of movie"), ("a.tif", "damaged"), ("a.xml", "a.xml")]
)
def test_opening_a_bad_file_gets_a_message(viewer, tab, press, tmp_path, monkeypatch, name, cause):
    (tmp_path / name).write_text("hello")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / name), ""))
    assert cause in press(tab.open_button)
    assert not viewer.layers


def test_a_points_layer_is_linked(viewer, tab, simulation, press):
    truth = simulation.lineage
    viewer.add_points(np.column_stack([truth.t, truth.yx]))
    assert not tab.preview_button.isEnabled()
    press(tab.trace_button)
    assert nl.score(lineage_of(tab.session.current.study.forest), truth).tra > 0.97


def test_a_file_opened_by_napari_brings_its_calibration(viewer, tab, movie_file):
    viewer.open(movie_file, plugin="napari")
    assert tab.calibration.read() == nl.settings.Calibration(2, 15)


@pytest.mark.parametrize(
    ("shape", "cause"), [((3, 40, 40), "blank"), ((2, 5, 40, 40), "further axes")]
)
def test_bad_layers_get_a_message(viewer, tab, press, shape, cause):
    viewer.add_image(np.zeros(shape))
    assert cause in press(tab.trace_button)
    assert len(viewer.layers) == 1


def test_a_number_is_typed_over_unknown_and_not_changed_by_scrolling(viewer, tab, qtbot):
    viewer.add_image(np.zeros((3, 40, 40)))
    field, study, at = tab.calibration.fields["interval"], tab.session.current.study, QPointF(9, 9)
    nothing = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    tab.setFocus()
    QApplication.sendEvent(field, QWheelEvent(at, at, QPoint(), QPoint(0, 120), *nothing, False))
    assert study.calibration.interval is None
    tab.window().activateWindow()
    qtbot.waitUntil(tab.isActiveWindow)
    field.setFocus(Qt.FocusReason.MouseFocusReason)
    qtbot.wait(5)
    qtbot.keyClicks(field, "1")
    viewer.layers[0].name = "renamed meanwhile"
    qtbot.keyClicks(field, "2\r")
    assert study.calibration.interval == 12


def test_a_dialog_after_removing_a_layer_does_not_crash(viewer, tab, qtbot):
    for _ in range(2):
        layer = viewer.add_image(np.zeros((4, 40, 50), np.uint8))
        viewer.add_points([[0, 1, 1]])
        qtbot.wait(50)
        viewer.layers.remove(layer)
        qtbot.wait(50)
        dialog = QMessageBox(tab)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()
        qtbot.wait(50)
        dialog.accept()
        qtbot.wait(50)
    assert viewer.screenshot(flash=False).any()


def test_a_movie_that_is_no_hologram_leads_to_the_train_tab(dock, opened, tab, press, monkeypatch):
    def refuse(*_, **__):
        raise NotAHologram("It has no rings.")

    assert not tab.teach_button.isVisible()
    monkeypatch.setattr("napari_lineage.pipeline.prepare_detector", refuse)
    assert press(tab.trace_button) == "It has no rings."
    press(tab.teach_button)
    assert dock.train_tab.isVisible()


def test_the_demo_traces_the_sample(viewer, qtbot):
    tab = open_in(viewer, None).trace_tab
    qtbot.waitUntil(lambda: "divisions" in tab.status.label.text(), timeout=120_000)
    assert np.array_equal(
        viewer.open_sample("napari-lineage", "culture")[0].data, viewer.layers[0].data
    )
    assert viewer.window.geometry()[2:] == (1366, 768)
