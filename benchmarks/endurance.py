"""Random gestures on two movies in one window, with memory. Needs a display, and no data."""

import argparse
import os
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import napari
import psutil
from common import row
from qtpy.QtTest import QTest

from napari_lineage import open_movie
from napari_lineage.gui.launch import dock_of
from napari_lineage.optics.simulator import Behaviour, Scene, simulate

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from monkey import Monkey


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gestures", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--paint-every", type=int, default=10, help="gestures")
    options, faults = parser.parse_args(), []

    def fault(*exception):
        faults.append(exception[1])
        traceback.print_exception(*exception)

    sys.excepthook = fault
    warnings.filterwarnings("error", module="napari_lineage")
    viewer = napari.Viewer()
    viewer.window.resize(900, 600)
    tab = dock_of(viewer).trace_tab
    scene = Scene(frames=16, shape=(200, 264), behaviour=Behaviour(cycle=500, speed=0.25))
    for seed in (1, 2):
        tab.open(lambda seed=seed: open_movie(simulate(scene, seed).frames), then=tab.trace)
        while tab.status.busy:
            QTest.qWait(20)
    monkey = Monkey(dock_of(viewer), options.seed)
    row("gestures", "seconds", "GB", "faults")
    began = time.monotonic()
    for count in range(1, options.gestures + 1):
        # Painting in software takes most of the time, and quick hands outrun it too.
        monkey.dock.window().setUpdatesEnabled(count % options.paint_every == 0)
        try:
            monkey.act()
            if count % 50 == 0:
                monkey.check()
        except Exception:
            fault(*sys.exc_info())
        if count % (options.gestures // 10) == 0:
            gigabytes = psutil.Process().memory_info().rss / 1e9
            row(count, round(time.monotonic() - began), gigabytes, len(faults))
    monkey.dock.trace_tab.trace_button.click()
    viewer.close()  # in the middle of a run


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as os.environ["XDG_DATA_HOME"]:
        main()
