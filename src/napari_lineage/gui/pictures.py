"""Pictures that are computed for the frame on display, in the background: heat map and refocus."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Image, Layer
from napari.utils.notifications import show_warning

from napari_lineage.gui.jobs import Errand, Reporter
from napari_lineage.gui.overlay import Overlay, current_frame
from napari_lineage.movie import Movie

_CACHED_PIXELS = 40_000_000


class ComputedPicture(Overlay):
    """The layer holds one frame and sits at that frame's time, so it never shows a stale one."""

    def __init__(self, viewer: Viewer, source: Layer, **style: Any) -> None:
        super().__init__(viewer, source)
        self._style = style
        self._compute: Callable[[int], np.ndarray] | None = None
        self._shape = (0, 0, 0)
        self._computing = Errand(show_warning)
        self._showing: object = None

    @property
    def busy(self) -> bool:
        return self._computing.running

    def ensure_layer(self) -> None:
        """A new one is hidden."""
        if not self.present:
            blank = np.zeros((1, 1, 1), np.float32)
            self.add(Image(blank, visible=False, rgb=False, **self._style))
            self.layer.events.visible.connect(self.update)
            self._showing = None

    def show(self, movie: Movie, compute: Callable[[int], np.ndarray], *, visible: bool) -> None:
        """`compute` makes a frame's picture. A layer that is on already stays on."""
        self._shape = movie.shape
        self._compute = lru_cache(_CACHED_PIXELS * len(movie) // movie.size + 1)(compute)
        self.ensure_layer()
        self.layer.visible |= visible
        self.update()

    def update(self) -> None:
        """Only the newest wish counts: frames that pass while one is computed are skipped."""
        frame, compute = current_frame(self.viewer, self.source), self._compute
        if self.busy or not self.shown or self._showing == (frame, compute):
            return
        if compute is None or not 0 <= frame < self._shape[0]:
            return
        self._showing = frame, compute

        def work(reporter: Reporter) -> None:
            reporter.deliver(self._draw, frame, compute(frame))

        self._computing.start(work, self.update)

    def stop(self) -> None:
        self._compute = self._showing = None
        self._computing.stop()

    def _draw(self, frame: int, picture: np.ndarray) -> None:
        if self.present:
            self.layer.data = picture[None]
            self.place(frame, np.divide(self._shape[1:], picture.shape))
