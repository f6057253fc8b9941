"""Steps for the window's thread, taken in order, with time for clicks and painting between them."""

import time
from collections import deque
from collections.abc import Callable

from qtpy.QtCore import QTimer

_TURN = 0.02  # seconds of steps, after which the window comes first
_PAUSE = 10  # ms

_steps: deque[Callable[[], object]] = deque()
_is_scheduled = False


def in_turn(step: Callable[[], object]) -> None:
    """Call this in the window's thread. A step that waits in a dialog holds up the others."""
    _steps.append(step)
    _schedule(0)


def _schedule(delay: int) -> None:
    global _is_scheduled
    if _steps and not _is_scheduled:
        _is_scheduled = True
        QTimer.singleShot(delay, _take_steps)


def _take_steps() -> None:
    global _is_scheduled
    ends = time.monotonic() + _TURN
    try:
        while _steps and time.monotonic() < ends:
            _steps.popleft()()
    finally:
        _is_scheduled = False
        _schedule(_PAUSE)
