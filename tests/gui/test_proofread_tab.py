import numpy as np
import pytest
from qtpy.QtTest import QTest

from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.lineage.records import CONFIRMED
from napari_lineage.project import read_project


@pytest.fixture
def agree(viewer, tab):
    """The layer, the forest and the file say the same."""

    def agree():
        view, layer = tab.session.current, viewer.layers["Cells"]
        forest = view.study.forest
        assert np.array_equal(layer.data[:, 1:], forest.yx(forest.cells_in(view.frame)))
        saved = read_project(view.study.project.path)[0]
        assert saved.records().tobytes() == forest.records(np.arange(saved.size)).tobytes()

    return agree


def plain_cells(forest, t):
    """Detected cells in the middle of a track."""
    rows = forest.cells_in(t)
    parent, (child, sister) = forest.parent[rows], forest.children[rows].T
    plain = (parent >= 0) & (child >= 0) & (sister < 0) & (forest.children[parent, 1] < 0)
    return rows[plain & ~forest.is_guess(rows) & ~forest.is_guess(parent)]


def test_edits_by_clicks_and_keys(traced, proofread, hand, agree):
    forest = traced.study.forest
    before, (first, second, third, *_) = forest.records().tobytes(), plain_cells(forest, 6)
    parents = forest.parent[[first, second]].tolist()
    hand.click_cell(first)
    for shown in (True, False):
        hand.key("F")
        assert traced.refocused.shown == shown
    hand.key("Left")
    assert (traced.study.selected.tolist(), traced.frame) == (parents[:1], 5)
    hand.key("Right")
    hand.click_cell(second, shift=True)
    hand.key("A")
    assert "same frame" in proofread.message.text()
    hand.key("S")
    assert forest.parent[[second, first]].tolist() == parents
    hand.key("Ctrl+Z")
    assert forest.parent[[first, second]].tolist() == parents
    hand.key("Ctrl+Shift+Z")
    assert forest.parent[[second, first]].tolist() == parents
    hand.key("Z")

    hand.click_cell(first)
    hand.key("B")
    assert forest.parent[first] != parents[0]
    hand.click_cell(parents[1])
    hand.click_cell(first, shift=True)
    hand.key("V")
    assert forest.children_of(parents[1]) == sorted([first, second])
    hand.click_cell(third, shift=True)
    hand.press(proofread.buttons["link"])
    assert "cannot have a third" in proofread.message.text()
    hand.click_cell(first)
    hand.key("Down")
    assert traced.study.selected.tolist() == [second]

    hand.click_cell(third)
    hand.drag(forest.yx(third), goal := forest.yx(third) + 6)
    assert forest.yx(third) == pytest.approx(goal, abs=1)
    count = len(forest.cells_in(6))
    hand.key("X")
    assert len(forest.cells_in(6)) == count + 1
    hand.click_cell(third, shift=True)
    hand.key("M")
    hand.key("C")
    assert forest.pins[traced.study.selected] & CONFIRMED == CONFIRMED
    hand.key("D")
    assert len(forest.cells_in(6)) == count - 1
    agree()
    while proofread.buttons["undo"].isEnabled():
        hand.press(proofread.buttons["undo"])
    assert forest.records()[: len(before) // forest.records().itemsize].tobytes() == before
    agree()


def test_keys_work_in_the_tree_and_leave_other_layers_alone(viewer, traced, proofread, tree, hand):
    forest = traced.study.forest
    row = plain_cells(forest, 6)[0]
    hand.click_branch(tree.plot, row)
    tree.window().activateWindow()
    QTest.qWaitForWindowActive(tree.window())
    tree.plot.setFocus()
    hand.key("D", tree.plot)
    assert not forest.alive[row]
    hand.key("Z", tree.plot)
    hand.click_cell(row)
    proofread.advanced.expand(animate=False)
    proofread.texts["name"].setFocus()
    QTest.keyClicks(proofread.texts["name"], "dabs")
    hand.key("Return", proofread.texts["name"])
    assert set(lineage_of(forest).columns["name"]) == {"", "dabs"}
    assert forest.alive[row]

    theirs = viewer.add_points(ndim=3)
    hand.canvas.setFocus()
    hand.key("S")
    assert (theirs.mode, traced.study.project.to_undo) == ("select", "Set the name")


def test_naparis_own_tools_become_edits(viewer, traced, proofread, hand, agree, qtbot):
    forest, layer = traced.study.forest, viewer.layers["Cells"]
    row = plain_cells(forest, 6)[0]
    traced.show_frame(6)
    layer.mode = "transform"
    assert layer.mode == "pan_zoom"
    layer.mode = "add"
    hand.click((100.0, 7.0))
    assert forest.nearest(forest.cells_in(6), (100, 7), 1)
    layer.mode = "select"
    hand.drag(forest.yx(row), goal := forest.yx(row) + 6)
    assert forest.yx(row) == pytest.approx(goal, abs=3)
    agree()
    hand.click_cell(row)
    assert traced.study.selected.tolist() == [row]
    hand.key("Backspace")
    assert not forest.alive[row]
    for meddle in (
        lambda: layer.add([6, -50, -50]),
        lambda: setattr(layer, "data", layer.data[:3]),
        lambda: setattr(layer, "data", None),
    ):
        meddle()
        qtbot.wait(5)
        assert traced.study.project.to_undo == "Delete a cell"
        agree()


def test_reviewing_with_keys(traced, proofread, tree, hand, agree, qtbot):
    study, panel = traced.study, proofread.review
    hand.click_cell(plain_cells(study.forest, 6)[0])
    hand.key("B")
    hand.key("Esc")
    panel.selected_only.setChecked(True)
    hand.press(panel.start_button)
    assert "Click a cell of each lineage" in proofread.message.text()
    panel.selected_only.setChecked(False)
    expected = study.review.errors_left
    hand.press(panel.start_button)
    first = traced.reviewing.question
    assert (panel.question.text(), traced.frame) == (first.text, study.forest.t[first.row])
    qtbot.waitUntil(lambda: len(tree.strip.pictures) > 3, timeout=20_000)
    hand.key("Shift+N")
    assert panel.answers.currentRow() == len(first.answers) - 1
    hand.key("N")
    hand.key("N")
    assert panel.answers.currentRow() == 1
    hand.key("Return")
    assert first.wording(first.answers[1]) in study.project.to_undo
    hand.key("Z")
    assert traced.reviewing.question.row == first.row
    hand.key("K")
    while question := traced.reviewing.question:
        assert question.row != first.row
        hand.key("Return")
    assert "No doubtful place" in proofread.message.text()
    assert study.review.errors_left < expected
    assert not tree.strip.isVisible()
    agree()


def test_a_forest_is_drawn_from_nothing(dock, opened, hand, agree):
    dock.show_tab("Proofread")
    hand.press(dock.proofread_tab.modes.button(2))
    opened.show_frame(0)
    for x in (50, 54, 58):
        hand.click((60, x))
    opened.tools.choose(1, extend=False)
    opened.show_frame(2)
    hand.click((90, 58))
    hand.key("Esc")
    hand.click((120, 120))
    assert lineage_of(opened.study.forest).parent.tolist() == [-1, 0, 1, 1, -1]
    agree()
