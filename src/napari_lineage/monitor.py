"""How long work reports progress, passes on remarks and learns that it should stop."""

import logging
import threading

from napari_lineage.errors import Cancelled


class Monitor:
    """Logs remarks and shows no progress. Front ends override `show` and `note`."""

    def __init__(self) -> None:
        self._stop = threading.Event()

    def cancel(self) -> None:
        """Ask the work to stop, from any thread."""
        self._stop.set()

    @property
    def cancelled(self) -> bool:
        return self._stop.is_set()

    def check(self) -> None:
        """Raise `Cancelled` if the user asked. Work calls this several times a second."""
        if self.cancelled:
            raise Cancelled

    def step(self, stage: str, done: float, total: float) -> None:
        """Report progress, and `check`."""
        self.check()
        self.show(stage, done, total)

    def show(self, stage: str, done: float, total: float) -> None:
        """Display that `done` of `total` units of `stage` are finished."""

    def note(self, message: str) -> None:
        """Tell the user something that does not stop the work."""
        logging.getLogger("napari_lineage").warning(message)


class Portion(Monitor):
    """For a part of some work, which takes the whole's `stage` from `start` to `end` of 1."""

    def __init__(self, whole: Monitor, stage: str, start: float, end: float) -> None:
        self._whole, self._stage, self._start, self._end = whole, stage, start, end

    def cancel(self) -> None:
        self._whole.cancel()

    @property
    def cancelled(self) -> bool:
        return self._whole.cancelled

    def check(self) -> None:
        self._whole.check()

    def show(self, stage: str, done: float, total: float) -> None:
        self._whole.show(self._stage, self._start + (self._end - self._start) * done / total, 1)

    def note(self, message: str) -> None:
        self._whole.note(message)
