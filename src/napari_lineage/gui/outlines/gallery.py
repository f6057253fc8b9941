"""Candidates for division as small film strips, to accept or reject."""

from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image
from qtpy.QtCore import QAbstractListModel, QModelIndex, QSize, Qt
from qtpy.QtGui import QColor, QImage, QPixmap
from qtpy.QtWidgets import QListView

from napari_lineage.gui.outlines.rounded import COLOURS
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie
from napari_lineage.segmentation.mitosis import ACCEPTED, REJECTED, UNDECIDED, Candidates

_SIDE = 52
_REACH = 2.5  # radii
_AFTER = (1, 3)  # frames after a cell was last round, by which it should have divided
_VERDICTS = {REJECTED: "Rejected", UNDECIDED: "", ACCEPTED: "Accepted"}


def strips_of(found: Candidates, movie: Movie, monitor: Monitor) -> np.ndarray:
    """A grey picture for each row of `found.gallery`. Each frame is read once."""
    rows = found.gallery
    last = np.zeros(len(rows), int)
    np.maximum.at(last, found.event, found.t)
    times = np.column_stack([found.t[rows], last[:, None] + _AFTER]).clip(0, len(movie) - 1)
    reach = np.arange(-round(_REACH * found.radius), round(_REACH * found.radius) + 1)
    tiles = np.zeros((len(rows), _SIDE, times.shape[1], _SIDE), np.uint8)
    in_order = sorted(np.ndindex(times.shape), key=times.__getitem__)
    for t, wanted in groupby(in_order, lambda at: int(times[at])):
        monitor.step("Making the gallery", t, len(movie))
        frame = movie.frame(t)
        for event, place in wanted:
            y, x = (found.yx[rows[event]].round().astype(int)[:, None] + reach).clip(0)
            square = frame[np.ix_(y.clip(max=len(frame) - 1), x.clip(max=frame.shape[1] - 1))]
            picture = Image.fromarray(np.nan_to_num(square.astype(np.float32)))
            tile = np.asarray(picture.resize((_SIDE, _SIDE)))
            tiles[event, :, place] = np.interp(tile, np.percentile(tile, [0.5, 99.8]), [0, 255])
    return tiles.reshape(len(rows), _SIDE, times.shape[1] * _SIDE)


class _Events(QAbstractListModel):
    def __init__(self, found: Candidates, strips: np.ndarray, first: int) -> None:
        super().__init__()
        self._first = first
        self.found, self.rows, self.strips = found, found.gallery, strips

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.rows)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        found, row = self.found, self.rows[index.row()]
        verdict = found.verdict[row]
        if role == Qt.ItemDataRole.DisplayRole:
            match = min(found.response[row], 1)  # a cell may be rounder than the clicked one
            frame = found.t[row] + self._first
            return f"Frame {frame}\n{match:.0%} match\n{_VERDICTS[verdict]}".strip()
        if role == Qt.ItemDataRole.BackgroundRole and verdict != UNDECIDED:
            red, green, blue, _ = COLOURS[verdict - REJECTED]
            return QColor.fromRgbF(red, green, blue, 0.3)
        if role == Qt.ItemDataRole.DecorationRole:
            strip = self.strips[index.row()]
            grey, (height, width) = strip.tobytes(), strip.shape
            image = QImage(grey, width, height, width, QImage.Format.Format_Grayscale8)
            return QPixmap.fromImage(image.copy())
        return None


class Gallery(QListView):
    def __init__(self) -> None:
        super().__init__()
        self._events: _Events | None = None
        self.setUniformItemSizes(True)
        self.setIconSize(QSize(_SIDE * (1 + len(_AFTER)), _SIDE))
        self.setFixedHeight(4 * _SIDE)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setToolTip(
            "Each cell when it is roundest, and 1 and 3 frames after it was last round."
        )

    @property
    def chosen(self) -> int:
        """A row of the candidates, or -1."""
        index = self.currentIndex()
        return int(self._events.rows[index.row()]) if self._events and index.isValid() else -1

    def display(self, found: Candidates | None, strips: np.ndarray, first: int) -> None:
        """`first` is the number of the movie's first frame."""
        self.setVisible(bool(found))
        if found and self._events and self._events.strips is strips:
            self._events.found = found
            self.dataChanged(self._events.index(0), self._events.index(len(strips) - 1))
        else:
            self._events = _Events(found, strips, first) if found else None
            self.setModel(self._events)
            self.choose(0)

    def choose(self, event: int) -> None:
        if self._events and event < len(self._events.rows):
            self.setCurrentIndex(self._events.index(event))
