"""One source layer's study, with the layers that show it and the tools that edit it."""

import weakref
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Labels, Layer, Points
from napari.utils.notifications import show_warning

from napari_lineage.gui.exchange.writers import offer_whole_lineage
from napari_lineage.gui.jobs import Errand, Reporter
from napari_lineage.gui.outlines.layer import OutlineLayer
from napari_lineage.gui.overlay import current_frame
from napari_lineage.gui.pictures import ComputedPicture
from napari_lineage.gui.proofread.layer_tools import LayerTools
from napari_lineage.gui.proofread.reviewing import Reviewing
from napari_lineage.gui.proofread.tools import Tools
from napari_lineage.gui.result_layers import ResultLayers
from napari_lineage.gui.sources import BLANK, calibration_of, movie_of
from napari_lineage.gui.study import Study
from napari_lineage.lineage.forest import Forest, Patch
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie


class StudyView:
    def __init__(self, viewer: Viewer, source: Layer) -> None:
        self.viewer, self.source = viewer, source
        self.study = study = Study(calibration_of(source))
        self.refocused = ComputedPicture(viewer, source, name="Refocused", contrast_limits=(0, 1))
        self.heat = ComputedPicture(
            viewer,
            source,
            name="Heat map",
            colormap="inferno",
            blending="additive",
            contrast_limits=(0, 1),
        )
        metadata = {"study_view": weakref.ref(self)}
        self.results = ResultLayers(viewer, source, study, metadata)
        self.tools = Tools(self)
        self.reviewing = Reviewing(self)
        self.focus = 0.0  # of the Refocused layer
        self.results.cells_added.connect(self._offer_whole_lineage)
        self._layer_tools = LayerTools(self)
        self.outlines = OutlineLayer(self)
        self._movie: tuple[Any, Movie] | None = None
        self._drawn, self._preparing = self.frame, Errand(show_warning)
        study.detector_changed.connect(self._show_detector)
        study.lineage_changed.connect(self._prepare)
        viewer.dims.events.point.connect(self._follow_time)

    @property
    def frame(self) -> int:
        return current_frame(self.viewer, self.source)

    @property
    def movie(self) -> Movie:
        if self._movie is None or self._movie[0] is not self.source.data:
            movie = movie_of(self.source)
            if movie.path is None and self.source.source.path:  # another reader opened it
                movie = replace(movie, path=Path(self.source.source.path))
            self._movie = self.source.data, movie
        return self._movie[1]

    @property
    def is_blank(self) -> bool:
        return BLANK in self.source.metadata

    @property
    def has_movie(self) -> bool:
        return not (self.is_blank or isinstance(self.source, Points))

    @property
    def holds_labels(self) -> bool:
        return isinstance(self.source, Labels)

    def refocus(self, focus: float, *, visible: bool = True) -> None:
        movie, self.focus = self.movie, focus

        def compute(t: int) -> np.ndarray:
            from napari_lineage.detection.survey import patched
            from napari_lineage.optics.view import refocused_view

            return refocused_view(patched(movie.frame(t)), focus)

        self.refocused.show(movie, compute, visible=visible)

    def go_to(self, row: int, *, centre: bool = False) -> None:
        """Select a cell, and bring its frame and place into view."""
        forest = self.study.forest
        assert forest
        with self.results.drawing_once():
            # Selected first, so that Follow does not go after the earlier selection.
            self.study.selected = np.array([row] if forest.alive[row] else [], int)
            self.show_frame(int(forest.t[row]))
            self.study.select([row])
            self.show_place(forest.yx(row), centre=centre)

    def show_frame(self, t: int) -> None:
        if self.source.ndim > 2 and t != self.frame:
            dims = self.viewer.dims
            with self.results.changing_frame():
                dims.set_point(dims.ndim - 3, self._to_world(t, (0, 0))[-3])

    def show_place(self, yx: np.ndarray, *, centre: bool) -> None:
        """Without `centre`, the view moves only if the place is outside it."""
        dims, camera = self.viewer.dims, self.viewer.scene.camera
        world = np.append(np.zeros(dims.ndim), self._to_world(self.frame, yx))[-dims.ndim :]
        shown = world[list(dims.displayed)]
        off_centre = np.abs(shown - camera.center[-len(shown) :])[-2:] * camera.zoom
        if centre or np.any(off_centre > 0.48 * np.array(self.viewer.canvas.size)):
            camera.center = tuple(shown)

    def zoom_to(self, pixels: float) -> None:
        """At most this many of the movie's pixels fit the view's height."""
        camera, scale = self.viewer.scene.camera, abs(self.source.scale[-1])
        camera.zoom = max(camera.zoom, min(self.viewer.canvas.size) / (pixels * scale))

    def take_keys(self) -> None:
        """napari sends keys to the selected layer."""
        if self.results.cells.present:
            self.viewer.layers.selection.active = self.results.cells.layer

    def close(self) -> None:
        self.refocused.stop()
        self.heat.stop()
        self.outlines.close()
        self._preparing.stop()
        self.tools.close()
        self.results.close()
        self.study.close()
        self.viewer.dims.events.point.disconnect(self._follow_time)

    def _offer_whole_lineage(self) -> None:
        offer_whole_lineage(self.results.cells.layer)

    def _to_world(self, t: int, yx: Any) -> Any:
        place = np.append(np.zeros(self.source.ndim), [t, *yx])
        return self.source.data_to_world(place[-self.source.ndim :])

    def _show_detector(self) -> None:
        detector = self.study.detector
        assert detector
        if detector.focus:
            self.refocus(detector.focus, visible=False)
        self.heat.show(self.movie, lambda t: detector.frame(t, Monitor()).heat, visible=False)

    def _prepare(self, patch: Patch | None) -> None:
        if patch is None and (forest := self.study.forest):
            self._preparing.start(partial(_make_aids, self.study, forest))

    def _follow_time(self) -> None:
        # Without its source, the time axis would follow our layers, and they the axis.
        if self.source in self.viewer.layers and self.frame != self._drawn:
            self._drawn = self.frame
            self.results.follow_time()
            self.refocused.update()
            self.heat.update()
            self.outlines.follow_time()
            self.tools.follow_time()


def _make_aids(study: Study, forest: Forest, reporter: Reporter) -> None:
    reporter.wait_for_window()
    from napari_lineage.proofreading.repair import ready_repairer
    from napari_lineage.proofreading.review import Review

    forest = forest.copy()
    revision, review = forest.revision, Review(forest)
    reporter.check()
    reporter.deliver(study.set_aids, review, ready_repairer(forest), revision)
