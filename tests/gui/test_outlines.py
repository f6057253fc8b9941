"""Painting, learning, the Outlines layer and the gallery, in a real window."""

import numpy as np
import pytest
import tifffile
from phase_contrast import dice, few_painted, film, roundest

from napari_lineage import Monitor
from napari_lineage.gui.colours import PALETTE, palette_index
from napari_lineage.gui.exchange.exporting import exporter
from napari_lineage.gui.outlines.panel import OutlinesPanel
from napari_lineage.lineage import edits

PATIENCE = 120_000  # ms; the first run compiles


@pytest.fixture(scope="module")
def culture():
    return film(2, frames=12, side=200, coverage=0.15, cycle=200)


@pytest.fixture
def panel(viewer, tab, culture, qtbot):
    viewer.add_image(culture.frames, name="culture")
    viewer.dims.set_point(0, 0)
    panel = OutlinesPanel(tab.session, tab)
    viewer.window.add_dock_widget(panel, area="left")
    qtbot.waitUntil(panel.learn_button.isEnabled, timeout=PATIENCE)
    return panel


@pytest.fixture
def use(panel, qtbot):
    """Presses a button, waits for all that follows, and returns the message."""

    def use(button=None):
        if button:
            assert button.isEnabled(), button.toolTip()
            button.click()
        qtbot.waitUntil(lambda: not (panel.busy or panel.trace_tab.status.busy), timeout=PATIENCE)
        return panel.status.label.text()

    return use


def test_from_paint_to_outlines_that_follow_edits(viewer, panel, use, culture, qtbot, tmp_path):
    view = panel.work.view
    assert "No cell is painted" in use(panel.learn_button)
    use(panel.cells_button)
    viewer.layers["Paint"].data[0] = few_painted(culture.labels[0])
    assert "learned: 6" in use(panel.learn_button)
    layer = viewer.layers["Outlines"]
    viewer.dims.set_point(0, 7)
    use()
    assert dice(layer.data[0], culture.labels[7]) > 0.8
    assert layer.translate[0] == 7

    assert "lineages" in use(panel.trace_button)
    forest = view.study.forest
    assert view.study.facts.detection.model == "culture outlines"
    rows = forest.cells_in(7)
    rows = rows[~forest.is_guess(rows)]

    def coloured_by_lineage():
        labels = layer.data[0][*forest.yx(rows).round().astype(int).T]
        colours = [layer.colormap.map(label) for label in labels]
        return np.allclose(colours, PALETTE[palette_index(forest.tree(rows))], atol=0.01)

    qtbot.waitUntil(coloured_by_lineage, timeout=10_000)
    row, before = int(rows[forest.parent[rows] >= 0][0]), layer.data.copy()
    view.study.edit("Break", lambda draft: edits.unlink(draft, row), repair=False)
    qtbot.waitUntil(coloured_by_lineage)
    view.study.edit("Delete", lambda draft: edits.delete(draft, row), repair=False)
    qtbot.waitUntil(lambda: layer.data[0][*forest.yx(row).round().astype(int)] == 0)
    view.study.undo(), view.study.undo()
    qtbot.waitUntil(lambda: np.array_equal(layer.data, before))

    exporter(view, tmp_path / "RES")(Monitor())
    mask = tifffile.imread(sorted((tmp_path / "RES").glob("*.tif"))[7])
    assert np.all(mask[before[0] > 0] > 0)
    assert dice(mask, before[0]) > 0.95

    viewer.layers.remove(layer)
    view.study.set_project(view.study.project)  # as when a project is opened
    qtbot.waitUntil(
        lambda: np.array_equal(view.outlines.layer.data, before) and view.outlines.shown
    )


def test_each_stroke_is_a_cell_and_the_paint_is_kept(viewer, panel, use, hand, culture, qtbot):
    use(panel.cells_button)
    hand.drag((50, 50), (50, 70))
    hand.drag((50, 60), (70, 60))
    hand.drag((120, 50), (120, 70))
    use(panel.background_button)
    hand.drag((160, 50), (160, 70))
    paint = viewer.layers["Paint"].data[0]
    assert paint[[50, 70, 120, 160], 60].tolist() == [2, 2, 3, 1]

    use(panel.erase_button)
    assert not viewer.layers["Paint"].data[0].any()
    viewer.layers["Paint"].undo()

    viewer.layers.remove("culture")
    viewer.add_image(culture.frames, name="again")
    qtbot.waitUntil(panel.learn_button.isEnabled)
    assert "paint is kept" in use()
    np.testing.assert_equal(panel.work.painting.frames(), {0: paint})


def test_a_click_fills_the_gallery_and_verdicts_reach_the_tracer(viewer, panel, use, hand, culture):
    use(panel.cells_button)
    viewer.layers["Paint"].data[0] = culture.labels[0] + 1
    use(panel.learn_button)
    t, y, x = roundest(culture.lineage)
    viewer.dims.set_point(0, t)
    use(panel.click_button)
    hand.click((y, x))
    assert "0 accepted, 0 rejected" in use()
    found, view = panel.work.found, panel.work.view
    assert panel.gallery.model().rowCount() == len(found.gallery) > 2
    of_a_part = type(panel.gallery)()
    of_a_part.display(found, panel.work.strips, 100)
    assert f"Frame {100 + found.t[found.gallery[0]]}" in of_a_part.model().index(0).data()
    use(panel.reject_button)
    assert view.frame == found.t[found.gallery[1]]
    assert "1 accepted, 1 rejected" in use(panel.accept_button)
    assert "1 accepted, 1 rejected" in use(panel.again_button)

    use(panel.trace_button)
    forest = view.study.forest
    cues = [
        forest.mitosis[forest.nearest(forest.rows_in(found.t[row]), found.yx[row], 10)[0]]
        for row in found.gallery[:3]
    ]
    assert cues == pytest.approx([0, 1, 0.8])
    use(panel.forget_button)
    assert panel.trace_tab.detection.read().mitosis is None
    assert not panel.gallery.isVisible()


def test_a_label_stack_is_shown_in_the_colours_of_its_lineages(viewer, tab, culture, qtbot):
    viewer.add_labels(culture.labels)
    tab.trace()
    view = tab.session.current
    qtbot.waitUntil(
        lambda: view.outlines.shown and view.outlines.layer.data.any(), timeout=PATIENCE
    )
    assert dice(view.outlines.layer.data[0], culture.labels[view.frame]) > 0.95


def test_without_a_movie_the_buttons_say_why(tab, qtbot):
    panel = OutlinesPanel(tab.session, tab)
    qtbot.addWidget(panel)
    assert not panel.learn_button.isEnabled()
    assert panel.learn_button.toolTip() == "Open a movie first."
    assert panel.minimumSizeHint().width() <= 300
