import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
from clusters import threaded_client
from families import drawn
from qtpy.QtCore import QPointF, Qt
from qtpy.QtGui import QDesktopServices
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QFileDialog, QLineEdit, QMessageBox

from napari_lineage import open_movie, save
from napari_lineage.analysis import film
from napari_lineage.analysis.plots import figures
from napari_lineage.gui.jobs import is_at_work
from napari_lineage.gui.results import ResultsTab
from napari_lineage.lineage import edits, marks
from napari_lineage.project import read_project
from napari_lineage.settings import Calibration


@pytest.fixture
def results(dock):
    dock.show_tab("Results")
    return dock.findChild(ResultsTab)


@pytest.fixture
def settle(results, qtbot):
    """Waits for the plots and any work, and returns the statistics."""

    def settle():
        qtbot.waitUntil(lambda: not (results.live.stale or is_at_work()), timeout=120_000)
        return results.live.measured and results.live.measured.statistics

    return settle


@pytest.fixture
def study(opened, tab, finish, simulation):
    tab.adopt(simulation.lineage, Calibration())
    finish()
    return opened.study


@pytest.fixture
def pages(monkeypatch):
    """Those that would be opened in the browser."""
    opened = []
    monkeypatch.setattr(figures, "rendered", lambda *_, **__: b"")
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    return opened


def answer(monkeypatch, dialog, reply):
    monkeypatch.setattr(QFileDialog, dialog, lambda *_, **__: reply)


def click(view, x, y):
    place = view.mapFromScene(view.getViewBox().mapViewToScene(QPointF(x, y)))
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_plots_follow_edits_and_select_their_cells(study, results, settle, dock, qtbot):
    forest, before = study.forest, settle().growth.counts
    assert results.headlines["mean_speed"].text().endswith("µm/h")
    assert results.minimumSizeHint().width() <= 300
    study.edit("Delete", partial(edits.delete, row=int(forest.cells_in(0)[0])), repair=False)
    assert (before - settle().growth.counts).tolist() == [1] + [0] * 15
    qtbot.wait(20)
    click(results.view, 9 / 4, before[9])
    settle()
    assert sorted(study.selected) == sorted(forest.cells_in(9))
    assert results.session.current.frame == 9

    results.gallery_button.click()
    charts = results.live.measured.charts
    qtbot.waitUntil(lambda: len(results.gallery.views) == len(charts))
    qtbot.wait(20)
    click(results.gallery.views[list(charts).index("fates")], 0, 0.5)
    settle()
    assert sorted(study.selected) == np.flatnonzero(forest.children[:, 1] >= 0).tolist() != []

    results.gallery.close()
    dock.show_tab("Trace")
    shown = results.live.measured
    study.undo()
    qtbot.wait(250)
    assert results.live.measured is shown
    dock.show_tab("Results")
    assert settle().growth.counts.tolist() == before.tolist()

    study.set_calibration(Calibration())
    speed = settle().values["mean_speed"]
    assert results.prompt.isVisible()
    assert results.headlines["mean_speed"].text().endswith("px/frame")
    for name, value in ("pixel_size", 3), ("interval", 30):
        results.calibration.fields[name].setValue(value)
    assert settle().values["mean_speed"] == pytest.approx(6 * speed)
    assert not results.prompt.isVisible()


def test_limits_hold_for_plots_and_files(
    study, results, settle, viewer, hand, monkeypatch, tmp_path, pages
):
    forest, limits = study.forest, results.limits
    settle()
    limits.first.setValue(1)
    limits.last.setValue(2)
    assert settle().cells.frames.tolist() == [4, 5, 6, 7, 8]
    limits.draw_button.click()
    source = results.session.current.source
    hand.drag(*(source.data_to_world([0, *corner])[1:] for corner in ((-5, -5), (205, 130))))
    right = limits.read().region[0][1][1]
    assert right == pytest.approx(130, abs=1)
    inside = np.sum(forest.x[forest.cells_in(4, 8)] < right)
    assert 0 < settle().growth.counts.sum() == inside < len(forest.cells_in(4, 8))

    answer(monkeypatch, "getExistingDirectory", str(tmp_path))
    for button in results.tables_button, results.figures_button:
        button.click()
        settle()
    cells = tmp_path / "cultúre one tables/cells.csv"
    assert len(pd.read_csv(cells)) == inside
    assert (tmp_path / "cultúre one figures/trees.svg").exists()
    cells.write_text("mine")
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.No)
    results.tables_button.click()
    answer(monkeypatch, "getSaveFileName", (str(tmp_path / "a"), ""))
    for button in results.report_button, results.figure_button, results.video_button:
        settle()
        button.click()
    settle()
    assert cells.read_text() == "mine"
    assert sorted(path.suffix for path in tmp_path.glob("a.*")) == [".html", ".mp4", ".svg"]
    assert pages == [(tmp_path / "a.html").as_posix()]
    assert "a region of the field" in (tmp_path / "a.html").read_text("utf-8")

    viewer.layers.remove("Region")
    limits.confirmed.setChecked(True)
    settle()
    assert "No cells" in results.remark.text()
    row = int(forest.cells_in(5)[0])
    study.edit("Confirm", partial(marks.confirm_lineage, row=row), repair=False)
    assert settle().growth.counts[1] == np.sum(forest.tree(forest.cells_in(5)) == forest.tree(row))


def test_a_folder_is_traced_and_projects_are_compared(
    results, settle, tab, finish, movie_file, simulation, monkeypatch, pages, tmp_path, qtbot
):
    many = results.many
    assert results.report_button.toolTip() == "Trace a movie first."
    (tmp_path / "damaged.tif").write_text("no movie")
    (tmp_path / "unwanted.tif").write_text("no movie")
    tab.tracing.fields["gap"].write(2)
    answer(monkeypatch, "getExistingDirectory", str(tmp_path))
    many.batch_button.click()
    settle()
    table = many.dialog.table
    for text in "water", "drug":
        QTest.keyClick(table, text[0])
        QTest.keyClicks(table.findChildren(QLineEdit)[-1], text[1:])
        QTest.keyClick(table.findChildren(QLineEdit)[-1], Qt.Key.Key_Return)
        qtbot.wait(20)
    table.item(2, 0).setCheckState(Qt.CheckState.Unchecked)
    assert list(many.dialog.conditions.values()) == ["water", "drug"]
    table.selectRow(0)
    table.item(0, 1).setText("drug")
    with threaded_client() as client:
        fields = many.dialog.findChildren(QLineEdit)
        next(f for f in fields if f.placeholderText()).setText(client.scheduler.address)
        many.dialog.accept()
        settle()
    assert "1 traced, 1 failed" in many.status.label.text()
    assert pd.read_csv(tmp_path / "Lineages/summary.csv").condition.tolist() == ["drug"] * 2
    many.outcome_list.activated.emit(many.outcome_list.model().index(1, 0))
    finish()
    project = results.live.study.project.path
    assert project == tmp_path / "Lineages/cultúre one.lineage"
    assert read_project(project)[1].tracing.gap == 2
    assert settle().growth.counts.all()

    save(simulation.lineage, tmp_path / "truth.lineage", pixel_size=2, interval=15)
    answer(monkeypatch, "getOpenFileNames", ([str(project), str(tmp_path / "truth.lineage")], ""))
    answer(monkeypatch, "getSaveFileName", (str(tmp_path / "both.html"), ""))
    many.compare_button.click()
    many.dialog.table.item(1, 1).setText("water")
    many.dialog.control_box.setCurrentText("water")
    many.dialog.accept()
    settle()
    assert "drug against water" in (tmp_path / "both.html").read_text("utf-8")
    assert len(pages) == 2


def test_limits_count_in_the_whole_movie_however_a_part_is_turned(
    tab, finish, movie_file, results, settle, viewer, hand
):
    tab.open(lambda: open_movie(movie_file, frames=(4, 11), region=(40, 20, 200, 160)))
    finish()
    tab.adopt(drawn(*((0, [(30, x)] * 8, None) for x in (20, 60, 150))), Calibration())
    finish()
    limits, source = results.limits, results.session.current.source
    assert (settle().time(0), limits.first.value(), limits.last.value()) == (1, 1, 2.75)
    limits.first.setValue(2)
    viewer.dims.order, viewer.dims.ndisplay = (2, 0, 1), 3
    limits.draw_button.click()
    viewer.dims.transpose()
    hand.drag(*(source.data_to_world([0, *corner])[:0:-1] for corner in ((10, 5), (50, 100))))
    assert settle().growth.counts.tolist() == [2] * 4
    assert "from 2 h" in results.remark.text()


@pytest.mark.parametrize("trouble", ["remove the layers", "close the dock"])
def test_an_export_is_whole_or_absent(
    study, results, settle, viewer, dock, simulation, monkeypatch, tmp_path, qtbot, trouble
):
    settle()
    go_on, annotate, out = threading.Event(), film._annotate, tmp_path / "out"
    monkeypatch.setattr(film, "_annotate", lambda *words: go_on.wait(60) and annotate(*words))
    out.mkdir()
    answer(monkeypatch, "getSaveFileName", (str(out / "a.mp4"), ""))
    results.video_button.click()
    qtbot.waitUntil(lambda: any(out.iterdir()))
    results.gallery_button.click()
    if trouble == "close the dock":
        viewer.window.remove_dock_widget(dock)
        dock.deleteLater()
    else:
        viewer.layers.clear()
    qtbot.wait(50)
    go_on.set()
    qtbot.waitUntil(lambda: not is_at_work(), timeout=60_000)
    if trouble == "close the dock":
        assert not any(out.iterdir())
    else:
        assert len(open_movie(out / "a.mp4")) == len(simulation.frames)
        assert settle() is None
        assert not results.report_button.isEnabled()
