"""What a worker does with one movie. It writes nothing that lasts, so it may die at any time."""

import socket
import tempfile
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from distributed import get_worker

from napari_lineage.batch.recipe import Recipe
from napari_lineage.errors import Cancelled, LineageError
from napari_lineage.lineage.forest import Basis
from napari_lineage.monitor import Monitor
from napari_lineage.project import Facts, MovieReference
from napari_lineage.settings import Calibration

_REPORT_EVERY = 0.5  # seconds
_SHARES = {"Finding cells": (0.05, 0.75)}  # where a stage begins in a movie's time, and its span


class Order(NamedTuple):
    """`topic` is where progress goes, and `version` is the sender's."""

    recipe: Recipe
    topic: str
    version: str


class Traced(NamedTuple):
    records: np.ndarray  # a forest itself holds a lock, which cannot be sent
    basis: Basis
    facts: Facts
    notes: list[str]


def trace_movie(path: str, order: Order, parcels: list[tuple[str, str, bytes]]) -> Traced:
    """Each parcel is a setting of the detection, with its file's name and content."""
    from napari_lineage import pipeline
    from napari_lineage.proofreading.planting import plant

    recipe, monitor, host = order.recipe, _Relay(order.topic), socket.gethostname()
    if (installed := version("napari-lineage")) != order.version:
        raise LineageError(
            f"The worker on {host} has napari-lineage {installed}. Install {order.version} there."
        )
    if not Path(path).exists():
        raise LineageError(
            f"The worker on {host} cannot see {path}. Put the movies on a disk that all workers "
            "share, under the same path."
        )
    monitor.step("Opening", 0, 1)
    movie, detection = pipeline.open_movie(path, **recipe.options), recipe.detection
    with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as folder:
        for setting, name, content in parcels:
            Path(folder, name).write_bytes(content)
            local: dict[str, Any] = {setting: str(Path(folder, name))}
            detection = replace(detection, **local)
        detector = pipeline.prepare_detector(movie, detection, monitor=monitor)
        result = pipeline.trace(
            movie, detection, recipe.tracing, detector=detector, monitor=monitor
        )
    own = Calibration(movie.pixel_size, movie.interval)
    facts = Facts(MovieReference.of(movie), own, recipe.detection, recipe.tracing, detector.focus)
    forest = plant(result, movie.shape)
    return Traced(forest.records(), forest.basis, facts, [*movie.remarks, *monitor.notes])


class _Relay(Monitor):
    """Passes progress on, and stops the work once nobody waits for it: Dask would let it run."""

    def __init__(self, topic: str) -> None:
        super().__init__()
        self.notes: list[str] = []
        self._worker, self._topic = get_worker(), topic
        self._key = self._worker.get_current_task()
        self._share = self._reported = 0.0

    def check(self) -> None:
        if self._worker.state.tasks[self._key].state == "cancelled":
            raise Cancelled

    def show(self, stage: str, done: float, total: float) -> None:
        start, span = _SHARES.get(stage, (0, 0))
        self._share = max(self._share, start + span * done / max(total, 1))
        if time.monotonic() - self._reported > _REPORT_EVERY:
            self._reported = time.monotonic()
            self._worker.log_event(self._topic, [self._key, self._share])

    def note(self, message: str) -> None:
        self.notes.append(message)
