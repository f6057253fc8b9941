"""The drawing of the trees, which follows the study and answers clicks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from napari.utils.theme import get_theme
from qtpy.QtCore import Qt, Signal

from napari_lineage.gui.colours import PALETTE
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.sources import first_frame
from napari_lineage.gui.tree.arrangement import FILTERS, ORDERS, Arrangement, captions
from napari_lineage.gui.tree.branches import (
    COLOURINGS,
    Branches,
    branches_of,
    save_picture,
    time_axis,
)
from napari_lineage.lineage.forest import Forest, Patch
from napari_lineage.lineage.layout import TreeLayout

_LINES_IN_VIEW, _MOST_LINES_IN_VIEW = 16, 2000
_CLICK_REACH = 8  # screen pixels
_LONGEST_CAPTION = 18


class _Box(pg.ViewBox):
    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        """The wheel zooms the lines; over the time axis, or with Ctrl, it zooms time."""
        in_time = axis == 0 or event.modifiers() & Qt.KeyboardModifier.ControlModifier
        super().wheelEvent(event, 0 if in_time else 1)


class TreePlot(pg.PlotWidget):
    redrawn = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(viewBox=_Box(invertY=True, enableMenu=False))
        self.session, self.colouring = session, next(iter(COLOURINGS))
        self.trees: TreeLayout | None = None
        self._choices = ORDERS[0], FILTERS[0], ""
        self._arrangement: Arrangement | None = None
        self._captions: list[tuple[float, str]] = []
        self.hideButtons()
        self.setLimits(minXRange=1, minYRange=2, maxYRange=_MOST_LINES_IN_VIEW)
        self._curves = [pg.PlotCurveItem(connect="pairs") for _ in PALETTE]
        self._colours: np.ndarray | None = None
        self._now = self.addLine(x=0)
        self.marker = pg.ScatterPlotItem(size=11, brush=None)
        self._repairs = pg.ScatterPlotItem(size=15, brush=None, pen=pg.mkPen("orange", width=2))
        for item in (*self._curves, self.marker, self._repairs):
            self.addItem(item, ignoreBounds=True)

        # The scene's own updates come a turn late, so the whole window would be composed twice.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.getViewBox().sigTransformChanged.connect(self._repaint)
        self.scene().sigMouseClicked.connect(self._on_click)
        self.sigYRangeChanged.connect(self._draw_branches)
        session.viewer.dims.events.point.connect(self._draw_time)
        session.viewer.events.theme.connect(self._follow_theme)
        self._follower = Follower(
            self,
            session,
            lambda view: [
                (view.study.lineage_changed, self._follow_edit),
                (view.study.calibration_changed, self._label_axis),
                (view.study.selection_changed, self._reveal_selection),
            ],
            self._start_anew,
        )
        self._follow_theme()
        self._start_anew()

    @property
    def _forest(self) -> Forest | None:
        return self.session.current.study.forest if self.session.current else None

    @property
    def _first(self) -> int:
        """Where the forest's frame 0 lies on the time axis."""
        return first_frame(self.session.current.source) if self.session.current else 0

    def arrange(self, order: str, wanted: str, text: str) -> None:
        self._choices = order, wanted, text
        self._start_anew()

    def colour(self, colouring: str) -> None:
        self.colouring = colouring
        self._draw_branches()

    def picture_saver(self) -> Callable[[Path], None]:
        """Of what is in view now. A worker can call it."""
        shown = self._branches(), self._captions, self.viewRange(), self._time_axis()
        return partial(save_picture, *shown)

    def _time_axis(self) -> tuple[float, str]:
        view, forest = self.session.current, self._forest
        return time_axis(
            view.study.calibration.interval if view else None, _length(forest) if forest else 0
        )

    def _follow_theme(self) -> None:
        self._repaint()
        theme = get_theme(self.session.viewer.theme)
        ink = theme.text.as_hex()
        self.setBackground(theme.background.as_hex())
        for side in ("bottom", "left"):
            self.getAxis(side).setPen(ink if side == "bottom" else None)
            self.getAxis(side).setTextPen(ink)
        self._now.setPen(ink)
        self.marker.setPen(pg.mkPen(ink, width=2))
        # The palette is made for dark pictures, and its yellow would vanish on a light ground.
        self._brightness = 255 if np.mean(theme.background.as_rgb_tuple()[:3]) < 128 else 195
        self._colours = None
        self._draw_branches()

    def _label_axis(self) -> None:
        self._repaint()
        (scale, label), axis = self._time_axis(), self.getAxis("bottom")
        axis.enableAutoSIPrefix(False)
        axis.setScale(scale)
        axis.setLabel(label)
        self.showAxis("bottom", bool(self._forest))

    def _start_anew(self) -> None:
        view, forest = self.session.current, self._forest
        self.setTitle(None if forest else "Trace a movie to see its lineage trees here.")
        self._label_axis()
        self._arrangement = Arrangement(view.study, *self._choices) if view and forest else None
        self._lay_out()
        if forest and self.trees:
            frames = _length(forest)
            start, end = self._first - 0.01 * frames - 0.2, self._first + 1.01 * frames
            self.setLimits(xMin=start, xMax=end)
            self.setRange(xRange=(start, end), yRange=(-1, _LINES_IN_VIEW), padding=0)
        self._now.setVisible(bool(forest))
        self._reveal_selection()

    def _follow_edit(self, patch: Patch | None) -> None:
        if patch is None or self._arrangement is None:
            self._start_anew()
            return
        self._arrangement.follow(patch)
        if len(patch.changing("parent", "alive", "name", "tags")) or self._choices[1] != FILTERS[0]:
            self._lay_out()
        elif COLOURINGS[self.colouring]:
            self._draw_branches()
        self._reveal_selection()

    def _lay_out(self) -> None:
        forest = self._forest
        self.trees = trees = self._arrangement.layout() if self._arrangement else None
        self._captions = []
        if forest and trees:
            self.setLimits(yMin=-1, yMax=max(trees.line.max() + 1, _LINES_IN_VIEW))
            named = captions(forest)
            numbers = trees.numbers(np.array(list(named), int))
            self._captions = [
                (trees.line[number], text)
                for number, text in zip(numbers, named.values(), strict=True)
                if number
            ]
        ticks = [(line, text[:_LONGEST_CAPTION]) for line, text in self._captions]
        self.getAxis("left").setTicks([ticks])
        self.showAxis("left", bool(ticks))
        self._draw_branches()

    def _branches(self) -> Branches:
        assert self._forest
        assert self.trees
        branches = branches_of(self._forest, self.trees, self.colouring, *self.viewRange()[1])
        return branches._replace(frames=branches.frames + self._first)

    def _draw_branches(self) -> None:
        self._repaint()
        self.redrawn.emit()
        if not (self._forest and self.trees):
            for curve in self._curves:
                curve.setData([], [])
            return
        frames, lines, shade, colours = self._branches()
        # A track of one frame would otherwise be invisible.
        frames = frames + np.outer((np.diff(frames) == 0) & (np.diff(lines) == 0), [-0.2, 0.2])
        for i, curve in enumerate(self._curves):
            if colours is not self._colours:
                curve.setPen(pg.mkPen(tuple(self._brightness * colours[i, :3]), width=2))
            if (shade == i).any() or len(curve.xData):
                curve.setData(frames[shade == i].ravel(), lines[shade == i].ravel())
        self._colours = colours

    def _draw_time(self) -> None:
        self._repaint()
        view, forest, trees = self.session.current, self._forest, self.trees
        if not (view and forest and trees and view.source in view.viewer.layers):
            self.marker.clear()
            self._repairs.clear()
            return
        frame, selected, repaired = view.frame, view.study.selected, view.study.repaired
        self._now.setValue(frame + self._first)
        tracks = trees.numbers(forest.track[selected])
        if len(selected) == 1:
            frames = np.clip(frame, trees.first[tracks], trees.last[tracks])
        else:
            tracks, first = (
                np.unique(tracks, return_index=True) if len(tracks) > 3 else (tracks, ...)
            )
            frames = forest.t[selected[first]]
        self.marker.setData(frames[tracks > 0] + self._first, trees.line[tracks[tracks > 0]])
        tracks = trees.numbers(forest.track[repaired]) * forest.alive[repaired]
        frames = forest.t[repaired[tracks > 0]] + self._first
        self._repairs.setData(frames, trees.line[tracks[tracks > 0]])

    def _repaint(self) -> None:
        self.viewport().update()

    def _reveal_selection(self) -> None:
        self._draw_time()
        (top, bottom), lines = self.viewRange()[1], self.marker.getData()[1]
        if len(lines) and not top < lines[-1] < bottom:
            half = (bottom - top) / 2
            self.setYRange(lines[-1] - half, lines[-1] + half, padding=0)

    def _on_click(self, event: Any) -> None:
        view, forest, box = self.session.current, self._forest, self.getViewBox()
        if not (view and forest and self.trees):
            return
        place, (per_frame, per_line) = box.mapSceneToView(event.scenePos()), box.viewPixelSize()
        frame = place.x() - self._first
        track = self.trees.track_at(
            frame, place.y(), 1 / abs(per_frame), 1 / abs(per_line), _CLICK_REACH
        )
        extend = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        rows = np.array(forest.track_rows(int(self.trees.start[track])))
        row = int(rows[np.abs(forest.t[rows] - frame).argmin()])
        if track and not extend:
            view.go_to(row)
        else:
            view.tools.attempt(
                partial(view.tools.choose, row if track else -1, extend=bool(extend))
            )
        view.take_keys()


def _length(forest: Forest) -> int:
    return forest.basis.shape[0] if forest.basis.shape else int(forest.t.max()) + 1
