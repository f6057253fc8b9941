"""Real clicks and keys on a simulated project of 500,000 cells. Needs a display, and no data."""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import napari
import numpy as np
import tifffile
from common import peak_gigabytes, row
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

import napari_lineage as nl
from napari_lineage.gui.dock import LineageDock
from napari_lineage.gui.jobs import is_at_work
from napari_lineage.project import Facts, MovieReference, save_project

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cultures import detect, true_lineage
from hand import Hand

FRAMES, SIDE = 228, 2000


def make_project(path):
    truth = true_lineage(frames=FRAMES, side=SIDE, interval=4, coverage=0.1, speed=0.4)
    frame = np.random.default_rng(0).integers(90, 110, (SIDE, SIDE), np.uint8)
    movie = path.with_suffix(".tif")
    tifffile.imwrite(movie, (frame for _ in range(FRAMES)), shape=(FRAMES, SIDE, SIDE), dtype="u1")
    save_project(nl.link(detect(truth)), path, Facts(MovieReference.of(nl.open_movie(movie))))


def timed_gestures(dock, rounds):
    """Each time runs from the event to the end of the repaint that it causes."""
    view, hand, seconds = dock.session.current, Hand(dock), defaultdict(list)
    forest, rng = view.study.forest, np.random.default_rng(0)

    def clock(name, gesture, *arguments):
        began = time.perf_counter()
        gesture(*arguments)
        QApplication.processEvents()
        seconds[name].append(time.perf_counter() - began)

    view.zoom_to(400)
    for i in range(rounds):
        cell = rng.choice(forest.cells_in(rng.integers(5, FRAMES - 5)))
        view.go_to(cell, centre=True)
        hand.key("Esc")
        clock("select", hand.click, forest.yx(cell))
        if (key := "DBSCX"[i % 5]) == "S":
            other = forest.nearest(forest.cells_in(view.frame), forest.yx(cell), np.inf)[1]
            hand.click_cell(other, shift=True)
        clock("edit", hand.key, key)
        if view.study.project.to_undo:
            clock("undo", hand.key, "Z")
        for _ in range(3):
            clock("step in time", hand.key, "Right")
    view.reviewing.start()
    for _ in range(rounds // 2):
        while is_at_work():  # nobody answers before the film strip is there
            QTest.qWait(5)
        QTest.qWait(50)
        clock("answer", hand.key, "Return")
    while view.study.project.to_undo:
        view.study.undo()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keeps the project for the next run")
    parser.add_argument("--rounds", type=int, default=100)
    options = parser.parse_args()
    path = (options.folder or Path(tempfile.mkdtemp())) / "large.lineage"
    if not path.exists():
        make_project(path)
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    viewer.window.add_dock_widget(dock := LineageDock(viewer), name="Lineage")
    QApplication.processEvents()

    began, times = time.perf_counter(), []
    dock.trace_tab.open_project(path)
    for ready in (
        lambda: not dock.trace_tab.status.busy,
        lambda: dock.session.current.study.review,
    ):
        while not ready():
            QApplication.processEvents()
            time.sleep(0.002)
        times.append(time.perf_counter() - began)
    dock.show_tab("Proofread")
    forest = dock.session.current.study.forest
    row("cells", "lineages", "seconds to open", "to the queue")
    row(int(forest.alive.sum()), forest.summary(), *times)
    row("gesture", "median ms", "95th percentile")
    for name, seconds in timed_gestures(dock, options.rounds).items():
        row(name, *np.quantile(1000 * np.array(seconds), [0.5, 0.95]).round().astype(int))
    row("GB", peak_gigabytes())
    viewer.close()


if __name__ == "__main__":
    main()
