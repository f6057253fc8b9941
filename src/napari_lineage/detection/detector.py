"""Find the cells of one movie."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from napari_lineage.detection.inference import Predictor
from napari_lineage.detection.model import Model
from napari_lineage.detection.preparation import Preparation
from napari_lineage.detection.readout import read_detections
from napari_lineage.detection.survey import check_faint_rings, is_blank, patched, sample_windows
from napari_lineage.lineage import Detections
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie
from napari_lineage.settings import CELL_SIZE_RANGE

_CORES = torch.get_num_threads()  # now, since a thread that starts during a run is given fewer
_PIXELS_AT_ONCE = 8_000_000  # in all the frames being worked on, which bounds the memory


class FrameResult(NamedTuple):
    logits: np.ndarray  # of the heat map, which may be smaller than the frame
    detections: Detections

    @property
    def heat(self) -> np.ndarray:
        return expit(self.logits)


class Detector:
    """A model, with the focus and the working size that suit a movie."""

    def __init__(
        self,
        movie: Movie,
        model: Model,
        monitor: Monitor,
        *,
        focus: float | None = None,
        cell_size: float | None = None,
    ) -> None:
        self.movie, self.model = movie, model
        self._predict = Predictor(model.network)
        self._with_nans: set[int] = set()
        self._blank: set[int] = set()
        monitor.step("Focusing", 0, 2)
        windows = sample_windows(movie)
        monitor.step("Focusing", 1, 2)
        choices = [
            Preparation.suiting(model, windows, movie.name, focus=focus, cell_size=size)
            for size in ([cell_size] if cell_size else _likely_sizes(model, movie))
        ]
        if len(choices) > 1:
            choices.sort(key=lambda choice: -self._certainty(choice, windows[:1], monitor))
        self.preparation = chosen = choices[0]
        self.focus, self.cell_size, self.zoom = chosen.focus, chosen.cell_size, chosen.zoom
        if chosen.rings and not chosen.rings.is_plainly_hologram:
            certainty = self._certainty(chosen, windows[::3], monitor)
            check_faint_rings(chosen.rings, certainty, movie.name)

    def _certainty(self, way: Preparation, windows: list[np.ndarray], monitor: Monitor) -> float:
        """A network is surest of cells that have the size and the look that it knows."""
        outputs = (self._predict(way.joined(way.channels(w), None, None), monitor) for w in windows)
        score = np.concatenate(
            [read_detections(logits, threshold=self.model.threshold).score for logits in outputs]
        )
        return float((score**2).sum() / (score.sum() + 1))

    def frame(self, t: int, monitor: Monitor) -> FrameResult:
        return self._detect(t, [self._prepare(near) for near in (t, t - 1, t + 1)], monitor)

    def all_frames(self, monitor: Monitor) -> Detections:
        """Frames are worked on side by side, which uses the cores better than sharing each one."""
        frames = len(self.movie)
        found: list[Detections] = []
        pixels = self.movie.shape[1] * self.movie.shape[2] * self.zoom**2
        with _workers(min(frames, int(_PIXELS_AT_ONCE / pixels))) as (pool, count):
            prepared = deque((pool.submit(self._prepare, t) for t in (-1, 0)), maxlen=3)
            running: deque[Future[Detections]] = deque()
            for t in range(frames):
                prepared.append(pool.submit(self._prepare, t + 1))
                running.append(pool.submit(self._detect_when_ready, t, list(prepared), monitor))
                while len(running) > (count if t + 1 < frames else 0):
                    monitor.step("Finding cells", len(found), frames)
                    if wait([running[0]], timeout=0.1).done:
                        found.append(running.popleft().result())
        for faulty, remark in (
            (self._with_nans, "pixels that are not numbers (NaN), which were taken for background"),
            (self._blank, "no picture (blank)"),
        ):
            if faulty:
                monitor.note(
                    f"{len(faulty)} of {frames} frames, first frame {min(faulty)}, had {remark}."
                )
        return Detections.joined(found, self.movie.shape)

    def _prepare(self, t: int) -> np.ndarray | None:
        if not 0 <= t < len(self.movie):
            return None
        stored = self.movie.frame(t)
        frame = patched(stored)
        if not np.isfinite(stored).all():
            self._with_nans.add(t)
        if is_blank(frame):
            self._blank.add(t)
            return None
        return self.preparation.channels(frame)

    def _detect_when_ready(
        self, t: int, prepared: list[Future[np.ndarray | None]], monitor: Monitor
    ) -> Detections:
        before, channels, after = (future.result() for future in prepared)
        return self._detect(t, [channels, before, after], monitor).detections

    def _detect(self, t: int, prepared: list[np.ndarray | None], monitor: Monitor) -> FrameResult:
        channels, before, after = prepared
        network = self.model.network
        if channels is None:
            logits = np.full((network.outputs, 1, 1), -np.inf, np.float32)
        else:
            logits = self._predict(self.preparation.joined(channels, before, after), monitor)
        found = read_detections(logits, threshold=self.model.threshold)
        if not self.model.refocuses:  # only simulated holograms have taught the cues
            found = replace(found, cues={})
        scale = np.divide(self.movie.shape[1:], logits.shape[1:])
        cues = {
            name: v * (1 if name == "mitosis" else scale.prod()) for name, v in found.cues.items()
        }
        found = replace(found, t=found.t + t, yx=(found.yx + 0.5) * scale - 0.5, cues=cues)
        return FrameResult(logits[0].copy(), found)


def _likely_sizes(model: Model, movie: Movie) -> list[float | None]:
    """Those that it was trained at, and the one that the pixel sizes suggest."""
    sizes: list[float | None] = list(model.cell_sizes)
    if sizes and model.pixel_size and movie.pixel_size:
        scaled = model.cell_sizes[0] * model.pixel_size / movie.pixel_size
        if np.abs(np.log(np.divide(model.cell_sizes, scaled))).min() > 0.1:
            sizes.append(float(np.clip(scaled, *CELL_SIZE_RANGE)))
    return sizes or [None]


@contextmanager
def _workers(most: int) -> Iterator[tuple[ThreadPoolExecutor, int]]:
    """Threads that share torch's cores between them."""
    before, count = torch.get_num_threads(), max(min(most, _CORES, 8), 1)
    pool = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(_CORES // count,))
    try:
        yield pool, count
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        torch.set_num_threads(before)
