"""The layers that show what a training would learn. They hold just the frame on display."""

from collections.abc import Sequence

import numpy as np
from napari.layers import Points

from napari_lineage.gui.filling import fill_points
from napari_lineage.gui.overlay import Overlay
from napari_lineage.gui.sight import Sight
from napari_lineage.gui.view import StudyView
from napari_lineage.teaching.lesson import NOT_CELL, TRACKED, Lesson

_GREEN, _YELLOW = (0.24, 0.86, 0.52, 1), (1, 0.82, 0.1, 1)
_COLOURS = np.array([_GREEN, (1, 0.25, 0.25, 1), (0.5, 0.75, 1, 0.6)])  # by the kind of mark
_DOTS = 150  # along the longer side of a box


class _Marks(Overlay):
    def __init__(self, view: StudyView, name: str, **style: object) -> None:
        super().__init__(view.viewer, view.source)
        self._view, self._style = view, style | {"name": name}

    def ensure(self) -> None:
        if not self.present:
            self.add(Points(ndim=3, visible=False, blending="translucent_no_depth", **self._style))
            self.forbid_editing()

    def hide(self) -> None:
        if self.shown:
            self.layer.visible = False

    def _fill(self, yx: np.ndarray, **style: object) -> None:
        if len(yx):
            self.ensure()
        if self.present:
            fill_points(self.layer, self._view.frame, yx, **style)
            if not self.layer.visible:
                self.layer.visible = True


class BoxLayer(_Marks):
    """Lines of dots, because napari takes over a second to add and first fill a Shapes layer."""

    def __init__(self, view: StudyView) -> None:
        super().__init__(view, "Boxes", symbol="square", border_width=0, antialiasing=0)

    def show(self, complete: np.ndarray, open_box: np.ndarray | None) -> None:
        boxes = [(box, _GREEN) for box in complete]
        boxes += [] if open_box is None else [(open_box, _YELLOW)]
        dots = [np.empty((0, 7))]
        for box, colour in boxes:
            if box[0] == self._view.frame:
                yx, spacing = _dotted(box)
                dots.append(np.hstack([yx, np.tile([1.1 * spacing, *colour], (len(yx), 1))]))
        table = np.vstack(dots)
        self._fill(table[:, :2], size=table[:, 2], face_color=table[:, 3:])


def _dotted(box: np.ndarray) -> tuple[np.ndarray, float]:
    corners = box[[[1, 2], [1, 4], [3, 4], [3, 2]]]
    spacing = max((box[3:] - box[1:3]).max(), 1) / _DOTS
    sides = [
        np.linspace(start, end, round(np.abs(end - start).max() / spacing), endpoint=False)
        for start, end in zip(corners, np.roll(corners, -1, 0), strict=True)
    ]
    return np.vstack(sides), spacing


class LearnedLayer(_Marks):
    def __init__(self, view: StudyView) -> None:
        super().__init__(view, "To be learned", border_width=0.12, face_color="transparent")
        self._sight = Sight(view.viewer, view.source, self._follow_view)
        self._yx, self._kinds = np.empty((0, 2)), np.empty(0, int)

    def show(self, lessons: Sequence[Lesson], *, tracks: bool) -> None:
        places, kinds = [np.empty((0, 2))], [np.empty(0, int)]
        for lesson in lessons:
            rows = np.flatnonzero(lesson.marks.t == self._view.frame)
            rows = rows[lesson.kinds[rows] <= (TRACKED if tracks else NOT_CELL)]
            places.append(lesson.marks.yx[rows])
            kinds.append(lesson.kinds[rows])
        self._yx, self._kinds = np.vstack(places), np.concatenate(kinds)
        self._draw()

    def _follow_view(self) -> None:
        if self.shown:
            self._draw()

    def _draw(self) -> None:
        in_sight = self._sight.holds(self._yx)
        kinds, symbols = self._kinds[in_sight], []
        if len(kinds):
            self.ensure()
            for name in ("x", "disc"):  # napari has no public name for its symbols
                self.layer.current_symbol = name
                symbols.append(self.layer.current_symbol)
        self._fill(
            self._yx[in_sight],
            size=1.6 * self._view.results.marker_size,
            border_color=_COLOURS[kinds],
            symbol=np.array(symbols, object)[1 * (kinds != NOT_CELL)],
        )
