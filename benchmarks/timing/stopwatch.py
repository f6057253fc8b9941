"""Time a feature in Python, on the command line or in the window, and print a row for it."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import pairwise

import psutil
from common import row, timed


class Stopwatch:
    HEADINGS = "feature", "through", "seconds", "GB or longest stall"

    def python(self, name, function, *arguments, **options):
        result, seconds = timed(function, *arguments, **options)
        row(name, "Python", seconds, "")
        return result

    def command(self, name, *arguments):
        """From starting the program to its end, with the most memory that it and its own held."""
        began, most = time.perf_counter(), 0
        words = [sys.executable, "-m", "napari_lineage", *map(str, arguments)]
        process = psutil.Popen(words, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                most = max(most, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, words)
        row(name, "command", time.perf_counter() - began, f"{most / 1e9:.1f} GB")

    def window(self, name, start, until=lambda: True):
        """Call `start`, and run the event loop `until` the work is done and drawn.

        A stall is the time between two beats of a timer, in which a click would have waited.
        """
        from qtpy.QtCore import QEventLoop, Qt, QTimer

        loop, heart, beats, done = QEventLoop(), QTimer(), [time.perf_counter()], []

        def beat():
            beats.append(time.perf_counter())
            if not done and until():
                done.append(beats[-1])
            if done and beats[-1] - done[0] > 0.3:  # what was put off until afterwards counts too
                loop.quit()

        heart.setTimerType(Qt.TimerType.PreciseTimer)
        heart.timeout.connect(beat)
        start()
        heart.start(10)
        loop.exec()
        heart.stop()
        stall = max(after - before for before, after in pairwise(beats))
        row(name, "window", done[0] - beats[0], f"{1000 * stall:.0f} ms")


@contextmanager
def lineage_dock(clock):
    """The dock, in a window of a small laptop's size."""
    import napari
    from qtpy.QtTest import QTest

    from napari_lineage.gui.launch import dock_of

    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    QTest.qWait(500)
    clock.window("Open the dock", lambda: dock_of(viewer))
    try:
        yield dock_of(viewer)
    finally:
        viewer.close()
