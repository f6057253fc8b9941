"""Run a batch in a process of its own, for a program that must stay responsive.

Dask's workers also import their parent's script again, which would open another napari each.
The child stops when its input is closed, so it never outlives the program, however that ends.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any

from napari_lineage.batch.run import trace_batch
from napari_lineage.batch.summary import Outcome
from napari_lineage.errors import Cancelled, LineageError
from napari_lineage.monitor import Monitor

_POLL, _GRACE = 0.05, 20  # seconds
_DIED = (
    "The batch stopped unexpectedly, perhaps for lack of memory. The finished movies are saved; "
    "run it again to go on."
)


def trace_batch_apart(*arguments: Any, monitor: Monitor, **options: Any) -> list[Outcome]:
    """As `trace_batch`. It returns or raises only when the process has ended."""
    monitor.step("Starting the batch", 0, 1)
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    news: SimpleQueue[Any] = SimpleQueue()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin
        threading.Thread(target=_listen, args=[child.stdout, news], daemon=True).start()
        try:
            with suppress(OSError):  # the listener tells of a child that has died
                pickle.dump((arguments, options), child.stdin)
                child.stdin.flush()
            return _follow(news, monitor)
        finally:
            with suppress(OSError):
                child.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                child.wait(_GRACE)
            child.kill()  # Dask's workers end with their parent


def _listen(pipe: IO[bytes], news: SimpleQueue[Any]) -> None:
    with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
        while True:
            news.put(pickle.load(pipe))
    news.put(("end", LineageError(_DIED)))


def _follow(news: SimpleQueue[Any], monitor: Monitor) -> list[Outcome]:
    while True:
        monitor.check()
        with suppress(Empty):
            match news.get(timeout=_POLL):
                case "show", stage, done, total:
                    monitor.show(stage, done, total)
                case "note", message:
                    monitor.note(message)
                case "end", Exception() as error:
                    raise error
                case "end", outcomes:
                    return outcomes


def serve() -> None:
    """The child's side."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to answer
    # The pipes are kept from the workers, and from libraries that print.
    orders, news = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    with suppress(EOFError, BrokenPipeError, Cancelled), orders, news:  # the parent has left
        arguments, options = pickle.load(orders)
        relay = _Relay(news)
        threading.Thread(
            target=relay.cancel_at_end, args=[os.dup(orders.fileno())], daemon=True
        ).start()
        try:
            relay.send("end", trace_batch(*arguments, monitor=relay, **options))
        except Cancelled:
            pass
        except Exception as error:
            relay.send("end", error)


class _Relay(Monitor):
    def __init__(self, news: IO[bytes]) -> None:
        super().__init__()
        self._news = news

    def cancel_at_end(self, pipe: int) -> None:
        os.read(pipe, 1)
        self.cancel()

    def show(self, stage: str, done: float, total: float) -> None:
        self.send("show", stage, done, total)

    def note(self, message: str) -> None:
        self.send("note", message)

    def send(self, *message: object) -> None:
        try:
            pickle.dump(message, self._news)
            self._news.flush()
        except OSError:
            raise Cancelled from None
