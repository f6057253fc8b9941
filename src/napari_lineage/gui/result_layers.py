"""Detections, clusters, cells and tracks in the viewer.

napari redraws a whole layer when its data is set, so these hold only the frames on display and, of
crowded frames, only the part in view.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Layer, Points, Tracks
from psygnal import Signal
from qtpy.QtCore import QCoreApplication, QEvent

from napari_lineage.gui.colours import PALETTE, palette_index
from napari_lineage.gui.filling import fill_lines, fill_points, fill_tracks
from napari_lineage.gui.overlay import Overlay, current_frame
from napari_lineage.gui.sight import Sight
from napari_lineage.gui.study import Study
from napari_lineage.lineage.forest import Forest, Patch
from napari_lineage.lineage.lineage import FATES
from napari_lineage.lineage.records import CONFIRMED, INTERPOLATED, REMOVED

_TAIL_CELLS, _LONGEST_TAIL, _STEPS_AHEAD = 3000, 15, 4
_REJECTED, _FOUND = (0.6, 0.6, 0.6, 1.0), (1.0, 0.85, 0.1, 1.0)
_SELECTED, _REPAIRED = (1.0, 1.0, 1.0, 1.0), (1.0, 0.55, 0.0, 1.0)
_MOST_WITH_TAILS = 5000  # cells in view; the tails of more are too short to be seen
_SPARE_RINGS = 16  # napari is slow to change the number of points
_LAYOUT_DEPTH = 5  # each layout asks the next one out
STEPS_TO_ADD_LAYERS = 8
_HIDDEN_ON_TOP = {"blending": "translucent_no_depth", "visible": False}


class ResultLayers:
    """`drawn` are the rows of the Cells layer's points, and None while it is being filled."""

    cells_added = Signal()

    def __init__(
        self, viewer: Viewer, source: Layer, study: Study, metadata: dict[str, Any]
    ) -> None:
        self.viewer, self.source, self.study, self._metadata = viewer, source, study, metadata
        self.detections, self.clusters, self.tracks, self.cells, self.highlights = (
            Overlay(viewer, source) for _ in range(5)
        )
        self.drawn: np.ndarray | None = None
        self._highlighted: object = None
        self._track_frames: range | None = None
        self._sight = Sight(viewer, source, self.update)
        self._put_off: dict[Callable[[], None], None] | None = None
        self._users_own: list[Overlay] = []
        self._to_reveal: Layer | None = None
        study.detections_changed.connect(self._show_detections)
        study.lineage_changed.connect(self._show_lineage)
        study.selection_changed.connect(self._show_selection)

    @property
    def marker_size(self) -> float:
        """In the source's pixels."""
        detector, forest = self.study.detector, self.study.forest
        size = forest.basis.cell_size if forest else detector and detector.cell_size
        return max(0.6 * size, 5) if size else 8.0

    def update(self) -> None:
        self._track_frames = None
        self.follow_time()

    def follow_time(self) -> None:
        self._draw(self._draw_detections, self._draw_clusters, self._draw_tracks)
        self._draw(self.draw_cells, self.draw_highlights)

    @contextmanager
    def drawing_once(self) -> Iterator[None]:
        """For a gesture that changes the forest, the frame and the selection in turn."""
        if self._put_off is not None:
            yield
            return
        self._put_off = {}
        # Any layer's event would have napari's layer list laid out and painted anew.
        with self.viewer.layers.events.blocker():
            try:
                yield
            finally:
                wanted, self._put_off = self._put_off, None
                self._draw(*wanted)
        # Left alone, these come after the canvas is painted, and the window is composed twice.
        self.viewer.update_status_from_cursor()
        for _ in range(_LAYOUT_DEPTH):
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    @contextmanager
    def changing_frame(self) -> Iterator[None]:
        """napari would draw the points of the old frame, none, just before they are replaced."""
        with self.drawing_once(), ExitStack() as blockers:
            for overlay in (self.cells, self.highlights):
                if overlay.present:
                    blockers.enter_context(overlay.layer.events.blocker_all())
            yield

    def close(self) -> None:
        self._sight.close()

    def _draw(self, *parts: Callable[[], None]) -> None:
        for part in parts:
            if self._put_off is None:
                part()
            else:
                self._put_off[part] = None

    def add_beside(self, layer: Layer) -> None:
        """A layer that is the user's to keep, and follows the source's place but no edits."""
        self._users_own.append(overlay := Overlay(self.viewer, self.source))
        overlay.add(layer)

    def ensure_lineage_layers(self) -> None:
        """Bring back those that the user has removed."""
        for _ in range(STEPS_TO_ADD_LAYERS):
            self.add_missing_layer()
        self.update()

    def ensure_detections_layer(self) -> None:
        if not self.detections.present:
            self._add(self.detections, _detections_layer())

    def add_missing_layer(self) -> None:
        """Or show the last one for the first time. napari takes long over either step."""
        if self._to_reveal is not None:
            self._to_reveal.visible, self._to_reveal = True, None
            return
        makers: dict[Overlay, Callable[[], Layer]] = {
            self.detections: _detections_layer,
            self.clusters: lambda: Tracks(np.zeros((1, 4)), name="Clusters", **_HIDDEN_ON_TOP),
            self.tracks: lambda: Tracks(np.zeros((1, 4)), name="Tracks", **_HIDDEN_ON_TOP),
            self.highlights: _highlights_layer,
            self.cells: lambda: Points(ndim=3, name="Cells", border_width=0.18, **_HIDDEN_ON_TOP),
        }
        if overlay := next((each for each in makers if not each.present), None):
            self._add(overlay, makers[overlay]())
            if overlay not in (self.detections, self.clusters):
                self._to_reveal = overlay.layer

    def _add(self, overlay: Overlay, layer: Layer) -> None:
        overlay.add(layer)
        layer.events.visible.connect(self.update)
        if overlay in (self.clusters, self.tracks, self.cells):
            layer.metadata.update(self._metadata)
        if overlay is self.cells:
            self.cells_added.emit()
        else:
            overlay.forbid_editing()

    def _show_selection(self) -> None:
        self._draw(self.draw_highlights)

    def _show_detections(self) -> None:
        self.ensure_detections_layer()
        self.detections.layer.visible = True
        self._draw_detections()

    def _show_lineage(self, patch: Patch | None) -> None:
        if patch is None:
            self.ensure_lineage_layers()
            self.detections.layer.visible = False
        elif len(patch.changing("y", "x", "parent", "alive")):
            self.update()
        else:
            self._draw(self.draw_cells, self.draw_highlights)

    def _frame(self) -> int:
        return current_frame(self.viewer, self.source)

    def _draw_detections(self) -> None:
        study, forest, frame = self.study, self.study.forest, self._frame()
        if not self.detections.shown:
            return
        if (found := study.detections if study.preview is None else study.preview) is not None:
            found = found[found.t == frame]
            yx, colours = found.yx, np.where(found.probable[:, None], _FOUND, _REJECTED)
        elif forest is None:
            return
        else:
            rows = forest.rows_in(frame)
            rows = rows[~np.isnan(forest.score[rows]) & (forest.pins[rows] != REMOVED)]
            cells = np.where(forest.alive[rows], rows, forest.host[rows])
            yx = forest.yx(rows)
            colours = np.where(forest.alive[cells, None], _colours(forest, cells), _REJECTED)
        size = self.marker_size * (1.8 if self.cells.shown else 1)  # to stick out under the discs
        fill_points(self.detections.layer, frame, yx, size=size, face_color=colours)

    def _draw_clusters(self) -> None:
        """A line from each cell to each further detection that was taken for it."""
        if not (self.clusters.shown and (forest := self.study.forest)):
            return
        rows = forest.rows_in(self._frame())
        rows = rows[forest.alive[forest.host[rows]]]
        fill_lines(
            self.clusters.layer, self._frame(), forest.yx(forest.host[rows]), forest.yx(rows)
        )

    def _cells_in_sight(self, forest: Forest, frame: int) -> np.ndarray:
        rows = forest.cells_in(frame)
        return rows[self._sight.holds(forest.yx(rows))]

    def _draw_tracks(self) -> None:
        if not (self.tracks.shown and (forest := self.study.forest)):
            return
        frame = self._frame()
        if self._track_frames and frame in self._track_frames:
            return
        # napari moves the tails through time by itself, so a step also fills the next few frames.
        count = len(self._cells_in_sight(forest, frame))
        spare = _STEPS_AHEAD * bool(self._track_frames and count < _TAIL_CELLS / 2)
        self._track_frames = range(frame - spare, frame + spare + 1)
        tail = int(np.clip(_TAIL_CELLS // (count + 1) - 1, 2, _LONGEST_TAIL))
        rows = forest.cells_in(frame - spare - tail, frame + spare)
        rows = rows if count <= _MOST_WITH_TAILS else rows[:0]
        fill_tracks(self.tracks.layer, forest, rows[self._sight.was_held(forest.yx(rows))])
        if self.tracks.layer.tail_length != tail + 1:
            self.tracks.layer.tail_length = tail + 1

    def draw_cells(self) -> None:
        forest, frame = self.study.forest, self._frame()
        self.drawn = None
        if not (self.cells.shown and forest):
            return
        rows = self._cells_in_sight(forest, frame)
        colours = _colours(forest, rows)
        faces = colours.copy()
        faces[:, 3] = 0.9 * (forest.origin[rows] != INTERPOLATED)
        confirmed = forest.pins[rows] & CONFIRMED == CONFIRMED
        fill_points(
            self.cells.layer,
            frame,
            forest.yx(rows),
            size=self.marker_size,
            face_color=faces,
            border_color=np.where(confirmed[:, None], 1.0, colours),
        )
        self.drawn = rows

    def draw_highlights(self, dragged_by: np.ndarray | float = 0.0) -> None:
        """A selection stays on its cell from frame to frame."""
        forest, study, frame = self.study.forest, self.study, self._frame()
        if not (self.highlights.shown and forest):
            return
        rows = forest.cells_in(frame)
        chosen = rows[np.isin(forest.track[rows], forest.track[study.selected])]
        chosen = np.append(chosen, study.pointed)
        # A repair is marked wherever in time it lies, since it is seldom in this very frame.
        yx = np.vstack([forest.yx(study.repaired), forest.yx(chosen) + dragged_by])
        counts, layer = [len(study.repaired), len(chosen)], self.highlights.layer
        wanted = layer, frame * bool(len(yx)), counts, yx.tobytes()
        if wanted == self._highlighted:
            return
        self._highlighted, unused = wanted, -len(yx) % _SPARE_RINGS + _SPARE_RINGS * (not len(yx))
        counts = [*counts, unused]
        fill_points(
            layer,
            frame,
            np.pad(yx, ((0, unused), (0, 0))),
            size=np.repeat([2.8, 2.1, 0], counts) * self.marker_size,
            border_color=np.repeat([_REPAIRED, _SELECTED, np.zeros(4)], counts, axis=0),
            shown=np.repeat([True, True, False], counts),
        )


def _detections_layer() -> Points:
    return Points(ndim=3, name="Detections", symbol="cross", border_width=0, visible=False)


def _highlights_layer() -> Points:
    rings = {"face_color": "transparent", "border_width": 0.1}
    # With a smallest size, napari would draw a dot at the origin while no ring is shown.
    return Points(
        ndim=3, name="Highlights", canvas_size_limits=(0, 10_000), **rings, **_HIDDEN_ON_TOP
    )


def _colours(forest: Forest, rows: np.ndarray) -> np.ndarray:
    debris = forest.fate[forest.last[forest.track[rows]]] == FATES.index("debris")
    return np.where(debris[:, None], _REJECTED, PALETTE[palette_index(forest.tree(rows))])
