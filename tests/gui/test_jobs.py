import gc
import subprocess
import sys
import threading
import time
import weakref

import numpy as np
import pytest
from qtpy.QtCore import QObject, QTimer

from napari_lineage import LineageError
from napari_lineage.gui.interpreter import collect_everything, keep_responsive_for
from napari_lineage.gui.jobs import Errand, is_at_work


@pytest.fixture
def run(qtbot):
    """Returns the messages of failure."""

    def run(work):
        messages = []
        Errand(messages.append).start(work)
        qtbot.waitUntil(lambda: not is_at_work())
        return messages

    return run


def test_the_window_gets_a_turn_after_each_slow_delivery(run):
    events = []

    def slow(number):
        events.append(number)
        QTimer.singleShot(0, lambda: events.append("turn"))
        time.sleep(0.03)

    run(lambda reporter: [reporter.deliver(slow, number) for number in range(3)])
    assert events == [0, "turn", 1, "turn", 2, "turn"]


def test_a_finished_job_holds_on_to_nothing(run):
    large = np.zeros(3)
    held = weakref.ref(large)
    run(lambda reporter, large=large: reporter.deliver(len, large))
    del large
    assert held() is None


def test_a_refused_delivery_fails_the_job_and_drops_the_rest(run):
    def refuse():
        raise LineageError("The disk is full.")

    done = []

    def work(reporter):
        reporter.afterwards.callback(done.append, "tidied")
        reporter.deliver(refuse)
        reporter.deliver(done.append, "went on")

    assert (run(work), done) == (["The disk is full."], ["tidied"])


def test_what_the_system_refuses_is_no_fault_of_the_plugin(run, tmp_path):
    (message,) = run(lambda _: (tmp_path / "gone.tif").read_bytes())
    assert "gone.tif could not be used" in message


def test_work_waits_for_the_files_of_cancelled_work(qtbot):
    claimed, release, events = threading.Event(), threading.Event(), []

    def stuck(reporter):
        reporter.claim_files()
        reporter.afterwards.callback(events.append, "closed")
        claimed.set()
        release.wait(60)

    errand = Errand(events.append)
    errand.start(stuck)
    assert claimed.wait(60)
    errand.start(lambda reporter: (reporter.claim_files(), events.append("opened")))
    qtbot.wait(50)
    release.set()
    qtbot.waitUntil(lambda: not is_at_work())
    assert events == ["closed", "opened"]


def test_the_program_ends_cleanly_while_work_ignores_cancel():
    program = """
import threading
from qtpy.QtCore import QCoreApplication
from napari_lineage.gui.jobs import Job

def work(_):
    try:
        begun.set()
        while True:
            pass
    finally:
        print("unwound")

application, begun = QCoreApplication([]), threading.Event()
Job(work).start()
begun.wait()
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=100)
    assert (ended.returncode, ended.stdout.strip(), ended.stderr) == (0, b"unwound", b"")


def test_garbage_that_was_left_out_of_collections_can_be_freed(qtbot):
    class Knot:
        pass

    knot, owner, interval = Knot(), QObject(), sys.getswitchinterval()
    knot.itself, held = knot, weakref.ref(knot)
    keep_responsive_for(owner)
    gc.freeze()
    del knot
    gc.collect()
    assert held()
    collect_everything()
    assert held() is None
    with qtbot.waitSignal(owner.destroyed):
        owner.deleteLater()
    assert sys.getswitchinterval() == interval
