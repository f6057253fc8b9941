import shutil
import weakref

import numpy as np
import pytest
from pictures import fluorescence, phase_contrast, wandering_cells
from threads import one_thread  # noqa: F401

from napari_lineage import Monitor
from napari_lineage.detection.library import load_model, saved_models
from napari_lineage.detection.model import Model
from napari_lineage.detection.training.validation import Tally
from napari_lineage.gui.interpreter import collect_everything
from napari_lineage.gui.jobs import is_at_work
from napari_lineage.gui.launch import dock_of
from napari_lineage.gui.trace_tab import TraceTab
from napari_lineage.gui.train import run_panel
from napari_lineage.lineage.records import KEPT, REMOVED
from napari_lineage.teaching import api
from napari_lineage.teaching.outcome import Outcome

PATIENCE = 120_000
TRUTH, SHAPE = wandering_cells(16, side=5)
FRAMES = phase_contrast(TRUTH, SHAPE, 16)


@pytest.fixture
def train(dock):
    dock.show_tab("Train")
    return dock.train_tab


@pytest.fixture
def wait(train, qtbot):
    def wait():
        qtbot.waitUntil(lambda: not train.busy, timeout=PATIENCE)
        return train.status.label.text()

    return wait


def test_trace_correct_export_train_and_trace_again(
    traced, train, hand, wait, finish, qtbot, tmp_path, monkeypatch
):
    assert "Correct some cells first" in train.run.train_button.toolTip()
    hand.press(train.box_panel.suggest_button)
    wait()
    hand.press(train.box_panel.complete_button)
    traced.viewer.reset_view()
    forest = traced.study.forest
    row = forest.cells_in(0 if traced.frame else 1)[0]
    deleted = forest.t[row], *forest.yx(row)
    hand.click_cell(row)
    traced.tools.delete()
    qtbot.waitUntil(lambda: "false cell" in train.summary.text())
    learned = traced.viewer.layers["To be learned"]
    assert learned.data[learned.symbol == "x"].tolist() == [list(deleted)]
    kept = np.count_nonzero(forest.pins & KEPT)

    train.shelf.export(tmp_path / "set")
    assert "Wrote" in wait()
    train.shelf.add_set(tmp_path / "set")
    assert "false cell" in wait()

    # A second of training may or may not help, and the rest needs a new detector.
    monkeypatch.setattr(Outcome, "improved", True)
    train.run.settings.fields["minutes"].write(0.02)
    train.run.name.setText("Mine")
    hand.press(train.run.train_button)
    assert train.run.stop_button.isVisible()
    assert not traced.study.locks
    assert "before and" in wait()
    assert list(saved_models()) == ["Mine"]
    assert len(train.run.curves.f1.getData()[0]) == len(train.run.curves.epochs) > 0

    hand.press(train.run.again_button)
    assert "lineages" in finish()
    assert "lineages" in train.status.label.text()
    forest = traced.study.forest
    assert traced.study.facts.detection.model == "Mine"
    assert np.count_nonzero(forest.alive & (forest.pins & KEPT > 0)) == kept
    assert np.allclose(forest.yx(forest.pins == REMOVED)[0], deleted[1:])

    train.shelf.save_model(tmp_path / "gift.safetensors")
    train.shelf.take_model(tmp_path / "gift.safetensors")
    assert wait() == "Saved as “gift”, and chosen."


@pytest.fixture
def boxed(viewer, train, hand, wait, qtbot):
    """A movie with a box that was drawn, and whose cells were clicked."""
    viewer.add_image(FRAMES, name="Phase")
    view = train.session.current
    qtbot.waitUntil(lambda: "draw a box" in train.summary.text())
    hand.press(train.box_panel.draw_button)
    wait()
    hand.drag([4, 4], [100, 130])
    assert np.allclose(train.box_panel.boxes.open[1:], [4, 4, 100, 130], atol=2)
    cells = TRUTH.yx[(TRUTH.t == view.frame) & (TRUTH.yx < [100, 130]).all(1)]
    for yx in cells:
        hand.click(yx)
    wait()
    assert f"{len(cells)} marked cells" in train.summary.text()
    return view


def test_draw_a_box_click_its_cells_train_and_stop(boxed, train, hand, wait, qtbot):
    run, cells = train.run, boxed.study.forest.alive.sum()
    assert "yellow box first" in train.box_panel.draw_button.toolTip()
    for count in (cells + 1, cells):  # a second click takes a wrong mark away
        hand.click([6, 6])
        assert boxed.study.forest.alive.sum() == count
    run.settings.fields["minutes"].write(0.1)
    hand.press(run.train_button)
    assert (len(boxed.study.facts.complete), boxed.tools.mode) == (1, "select")
    qtbot.waitUntil(lambda: bool(run.curves.epochs) or not train.status.busy, timeout=PATIENCE)
    hand.press(run.stop_button)
    assert wait().endswith("Saved as “Phase”, and chosen.")
    assert run.outcome.model.cell_sizes[0] == pytest.approx(16, rel=0.2)


def test_another_movie_shows_none_of_these_marks(viewer, boxed, train, wait, qtbot):
    names = {layer.name for layer in viewer.layers}
    viewer.add_image(FRAMES[:, ::-1], name="Other")
    wait()
    assert [layer.name for layer in viewer.layers if layer.visible] == ["Other"]
    assert (boxed.tools.mode, train.run.train_button.isEnabled()) == ("select", False)
    other = weakref.ref(train.session.current)
    train.box_panel.boxes.layer.ensure()
    viewer.layers.remove("Other")
    qtbot.waitUntil(lambda: {layer.name for layer in viewer.layers} == names)
    qtbot.waitUntil(lambda: not (train.busy or is_at_work()), timeout=PATIENCE)
    collect_everything()
    assert other() is None
    assert "marked cells" in train.summary.text()


def test_no_trained_detector_is_lost(boxed, train, hand, wait, monkeypatch, data_folder, tmp_path):
    model, used = load_model("default", Monitor()), []
    worse = Outcome(model, model, Tally(9, 1, 0), Tally(9, 0, 2))
    monkeypatch.setattr(api, "train", lambda *_, **__: worse)
    monkeypatch.setattr(TraceTab, "trace", lambda tab: used.append(tab.detection.read().model))
    hand.press(train.run.train_button)
    assert "the old one stays" in wait()
    assert (train.shelf.model, saved_models()) == ("default", {})
    assert "anyway" in train.run.again_button.text()
    hand.press(train.run.again_button)
    assert used == list(saved_models()) == ["Phase"]

    shutil.rmtree(data_folder / "models")
    (data_folder / "models").touch()  # so that nothing can be saved there
    monkeypatch.setattr(Outcome, "improved", True)
    hand.press(train.run.train_button)
    assert "another place" in wait()
    spare = tmp_path / "spare.safetensors"
    monkeypatch.setattr(run_panel, "ask_where_to_save_model", lambda *_: spare)
    hand.press(train.run.again_button)
    assert (used[1], Model.load(spare).imaging) == (str(spare), "hologram")


def test_boxes_follow_undo_and_outlive_the_dock(viewer, dock, traced, train, hand, wait, qtbot):
    train.box_panel.frame_button.click()
    for step, count in ((traced.tools.undo, 0), (traced.tools.redo, 1)):
        step()
        wait()
        assert len(traced.study.facts.complete) == bool(len(viewer.layers["Boxes"].data)) == count
    viewer.layers.remove("To be learned")
    viewer.dims.ndisplay = 3
    hand.press(train.box_panel.draw_button)
    wait()
    assert "in 2D" in train.box_panel.hint.text()
    viewer.dims.ndisplay = 2
    hand.press(train.run.train_button)
    names = [layer.name for layer in viewer.layers]

    viewer.window.remove_dock_widget(dock)
    dock.deleteLater()
    qtbot.waitUntil(lambda: not is_at_work(), timeout=PATIENCE)
    again = dock_of(viewer)
    again.show_tab("Train")
    qtbot.waitUntil(lambda: "complete boxes in 1 frame" in again.train_tab.summary.text())
    assert [layer.name for layer in viewer.layers] == names
    again.train_tab.box_panel.remove_button.click()
    assert not traced.study.facts.complete


def test_nuclei_are_registered_by_clicks(viewer, train, hand, wait, qtbot):
    nuclei = viewer.add_image(fluorescence(TRUTH, SHAPE, 16)[:, 6:, 9:], name="Nuclei")
    viewer.add_image(FRAMES, name="Phase")
    train.nuclei_fold.expand(animate=False)
    qtbot.waitUntil(lambda: train.nuclei.layer_box.count() == 2)
    train.nuclei.layer_box.setCurrentIndex(1)
    train.nuclei.layer_box.activated.emit(1)
    train.nuclei.pairs_button.click()
    for yx in np.array([[20, 20], [30, 150], [150, 30], [140, 140]]):
        hand.click(yx)
        assert nuclei.visible
        hand.click(yx - [6, 9])
    assert train.nuclei.status.label.text().startswith("4 pairs fit to 0.")
    train.nuclei.trace_button.click()
    wait()
    assert "press Train" in train.nuclei.status.label.text()
    shown = viewer.layers["To be learned"].data
    truth = TRUTH.yx[TRUTH.t == train.session.current.frame]
    assert len(shown) == len(truth)
    assert np.linalg.norm(shown[:, None, 1:] - truth, axis=2).min(1).max() < 3
