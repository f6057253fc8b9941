"""Keep Python itself from stalling a window that has had our dock.

One thread runs Python at a time, so the window waits whenever a worker does not let go: for the
switch interval after each call into Qt or OpenGL, for a full garbage collection, and for a large
library to be loaded.
"""

import ctypes
import gc
import os
import sys
import time
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from qtpy.QtCore import QObject

_SWITCH_INTERVAL = 0.0002  # seconds; one repaint lets go of the interpreter hundreds of times
_SLOW_COLLECTION, _VERY_SLOW_COLLECTION = 0.02, 0.12  # seconds
_LARGE_LIBRARIES = {
    "torch": {"lib/libtorch_global_deps.*": ctypes.RTLD_GLOBAL, "lib/libtorch.*": 0},
    "llvmlite": {"binding/libllvmlite.*": 0},
}


class _Tuning:
    def __init__(self) -> None:
        self._owners, self._usual_interval, self._began = 0, sys.getswitchinterval(), 0.0
        self._modules = 0

    def hold_for(self, owner: QObject) -> None:
        owner.destroyed.connect(lambda: self._release())
        self._owners += 1
        if self._owners == 1:
            sys.setswitchinterval(_SWITCH_INTERVAL)
            sys.meta_path.insert(0, _Preloader)
            gc.callbacks.append(self._time_collection)
            self._freeze()

    def _release(self) -> None:
        self._owners -= 1
        if not self._owners:
            sys.setswitchinterval(self._usual_interval)
            sys.meta_path.remove(_Preloader)
            gc.callbacks.remove(self._time_collection)
            gc.unfreeze()

    def _time_collection(self, phase: str, _: Any) -> None:
        """Libraries that were loaded since make a collection slow, so later ones leave them out.

        That also spares whatever else is alive, even once it is garbage, so it must stay rare.
        """
        if phase == "start":
            self._began = time.thread_time()
            return
        limit = _SLOW_COLLECTION if len(sys.modules) > self._modules else _VERY_SLOW_COLLECTION
        if time.thread_time() - self._began > limit:
            self._freeze()

    def _freeze(self) -> None:
        self._modules = len(sys.modules)
        gc.freeze()


class _Preloader:
    """An import hook that finds nothing, but has a package's libraries in memory beforehand."""

    @staticmethod
    def find_spec(name: str, *_: Any, **__: Any) -> None:
        # On Windows these packages load their libraries without holding the interpreter.
        if os.name != "posix" or name not in _LARGE_LIBRARIES:
            return
        if (spec := PathFinder.find_spec(name)) and spec.origin:
            for pattern, mode in _LARGE_LIBRARIES[name].items():
                for path in Path(spec.origin).parent.glob(pattern):
                    # Unlike CDLL(path), a call through ctypes lets other threads run.
                    ctypes.CDLL(None).dlopen(os.fsencode(path), os.RTLD_NOW | mode)


keep_responsive_for = _Tuning().hold_for


def collect_everything() -> None:
    """Slow, and for when something large may have become garbage after it was left out."""
    gc.unfreeze()
    gc.collect()
