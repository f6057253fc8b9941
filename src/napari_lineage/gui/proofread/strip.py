"""The frames around a question, side by side, with the chosen answer drawn on them."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from napari.utils.notifications import show_warning
from qtpy.QtCore import QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath, QPen
from qtpy.QtWidgets import QWidget

from napari_lineage.gui.jobs import Errand, Reporter
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.sources import first_frame
from napari_lineage.movie import Movie

if TYPE_CHECKING:
    from napari_lineage.proofreading.questions import Question
    from napari_lineage.proofreading.sketch import Scene, Sketch

_HEIGHT, _GAP, _FRAMES = 124, 3, 7
_ASKED, _OTHER, _BYSTANDER = QColor(255, 220, 30), QColor(60, 220, 255), QColor(90, 255, 120)
_RING_MARGIN = (48, 160)  # pixels around a crop that hold its cells' rings


class FilmStrip(QWidget):
    toggled = Signal(bool)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._filming = session, Errand(show_warning, self)
        self._shown: tuple[Question, bool] | None = None
        self.scene: Scene | None = None
        self._sketch: Sketch | None = None
        self.pictures: list[QImage] = []
        self.setFixedHeight(_HEIGHT)
        self.setToolTip("Yellow is the chosen answer. Click a frame to go there.")
        self._follower = Follower(
            self, session, lambda view: [(view.reviewing.changed, self._follow)], self._follow
        )
        session.viewer.dims.events.point.connect(self._repaint)
        self._follow()

    def _repaint(self) -> None:
        self.update()

    def _follow(self) -> None:
        view = self._session.current
        question = view.reviewing.question if view else None
        self.setVisible(question is not None)
        self.toggled.emit(question is not None)
        if not (view and question):
            self._shown = self.scene = None
            return
        from napari_lineage.proofreading.sketch import scene_of, sketch_of

        forest, refocused = view.tools.forest, view.reviewing.refocused
        if self.scene is None or self._shown != (question, refocused):
            self._shown, self.scene = (question, refocused), scene_of(forest, question)
            self.pictures = []
            self._filming.stop()
            if view.has_movie:
                focus = view.focus * refocused
                self._filming.start(partial(self._film, view.movie, self.scene, focus))
        answer = question.answers[view.reviewing.chosen]
        self._sketch = sketch_of(forest, self.scene, question.row, answer)
        self.update()

    def _film(self, movie: Movie, scene: "Scene", focus: float, reporter: Reporter) -> None:
        reporter.wait_for_window()
        crops = []
        for t in scene.frames:
            reporter.step("", 0, 1)
            crops.append(_crop(movie.frame(min(t, len(movie) - 1)), scene, focus))
        known = np.array(crops)[np.isfinite(crops)]
        low, high = np.quantile(known, [0.002, 0.998]) if len(known) else (0, 1)
        grey = np.nan_to_num((np.array(crops) - low) / max(high - low, 1e-12)).clip(0, 1)
        reporter.deliver(self._show_pictures, (255 * grey).astype(np.uint8))

    def _show_pictures(self, crops: np.ndarray) -> None:
        side, grey = crops.shape[1], QImage.Format.Format_Grayscale8
        self.pictures = [QImage(crop.tobytes(), side, side, side, grey).copy() for crop in crops]
        self.update()

    def tiles(self) -> list[QRectF]:
        count = len(self.scene.frames) if self.scene else 1
        side = min(self.height(), self.width() / count - _GAP)
        left = (self.width() - count * (side + _GAP)) / 2
        return [QRectF(left + i * (side + _GAP), 0, side, side) for i in range(count)]

    def resizeEvent(self, event: Any) -> None:
        """In a narrow window the frames are smaller, and the tree gets the rest."""
        self.setFixedHeight(int(np.clip(self.width() / _FRAMES - _GAP, _HEIGHT / 2, _HEIGHT)))

    def mousePressEvent(self, event: Any) -> None:
        view = self._session.current
        for t, tile in zip(self.scene.frames if self.scene else (), self.tiles(), strict=False):
            if view and tile.contains(event.position()):
                view.show_frame(t)

    def paintEvent(self, event: Any) -> None:
        view = self._session.current
        if not (view and self.scene):
            return
        with QPainter(self) as painter:
            hints = QPainter.RenderHint
            painter.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
            for i, (t, tile) in enumerate(zip(self.scene.frames, self.tiles(), strict=True)):
                painter.setClipRect(tile)
                painter.fillRect(tile, Qt.GlobalColor.black)
                if self.pictures:
                    painter.drawImage(tile, self.pictures[i])
                if shape := view.tools.forest.basis.shape:
                    _hatch_outside(painter, tile, self.scene, shape[1:])
                self._paint_marks(painter, tile, t)
                number = str(t + first_frame(view.source))
                painter.fillRect(QRectF(tile.x(), 0, 9 + 8 * len(number), 16), QColor(0, 0, 0, 150))
                painter.setPen(QPen(Qt.GlobalColor.white, 4))
                painter.drawText(QPointF(tile.x() + 4, 13), number)
                if t == view.frame:
                    painter.drawRect(tile)

    def _paint_marks(self, painter: QPainter, tile: QRectF, t: int) -> None:
        view, scene, sketch = self._session.current, self.scene, self._sketch
        if not (view and scene and sketch and (question := view.reviewing.question)):
            return
        forest, (corner, side) = view.tools.forest, _square(scene)
        scale = tile.width() / side
        ring = max(0.5 * forest.basis.cell_size * scale, 6)

        def point(yx: np.ndarray) -> QPointF:
            y, x = (yx - corner + 0.5) * scale
            return tile.topLeft() + QPointF(x, y)

        for i in np.flatnonzero(sketch.t == t):
            asked, here = sketch.is_asked[i], point(sketch.yx[i])
            painter.setPen(QPen(_ASKED if asked else _BYSTANDER, 1.6))
            painter.drawEllipse(here, *[ring if asked else 1.0] * 2)
            if asked:
                painter.drawLine(point(sketch.came_from[i]), here)
        if t == forest.t[question.row]:
            painter.setPen(QPen(_ASKED, 1.2, Qt.PenStyle.DashLine))
            if not (sketch.is_asked & (sketch.t == t)).any():  # the answer is that it is no cell
                painter.drawEllipse(point(forest.yx(question.row)), ring, ring)
            painter.drawText(point(forest.yx(question.row)) + QPointF(ring, -ring), "?")
        others = {
            n: point(forest.yx(row)) for n, row in question.others.items() if forest.t[row] == t
        }
        painter.setPen(QPen(_OTHER, 1.2, Qt.PenStyle.DotLine))
        for number, here in others.items():
            painter.drawEllipse(here, ring + 2, ring + 2)
            # On the outer side, or the numbers of newborn sisters would cover each other.
            is_left = here.x() < np.mean([each.x() for each in others.values()])
            painter.drawText(here + QPointF(-ring - 9 if is_left else ring + 2, ring + 8), number)


def _square(scene: "Scene") -> tuple[np.ndarray, int]:
    """The scene's first pixel, and its side."""
    return np.rint(scene.centre - scene.radius).astype(int), round(2 * scene.radius) + 1


def _hatch_outside(painter: QPainter, tile: QRectF, scene: "Scene", size: tuple[int, ...]) -> None:
    """Or a cell at the border would seem to be cut off by nothing."""
    corner, side = _square(scene)
    (top, left), (height, width) = np.array([-corner, size]) * tile.width() / side
    outside = QPainterPath()
    outside.addRect(tile)
    outside.addRect(QRectF(tile.x() + left, top, width, height).intersected(tile))
    painter.fillPath(outside, QBrush(QColor(110, 110, 110), Qt.BrushStyle.BDiagPattern))


def _crop(frame: np.ndarray, scene: "Scene", focus: float) -> np.ndarray:
    """NaN beyond the frame's border."""
    (corner, side), margin = _square(scene), int(np.clip(focus / 3, *_RING_MARGIN)) * bool(focus)
    low, high = (
        np.clip(edge, 0, frame.shape) for edge in (corner - margin, corner + side + margin)
    )
    part = frame[low[0] : high[0], low[1] : high[1]].astype(np.float32)
    if focus and part.size:
        from napari_lineage.detection.survey import patched
        from napari_lineage.optics.view import refocused_view

        part = refocused_view(patched(part), focus)
    top, left = corner - low + side
    return np.pad(part, side, constant_values=np.nan)[top : top + side, left : left + side]
