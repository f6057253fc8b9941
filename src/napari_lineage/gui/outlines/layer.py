"""The Outlines layer: a frame's segments, in the colours of their lineages."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
from napari.layers import Labels
from napari.utils import CyclicLabelColormap
from napari.utils.notifications import show_warning

from napari_lineage import pipeline
from napari_lineage.gui.colours import PALETTE, palette_index
from napari_lineage.gui.jobs import Errand, Reporter
from napari_lineage.gui.pictures import ComputedPicture
from napari_lineage.lineage.forest import Patch
from napari_lineage.settings import DETECTORS

if TYPE_CHECKING:
    from napari_lineage.gui.outlines.work import Work
    from napari_lineage.gui.view import StudyView

Segments = Callable[[int], np.ndarray]
_CACHED_PIXELS = 20_000_000
_CONTOURED_PIXELS = 2_000_000  # napari draws contours in the window's thread
_ROUNDS = (2**16 - 1) // len(PALETTE)  # of the palette in 16 bits, which napari draws fastest


class OutlineLayer(ComputedPicture):
    """Shows the traced segments, or a preview of a new dictionary's in their place."""

    def __init__(self, view: "StudyView") -> None:
        super().__init__(view.viewer, view.source)
        self._view = view
        self.work: Work | None = None  # the panel's, kept here so that it outlives the dock
        self._traced: Segments | None = None
        self._preview: Segments | None = None
        self._opening = Errand(show_warning)
        self._wanted: object = None
        view.study.lineage_changed.connect(self._follow_lineage)

    def ensure_layer(self) -> None:
        if self.present:
            return
        blank, colours = np.zeros((1, 1, 1), np.uint16), np.vstack([np.zeros(4), PALETTE])
        layer = Labels(blank, name="Outlines", colormap=CyclicLabelColormap(colours), visible=False)
        if np.prod(self._view.movie.shape[1:]) <= _CONTOURED_PIXELS:
            layer.contour, layer.opacity = 2, 1
        self.add(layer)
        self.forbid_editing()
        layer.events.visible.connect(self.update)

    def preview(self, segments: Segments) -> None:
        self._preview = self._cached(segments)
        self._show()

    def end_preview(self) -> None:
        if self._preview and self._traced:
            self._preview = None
            self.update()

    def follow_time(self) -> None:
        self.update()
        if self.work:
            self.work.probability.update()

    def close(self) -> None:
        self.stop()
        if self.work:
            self.work.close()

    def update(self) -> None:
        forest, segments = self._view.study.forest, self._preview or self._traced
        if self.busy or not (self.shown and segments):
            return
        frame, cells = self._view.frame, None
        if forest and not self._preview:
            rows = forest.cells_in(frame)
            rows = rows[~forest.is_guess(rows)]
            cells = forest.yx(rows), palette_index(forest.tree(rows))
        wanted = frame, segments, cells and [part.tobytes() for part in cells]
        if wanted != self._wanted:
            self._wanted, self._compute = wanted, partial(_coloured, segments, cells)
        super().update()

    def stop(self) -> None:
        self._opening.stop()
        self._traced = self._preview = None
        super().stop()

    def _follow_lineage(self, patch: Patch | None) -> None:
        if patch is not None:
            self.update()
            return
        self.stop()
        view, settings = self._view, self._view.study.facts.detection
        if not view.has_movie or (settings.model in DETECTORS and not view.holds_labels):
            self._take(None)
            return
        movie, holds_labels = view.movie, view.holds_labels

        def work(reporter: Reporter) -> None:
            from napari_lineage.detection.labels import numbered

            segments: Segments | None = (
                (lambda t: numbered(movie.frame(t)))
                if holds_labels
                else pipeline.open_segments(movie, settings)
            )
            if segments:
                reporter.deliver(self.ensure_layer)
            reporter.deliver(self._take, segments)

        self._opening.start(work)

    def _take(self, segments: Segments | None) -> None:
        if segments:
            self._traced = self._cached(segments)
            self._show()
        elif self.present:
            self.viewer.layers.remove(self.layer)

    def _cached(self, segments: Segments) -> Segments:
        movie = self._view.movie
        return lru_cache(_CACHED_PIXELS * len(movie) // movie.size + 1)(segments)

    def _show(self) -> None:
        self._shape, self._wanted = self._view.movie.shape, None
        self.ensure_layer()
        self.layer.visible = True
        self.update()


def _coloured(
    segments: Segments, cells: tuple[np.ndarray, np.ndarray] | None, t: int
) -> np.ndarray:
    """Touching cells of one lineage get different labels, which cycle to the same colour."""
    from napari_lineage.detection.labels import shared_out

    frame = segments(t)
    colour = palette_index(np.arange(frame.max()))
    if cells:
        frame, colour = shared_out(frame, cells[0]), cells[1]
    labels = 1 + colour + len(PALETTE) * (np.arange(len(colour)) % _ROUNDS)
    return np.append(0, labels).astype(np.uint16)[frame]
