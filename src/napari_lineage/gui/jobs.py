"""Work in the background, with its news delivered in the window's thread.

The threads are plain ones. napari keeps each of its own workers, and all that it refers to, until
the window closes, and waits for them to finish before it quits.
"""

import atexit
import ctypes
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from typing import Any

from qtpy.QtCore import QObject, QTimer, Signal

from napari_lineage.errors import Cancelled, LineageError
from napari_lineage.files import explained
from napari_lineage.gui.turns import in_turn
from napari_lineage.monitor import Monitor

Work = Callable[["Reporter"], None]
_REPORT_EVERY = 0.2  # seconds; each report has the whole window composed
_PATIENCE = 1.0  # seconds for work to notice that the program ends

_unfinished: dict["Job", threading.Thread] = {}
_importing = threading.Lock()


class Job(QObject):
    """Runs `work(monitor)`. Once cancelled, it is over at once and delivers nothing more."""

    progressed = Signal(str, float, float)  # stage, share done, seconds left or -1
    noted = Signal(str)
    failed = Signal(str)
    ended = Signal()
    _news = Signal(object)

    def __init__(self, work: Work) -> None:
        super().__init__()
        self.running = True
        self.failure: type[LineageError] | None = None
        self._work, self._reporter = work, Reporter(self)
        self._news.connect(self._queue)

    def start(self) -> None:
        # The thread alone holds the work, so whatever that refers to is freed when it is done.
        _unfinished[self] = thread = threading.Thread(
            target=self._run, args=[self._work], daemon=True
        )
        del self._work
        thread.start()

    def cancel(self) -> None:
        self._reporter.cancel()
        self._deliver(self._end)

    def abandon(self) -> None:
        """Stop without a word, because whoever listened is gone."""
        self._reporter.cancel()
        self.running = False

    def _run(self, work: Work) -> None:
        deliver = self._reporter.deliver
        try:
            with _importing:
                self._reporter.check()
            work(self._reporter)
        except Cancelled:
            pass
        except LineageError as error:
            self.failure = type(error)
            deliver(self.failed.emit, str(error))
        except OSError as error:
            deliver(self.failed.emit, explained(error))
        except MemoryError:
            deliver(
                self.failed.emit, "The memory is full. Close other programs, or crop the movie."
            )
        except Exception as error:
            deliver(self.failed.emit, f"The plugin has a fault ({error!r}). Please report it.")
            deliver(_raise, error)
        finally:
            self._news.emit(self._wind_up)

    def _queue(self, step: Callable[[], None]) -> None:
        in_turn(step)

    def _deliver(self, news: Callable[[], None]) -> None:
        if not self.running:
            return
        try:
            news()
        except LineageError as error:  # what the worker sent next relies on this step
            self.failed.emit(str(error))
            self.cancel()

    def _wind_up(self) -> None:
        _unfinished.pop(self).join()
        self._reporter.afterwards.close()
        self._deliver(self._end)

    def _end(self) -> None:
        self.running = False
        self.ended.emit()


class Reporter(Monitor):
    """The worker's side of a job.

    What is put on the stack `afterwards` is done in the window's thread when the work has stopped,
    for whatever reason.
    """

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.afterwards = ExitStack()
        self._job, self._holds_files = job, False
        self._stage, self._began, self._reported = "", 0.0, 0.0

    def deliver(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Call `function` in the window's thread, unless the job is cancelled by then.

        Calls come in order, and the window gets a turn after each slow one.
        """
        if not self.cancelled:
            self._job._news.emit(partial(self._job._deliver, partial(function, *arguments)))

    def wait_for_window(self) -> None:
        """Leave it the processor until it has shown what was delivered so far."""
        shown = threading.Event()
        self.deliver(QTimer.singleShot, 0, shown.set)  # timers come after painting
        while not shown.wait(0.02):
            self.check()

    def claim_files(self) -> None:
        """Before opening a project: wait until cancelled work has let go of its own."""
        while any(job._reporter._is_letting_go for job in list(_unfinished)):
            self.check()
            time.sleep(0.02)
        self._holds_files = True

    @property
    def _is_letting_go(self) -> bool:
        return self._holds_files and self.cancelled

    def show(self, stage: str, done: float, total: float) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._began = stage, now
        elif now - self._reported < _REPORT_EVERY:
            return
        self._reported, spent = now, now - self._began
        left = spent * (total - done) / done if done and spent > 1 else -1.0
        self.deliver(self._job.progressed.emit, stage, done / total, left)

    def note(self, message: str) -> None:
        self.deliver(self._job.noted.emit, message)


class Errand:
    """Work of which only the newest counts. `failed` is given its message."""

    def __init__(self, failed: Callable[[str], object], owner: QObject | None = None) -> None:
        self._failed = failed
        self._job: Job | None = None
        if owner:
            owner.destroyed.connect(self.stop)

    @property
    def running(self) -> bool:
        return self._job is not None and self._job.running

    def start(self, work: Work, ended: Callable[[], object] | None = None) -> None:
        self.stop()
        self._job = Job(work)
        self._job.failed.connect(self._failed)
        if ended:
            self._job.ended.connect(ended)
        self._job.start()

    def stop(self) -> None:
        if self._job:
            self._job.abandon()


def import_in_background(modules: Iterable[str]) -> None:
    """Jobs wait for it, since two threads that import one package can each get half of it."""

    def work(_: Reporter) -> None:
        with _importing:
            for module in modules:
                import_module(module)

    Job(work).start()


def is_at_work() -> bool:
    """Also if the work was cancelled and has yet to notice."""
    return bool(_unfinished)


@atexit.register
def stop_all() -> None:
    """Cancel all work and wait for it, or the libraries would be unloaded under its feet."""
    for job in _unfinished:
        job.abandon()
    ends = time.monotonic() + _PATIENCE
    for thread in _unfinished.values():
        thread.join(max(ends - time.monotonic(), 0))
        while thread.is_alive():  # numba asks no monitor while it compiles
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
            )
            thread.join(_PATIENCE)


def _raise(error: Exception) -> None:
    """In the window's thread, where napari shows it with its traceback."""
    raise error
