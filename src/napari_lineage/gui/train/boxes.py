"""One movie's boxes in which every cell is marked: drawing, suggesting and completing them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from napari import Viewer
from psygnal import Signal

from napari_lineage.errors import LineageError
from napari_lineage.formats.contents import counted
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.train.layers import BoxLayer
from napari_lineage.gui.view import StudyView
from napari_lineage.lineage.forest import Patch
from napari_lineage.lineage.records import KEPT
from napari_lineage.teaching.corrections import cells_in_box
from napari_lineage.teaching.lesson import whole_frames
from napari_lineage.teaching.suggestions import suggest_boxes

_SMALLEST = 4  # pixels
_NO_BOXES = np.empty((0, 5))
_COMPLETING = "Complete a box"


class Boxes:
    """A box is (frame, top, left, bottom, right). The `open` one teaches nothing yet."""

    said = Signal(str)
    changed = Signal()

    def __init__(self, view: StudyView) -> None:
        self.view, self.layer = view, BoxLayer(view)
        self.open: np.ndarray | None = None
        self._is_drawn, self._passed_over = False, _NO_BOXES
        self._completed_with: dict[bytes, np.ndarray] = {}  # by the rows that were pinned
        view.study.lineage_changed.connect(self._follow_undo)

    @property
    def complete(self) -> np.ndarray:
        return np.array(self.view.study.facts.complete, float).reshape(-1, 5)

    @property
    def is_drawing(self) -> bool:
        return self._drag in self.view.viewer.mouse_drag_callbacks

    @property
    def is_being_filled(self) -> bool:
        """Whether the user has drawn the open box, and marked cells in it."""
        forest, box = self.view.study.forest, self.open
        if not self._is_drawn or box is None or not forest:
            return False
        return bool(forest.pins[cells_in_box(forest, box)].any())

    @property
    def can_remove(self) -> bool:
        return self.is_drawing or self.open is not None or self.view.frame in self.complete[:, 0]

    def draw(self) -> None:
        viewer = self.view.viewer
        if viewer.dims.ndisplay == 3 or viewer.dims.ndim - 3 in viewer.dims.displayed:
            raise LineageError("A box is drawn in one frame. Show the frames in 2D first.")
        self._set_open(None)
        if active := viewer.layers.selection.active:
            active.mode = "pan_zoom"
        viewer.mouse_drag_callbacks.insert(0, self._drag)
        viewer.cursor.style = "cross"
        self.changed.emit()
        self.said.emit("Drag a box around 30 to 100 cells, with some empty dish.")

    def suggest(self, reporter: Reporter) -> None:
        """In the background."""
        forest = self.view.tools.forest.copy()
        boxes = suggest_boxes(forest, np.vstack([self.complete, self._passed_over]), 1)
        reporter.deliver(self.layer.ensure)
        reporter.deliver(self.view.take_keys)
        reporter.deliver(self._take_suggestion, boxes)

    def complete_box(self) -> None:
        assert self.open is not None
        self._complete(self.open)

    def complete_frame(self) -> None:
        if not 0 <= self.view.frame < len(self.view.movie):
            raise LineageError("This movie has no such frame. Go to one of its own.")
        self._complete(whole_frames(np.array([self.view.frame]), self.view.movie.shape)[0])

    def remove(self) -> None:
        """The open box, or else this frame's complete ones."""
        if self.open is None and not self.is_drawing:
            self._store(self.complete[self.complete[:, 0] != self.view.frame])
        self._set_open(None)
        self.said.emit("Removed. Any marked cells stay.")

    def show(self) -> None:
        if not self.is_drawing:
            self.layer.show(self.complete, self.open)

    def take_mouse(self) -> None:
        if self.open is not None:
            self.view.tools.mode = "mark"

    def release_mouse(self) -> None:
        if self.is_drawing:
            self.view.viewer.mouse_drag_callbacks.remove(self._drag)
            self.view.viewer.cursor.style = "standard"
        if self.view.tools.mode == "mark":
            self.view.tools.mode = "select"

    def _drag(self, viewer: Viewer, event: Any) -> Iterator[None]:
        view, camera = self.view, viewer.scene.camera
        start = view.source.world_to_data(event.position)[-2:]

        def dragged() -> np.ndarray:
            corners = [start, view.source.world_to_data(event.position)[-2:]]
            corners = np.clip(corners, -0.5, np.array(view.movie.shape[1:]) - 0.5)
            return np.append(view.frame, np.sort(corners, axis=0))

        camera.mouse_pan = False
        try:
            yield
            while event.type == "mouse_move":
                self.layer.show(self.complete, dragged())
                yield
        finally:
            camera.mouse_pan = True
        box = dragged()
        if self.is_drawing and (box[3:] - box[1:3]).min() >= _SMALLEST:
            self._set_open(box, is_drawn=True)
            self.said.emit(
                "Click the middle of every cell in the box, and any wrong mark to delete it. Then "
                "press Train."
            )

    def _take_suggestion(self, boxes: np.ndarray) -> None:
        if not len(boxes):
            self._passed_over = _NO_BOXES
            raise LineageError("There is no further box to suggest. Draw one.")
        self._passed_over = np.vstack([self._passed_over, boxes])
        self._set_open(boxes[0])
        self.said.emit(
            "The detector is least sure here. Click each missed cell and each wrong mark in the "
            "box, then press Box is complete."
        )

    def _complete(self, box: np.ndarray) -> None:
        study, forest = self.view.study, self.view.tools.forest
        rows = cells_in_box(forest, box)
        unpinned = rows[forest.pins[rows] & KEPT == 0]
        # Pinned, or a later tracing could change what was checked.
        study.edit(_COMPLETING, lambda draft: draft.pin(unpinned, KEPT), repair=False)
        self._store(np.vstack([self.complete, box]))
        self._completed_with[unpinned.tobytes()] = box
        self._set_open(None)
        self.said.emit(
            f"Complete: {counted(len(rows), 'cell')} there, and all else counts as background."
        )

    def _follow_undo(self, patch: Patch | None) -> None:
        """Boxes are no part of the forest, but go and come back with the pins that they set."""
        project = self.view.study.project
        if not (patch and project and len(patch.rows)):
            return
        if (box := self._completed_with.get(patch.rows.astype(int).tobytes())) is None:
            return
        is_pinned = patch.new["pins"][0] & KEPT
        if (project.to_undo if is_pinned else project.to_redo) == _COMPLETING:
            others = self.complete[(self.complete != box).any(1)]
            self._store(np.vstack([others, box]) if is_pinned else others)

    def _store(self, boxes: np.ndarray) -> None:
        self.view.study.update_facts(complete=tuple(map(tuple, np.unique(boxes, axis=0).tolist())))

    def _set_open(self, box: np.ndarray | None, *, is_drawn: bool = False) -> None:
        view = self.view
        self.open, self._is_drawn = box, is_drawn
        self.release_mouse()
        if box is not None:
            with view.results.drawing_once():
                view.zoom_to(1.15 * (box[3:] - box[1:3]).max())
                view.show_place((box[1:3] + box[3:]) / 2, centre=True)
                view.show_frame(int(box[0]))
            if view.refocused.present:  # nobody can tell cells in a raw hologram
                view.refocused.layer.visible = True
            self.take_mouse()
        self.changed.emit()
