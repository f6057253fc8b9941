import pytest
from hand import Hand
from npe2 import PluginManifest
from qtpy.QtCore import Qt

from napari_lineage import open_movie
from napari_lineage.gui.jobs import is_at_work, stop_all

PATIENCE = 120_000  # ms; the first run compiles


@pytest.fixture
def viewer(make_napari_viewer, npe2pm, qtbot):
    viewer = make_napari_viewer(show=True)
    npe2pm.register(PluginManifest.from_distribution("napari-lineage"))
    npe2pm.register(PluginManifest.from_distribution("napari"))
    viewer.window.resize(1366, 768)
    yield viewer
    stop_all()
    qtbot.waitUntil(lambda: not is_at_work())


@pytest.fixture
def dock(viewer):
    return viewer.window.add_plugin_dock_widget("napari-lineage", "Lineage")[1]


@pytest.fixture
def tab(dock):
    return dock.trace_tab


@pytest.fixture
def finish(qtbot, tab):
    """Waits for the work to end, and returns the message."""

    def finish():
        qtbot.waitUntil(lambda: not tab.status.busy, timeout=PATIENCE)
        return tab.status.label.text()

    return finish


@pytest.fixture
def press(qtbot, tab, finish):
    tab.advanced.expand(animate=False)

    def press(button, *, wait=True):
        qtbot.waitUntil(lambda: button.height() > 10)
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        return finish() if wait else None

    return press


@pytest.fixture
def opened(tab, movie_file, finish):
    tab.open(lambda: open_movie(movie_file))
    finish()
    return tab.session.current


@pytest.fixture
def traced(opened, tab, press):
    assert "lineages" in press(tab.trace_button)
    return opened


@pytest.fixture
def tree(viewer, traced, qtbot):
    qtbot.wait(100)
    return viewer.window.dock_widgets["Lineage tree"]


@pytest.fixture
def proofread(dock, traced, qtbot):
    dock.show_tab("Proofread")
    qtbot.waitUntil(lambda: traced.study.review is not None, timeout=PATIENCE)
    return dock.proofread_tab


@pytest.fixture
def hand(dock, qtbot):
    return Hand(dock)
