import threading
import time

import dask.array as da
import numpy as np
import pytest
import tifffile
from families import drawn
from forests import assert_same
from napari.components import ViewerModel
from napari.layers import Layer
from npe2 import PluginManifest
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication, QFileDialog, QInputDialog, QMessageBox, QPushButton

from napari_lineage import LineageError, exchange, open_movie
from napari_lineage.gui import jobs
from napari_lineage.gui.exchange import readers
from napari_lineage.gui.exchange.columns_dialog import ColumnsDialog
from napari_lineage.gui.exchange.panel import ExchangePanel
from napari_lineage.gui.exchange.part import PartChooser, PartDialog
from napari_lineage.gui.exchange.waiting import waited_for
from napari_lineage.gui.launch import dock_of
from napari_lineage.gui.sources import calibration_of, movie_of, squeezed
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.settings import Calibration

PLUGIN = {"plugin": "napari-lineage"}
FRAMES = np.random.default_rng(0).integers(0, 255, (24, 2, 40, 50), np.uint8)
FAMILY = drawn((0, [(10, 10)] * 20, None), (20, [(20, 10), (21, 10)], 0), (20, [(8, 24)] * 3, 0))


@pytest.fixture
def hyperstack(tmp_path):
    metadata = {"axes": "TCYX", "unit": "um", "finterval": 300}
    path = tmp_path / "movie.tif"
    tifffile.imwrite(path, FRAMES, imagej=True, resolution=(2, 2), metadata=metadata)
    return path


@pytest.fixture
def settle(qtbot):
    def settle(*panels):
        qtbot.waitUntil(lambda: not any(each.status.busy for each in panels), timeout=60_000)
        return panels[-1].status.label.text()

    return settle


def shown(dock):
    return lineage_of(dock.session.current.study.forest)


def test_dropped_files_open_and_our_layers_save_the_whole_movie(viewer, hyperstack, settle):
    folder = hyperstack.parent
    layers = viewer.open(hyperstack, **PLUGIN)
    assert [(layer.name, layer.visible) for layer in layers] == [
        ("movie 1", False),
        ("movie 0", True),
    ]
    exchange.save(FAMILY, folder / "a.geff")
    viewer.open(folder / "a.geff", **PLUGIN)
    dock = dock_of(viewer)
    assert "1 division" in settle(dock.trace_tab)
    assert dock.session.current.source is layers[1]
    assert_same(FAMILY, shown(dock))

    cells, tracks = viewer.layers["Cells"], viewer.layers["Tracks"]
    assert len(cells.data) == 1
    cells.save(folder / "by napari.csv", plugin="napari")
    cells.save(folder / "b.xml")
    tracks.save(folder / "b.ctc")
    viewer.layers.save(folder / "b.lineage")
    for name in ("by napari.csv", "b.xml", "b.ctc", "b.lineage"):
        assert_same(FAMILY, exchange.as_lineage(folder / name))
    assert exchange.load(folder / "b.xml").calibration == Calibration(0.5, 5)
    assert len(type(cells).create(*cells.as_layer_data_tuple()).data) == len(FAMILY)

    viewer.layers.clear()
    viewer.open(folder / "b.lineage", **PLUGIN)
    assert "1 division" in settle(dock.trace_tab)
    assert dock.session.current.study.project.path == folder / "b.lineage"
    assert np.array_equal(dock.session.current.movie, FRAMES[:, 0])


def test_an_import_without_a_movie_is_named_after_its_file(tab, settle, tmp_path):
    exchange.save(FAMILY, tmp_path / "well B2.xml")
    tab.open_path(tmp_path / "well B2.xml")
    assert "1 division" in settle(tab)
    assert tab.session.current.study.project.path.name == "well B2.lineage"


def test_the_panel_imports_and_exports(viewer, dock, hyperstack, settle, monkeypatch, qtbot):
    folder, tab = hyperstack.parent, dock.trace_tab
    panel = ExchangePanel(dock.session, tab)
    dock.addTab(panel, "Exchange")
    dock.blockSignals(True)
    dock.setCurrentWidget(panel)
    assert panel.export_button.toolTip() == "Trace the movie first."
    viewer.open(hyperstack, **PLUGIN)

    (folder / "a.csv").write_text("Zelle;Bild;H (µm);V (µm)\nA;1;2,5;4\nA;2;3;5\n", "utf-8")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, **__: (folder / "a.csv", ""))
    panel.import_button.click()
    assert "columns t, y, x" in settle(tab, panel)
    dialog = panel.findChild(ColumnsDialog)
    assert not dialog.import_button.isEnabled()
    for role, text in {"t": "Bild", "x": "H (µm)", "y": "V (µm)", "track": "Zelle"}.items():
        dialog.boxes[role].setCurrentText(text)
    assert dialog.length_unit.currentText() == "µm"
    assert dialog.first_frame.currentText() == "1"
    dialog.import_button.click()
    assert "1 track" in settle(tab, panel)
    assert "replaced" not in panel.status.label.text()
    assert_same(drawn((0, [(8, 5), (10, 6)], None)), shown(dock))

    merging = [[1, 0, 5, 5], [2, 0, 5, 9], [3, 1, 5, 6]]
    theirs = viewer.add_tracks(merging, graph={3: [1, 2]})
    panel.layer_button.click()
    assert "Resolved 1 merge" in settle(tab, panel)
    assert "replaced the lineage of movie 0. Undo" in panel.status.label.text()
    study = dock.session.current.study
    qtbot.waitUntil(lambda: study.review is not None, timeout=60_000)
    assert study.review.question() is not None
    theirs.save(folder / "theirs.geff")
    assert_same(shown(dock), exchange.as_lineage(folder / "theirs.geff"))

    def export(name, answer=None):
        chosen = str(folder / name), "TrackMate (*.xml)"
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: chosen)
        monkeypatch.setattr(QMessageBox, "exec", lambda _: answer)
        panel.export_button.click()
        return settle(tab, panel)

    (folder / "b.xml").write_text("precious")
    export("b", QMessageBox.StandardButton.No)
    assert (folder / "b.xml").read_text() == "precious"
    assert "Saved" in export("b", QMessageBox.StandardButton.Yes)
    assert_same(shown(dock), exchange.as_lineage(folder / "b.xml"))
    assert "is an input" in export("a.csv")
    assert "is an input" in export("movie.lineage")

    (folder / "found.csv").write_text("t,y,x,score\n0,1,2,0.7\n")
    panel.importer.open(folder / "found.csv")
    assert "Points layer" in settle(tab, panel)
    assert viewer.layers["found"].features["score"].tolist() == [0.7]


def test_the_lineage_of_another_movie_is_asked_about(viewer, tab, settle, hand, tmp_path):
    for name in ("A1.tif", "A2.tif"):
        tifffile.imwrite(tmp_path / name, FRAMES[:, 0])
    exchange.save(FAMILY, tmp_path / "a.xml", pixel_size=0.5, movie=open_movie(tmp_path / "A1.tif"))
    viewer.open(tmp_path / "A2.tif", **PLUGIN)
    study = tab.session.current.study

    def answer(text):
        tab.open_path(tmp_path / "a.xml")
        assert "made on A1.tif, not on A2.tif" in settle(tab)
        buttons = [each for each in tab.findChildren(QPushButton) if each.isVisible()]
        hand.press(next(each for each in buttons if text in each.text()))
        return settle(tab)

    answer("Cancel")
    assert "1 division" in answer("separately")
    assert tab.session.current.movie.name == "A1.tif"
    assert tab.session.current.study.project.path == tmp_path / "A1.lineage"
    assert (study.project, study.calibration) == (None, Calibration())
    tab.source_box.activated.emit(0)
    assert "Took the movie's pixel size (0.5 µm) from a.xml" in answer("this movie")
    assert_same(FAMILY, lineage_of(study.forest))
    assert "To replace the lineage that A1.tif has" in answer("separately")
    assert tab.session.current.is_blank
    assert tab.session.current.source.data.shape == (24, 40, 50)


def test_positions_in_micrometres_ask_for_the_pixel_size(viewer, tab, settle, tmp_path):
    viewer.add_image(FRAMES[:, 0])
    (tmp_path / "a.csv").write_text("track,frame,x (um),y (um)\n1,0,5,4\n1,1,6,5\n")
    tab.open_path(tmp_path / "a.csv")
    assert "Give the pixel size" in settle(tab)
    tab.findChild(QInputDialog).setDoubleValue(0.5)
    tab.findChild(QInputDialog).accept()
    assert "1 track" in settle(tab)
    study = tab.session.current.study
    assert_same(drawn((0, [(8, 10), (10, 12)], None)), lineage_of(study.forest))
    assert study.calibration == Calibration(0.5)


def test_napari_waits_for_slow_work_behind_a_dialog_that_cancels_it(qtbot):
    def in_dialog(act):
        QTimer.singleShot(0, lambda: act(QApplication.activeModalWidget()))

    def endless(monitor):
        while True:
            monitor.step("Working", 1, 2)
            time.sleep(0.01)

    in_dialog(lambda dialog: dialog.findChild(QPushButton).click())
    with pytest.raises(LineageError, match="Saving was cancelled"):
        waited_for("Saving", endless)
    seen = threading.Event()
    in_dialog(lambda _: seen.set())
    assert waited_for("Saving", lambda _: seen.wait(60))
    with pytest.raises(ZeroDivisionError):
        waited_for("Saving", lambda _: 1 / 0)
    qtbot.waitUntil(lambda: not jobs.is_at_work())


def test_a_part_of_any_layer_can_be_chosen(viewer, dock, hyperstack, settle):
    chooser = dock.trace_tab.findChild(PartChooser)
    assert not chooser.button.isEnabled()
    pyramid = [da.from_array(FRAMES), da.from_array(FRAMES[..., ::2, ::2])]
    for open_it in (lambda: viewer.open(hyperstack), lambda: viewer.add_image(pyramid)):
        viewer.layers.clear()
        open_it()
        chooser.button.click()
        settle(dock.trace_tab)
        dialog = [each for each in chooser.findChildren(PartDialog) if each.isVisible()].pop()
        dialog.left.setValue(30)
        dialog.view_button.click()
        assert dialog.left.value() == 0
        dialog.channel.setCurrentIndex(1)
        for box, value in {
            dialog.first: 3,
            dialog.last: 9,
            dialog.left: 20,
            dialog.bottom: 29,
        }.items():
            box.setValue(value)
        dialog.right.setValue(49)
        dialog.accept()
        view = dock.session.current
        assert np.array_equal(view.movie, FRAMES[3:10, 1, :30, 20:])
        assert (view.movie.origin, view.frame) == ((3, 0, 20), 0)


def test_without_a_window_a_lineage_is_a_tracks_layer(tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "current_viewer", lambda: None)
    exchange.save(FAMILY, tmp_path / "a.xml")
    (data,) = readers.get_reader(str(tmp_path / "a.xml"))(str(tmp_path / "a.xml"))
    assert Layer.create(*data).graph == {2: [1], 3: [1]}


def test_what_other_readers_made(tmp_path, npe2pm):
    npe2pm.register(PluginManifest.from_distribution("napari"))
    viewer = ViewerModel()
    lazy = viewer.add_image(da.from_array(FRAMES[:, :1]), scale=(30, 1, 2, 2))
    lazy.units = ("s", "pixel", "um", "um")
    assert calibration_of(lazy) == calibration_of(squeezed(lazy)) == Calibration(2, 0.5)
    assert np.array_equal(movie_of(squeezed(lazy)), FRAMES[:, 0])
    assert squeezed(squeezed(lazy)) is None
    metadata = {"axes": "ZYX", "unit": "um", "spacing": 3}
    tifffile.imwrite(tmp_path / "deep.tif", FRAMES[:, 0], imagej=True, metadata=metadata)
    with pytest.raises(LineageError, match="3D stack"):
        movie_of(viewer.open(tmp_path / "deep.tif")[0])
    labels = np.zeros((2, 9, 9), np.uint16)
    tifffile.imwrite(tmp_path / "masks.tif", labels)
    assert readers.read_movie(str(tmp_path / "masks.tif"))[0][2] == "labels"
