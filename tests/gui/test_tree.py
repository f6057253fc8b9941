from xml.etree import ElementTree

import imageio.v3 as iio
import numpy as np
import pytest

from napari_lineage import open_movie
from napari_lineage.gui.jobs import is_at_work
from napari_lineage.gui.tree.branches import COLOURINGS, time_axis


def drawn(tree):
    return set(tree.plot.trees.tree[1:])


def test_clicks_select_in_the_tree_and_in_the_image(viewer, traced, tree, hand):
    forest = traced.study.forest
    assert traced.movie.shape[1] * viewer.scene.camera.zoom <= viewer.canvas.size[0]
    mother = np.flatnonzero(forest.children[:, 1] >= 0)[-1]
    hand.click_branch(tree.plot, forest.parent[mother])
    assert traced.study.selected.tolist() == [forest.parent[mother]]
    assert viewer.dims.point[0] == forest.t[mother] - 1
    assert np.allclose(viewer.layers["Highlights"].data[0, 1:], forest.yx(forest.parent[mother]))

    other = forest.cells_in(3)[5]
    hand.click_cell(other)
    trees = tree.plot.trees
    line = trees.line[trees.numbers(forest.track[other])]
    assert np.ravel(tree.plot.marker.getData()).tolist() == [3, line]
    assert tree.plot.getAxis("bottom").labelText == "Time (h)"

    tree.scroll_bar.setValue(tree.scroll_bar.maximum())
    assert tree.plot.viewRange()[1][1] >= trees.line.max()

    tree.follow.setChecked(True)
    viewer.dims.set_point(0, 4)
    assert np.allclose(viewer.scene.camera.center[1:], forest.yx(forest.children[other, 0]))


def test_a_part_counts_the_whole_movies_frames(viewer, traced, tree, tab, hand, press, finish):
    tab.open(lambda: open_movie(traced.movie, frames=(9, 14)))
    finish()
    assert not len(tree.plot.marker.getData()[0])
    press(tab.trace_button)
    view, plot = tab.session.current, tree.plot
    drawn = np.concatenate([curve.xData for curve in plot._curves])
    assert np.allclose([drawn.min(), drawn.max()], [9, 14], atol=0.21)
    row = view.study.forest.cells_in(2)[0]
    hand.click_branch(plot, row)
    assert view.study.selected.tolist() == [row]
    assert plot.marker.getData()[0].tolist() == [viewer.dims.current_step[0]] == [11]
    assert viewer.dims.axis_labels[0] == "frame"
    for layer in viewer.layers[: viewer.layers.index(view.source)]:
        viewer.layers.remove(layer)
    view.show_frame(3)
    assert (viewer.dims.axis_labels[0], plot._now.value()) == ("frame 12", 12)


@pytest.mark.parametrize(
    ("interval", "axis"),
    [
        (None, (1, "Frame")),
        (30, (0.5, "Time (h)")),
        (1, (1, "Time (min)")),
        (0.01, (0.6, "Time (s)")),
    ],
)
def test_a_short_movie_is_not_timed_in_hours(interval, axis):
    assert time_axis(interval, 100) == pytest.approx(axis)


def test_sorting_filtering_colouring_and_saving(traced, tree, hand, tmp_path, qtbot):
    forest, plot = traced.study.forest, tree.plot
    everything, row = drawn(tree), forest.cells_in(0)[-1]
    sizes = np.bincount(forest.tree(np.flatnonzero(forest.alive)))
    assert sizes[plot.trees.tree[1 + plot.trees.line[1:].argmin()]] == sizes.max()
    traced.tools.set_text(row, "name", "<b>$x & y")
    plot.arrange("By name", "All lineages", "")
    assert plot.trees.tree[1 + plot.trees.line[1:].argmin()] == row
    for colouring in COLOURINGS:
        tree.colouring.setCurrentText(colouring)
        assert sum(len(item.xData) for item in plot._curves)
    tree.save(tmp_path / "tree.svg")
    tree.save(tmp_path / "tree.png")
    qtbot.waitUntil(lambda: not is_at_work(), timeout=60_000)
    assert ElementTree.parse(tmp_path / "tree.svg").getroot().tag.endswith("svg")
    assert iio.imread(tmp_path / "tree.png").std() > 5

    for cell in forest.cells_in(7)[:6]:
        traced.go_to(cell)
        traced.tools.attempt(traced.tools.delete_track if cell % 2 else traced.tools.unlink)
    traced.tools.undo()
    assert plot.trees.start[1:].tolist() == np.unique(forest.track[forest.alive]).tolist()
    while traced.study.project.to_undo != "Set the name":
        traced.tools.undo()

    tree.search.setText("X & Y")
    assert drawn(tree) == {row}
    plot.arrange("Earliest first", "With divisions", "")
    assert drawn(tree) == set(forest.tree(forest.children[:, 1] >= 0))
    traced.study.select([row])
    plot.arrange("Most doubtful first", "Selected only", "")
    assert drawn(tree) == {row}
    traced.tools.confirm_lineage()
    plot.arrange("Largest first", "Not confirmed", "")
    assert row not in drawn(tree)
    assert len(drawn(tree)) >= len(everything) - 2
