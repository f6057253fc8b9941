"""The choice of a channel, some frames and a region of the movie."""

from typing import TYPE_CHECKING, Any

import numpy as np
from napari.layers import Image
from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from napari_lineage import exchange
from napari_lineage.gui.buttons import Buttons, row
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.sources import channels_of, image_arguments
from napari_lineage.gui.status import BUSY
from napari_lineage.gui.view import StudyView
from napari_lineage.movie import Movie, open_movie

if TYPE_CHECKING:
    from napari_lineage.gui.trace_tab import TraceTab


class PartChooser(QWidget):
    """A button for the Trace tab. The part becomes a layer of its own, over the hidden whole."""

    def __init__(self, session: Session, trace_tab: "TraceTab") -> None:
        super().__init__()
        self._session, self._status = session, trace_tab.status
        self._buttons = Buttons(self._status.say)
        self.button = self._buttons.add(
            "Channel, frames, region…", "Trace only a part of the movie.", self._ask, self._why_not
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.button)
        self._follower = Follower(self, session, lambda _: [], self._refresh)
        self._status.busy_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self._buttons.refresh(BUSY * self._status.busy)

    def _why_not(self) -> str:
        view = self._session.current
        is_movie = view and view.has_movie and isinstance(view.source, Image)
        return "" if is_movie else "Open a movie first."

    def _ask(self) -> None:
        view = self._session.current
        assert view

        def show(channels: dict[str, Movie]) -> None:
            dialog = PartDialog(self, view.source, channels)
            dialog.accepted.connect(lambda: self._buttons.attempt(lambda: self._add(view, dialog)))
            dialog.adjustSize()  # over the dock, to leave the movie in view
            dialog.move(self.mapToGlobal(self.rect().topRight()) - dialog.rect().topRight())
            dialog.show()

        def work(reporter: Reporter) -> None:
            reporter.deliver(show, channels_of(view.source))

        self._status.run(work, lambda: "Choose a part of the movie.")

    def _add(self, view: StudyView, dialog: "PartDialog") -> None:
        source, viewer = view.source, self._session.viewer
        part, name = exchange.calibrated(dialog.part(), view.study.calibration), dialog.name()
        arguments = image_arguments(part) | {"name": name}
        if not isinstance(source.data, Movie) and source.ndim == 3:
            corner = source.data_to_world(part.origin)
            arguments |= {"scale": source.scale, "units": source.units, "translate": corner}
        source.visible = False
        layer = viewer.add_image(part, **arguments)
        viewer.dims.set_point(viewer.dims.ndim - 3, layer.translate[0])
        self._status.say("Press Trace.")


class PartDialog(QDialog):
    """It does not block the window, so that the user can zoom to the region meanwhile."""

    def __init__(self, parent: QWidget, layer: Image, channels: dict[str, Movie]) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"A part of {layer.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._layer, self._movies = layer, list(channels.values())
        self.channel = QComboBox()
        self.channel.addItems(channels)
        whole = self._movies[0]
        (t, y, x), (count, height, width) = whole.origin, whole.shape
        self.first, self.last = _range(t, count)
        self.top, self.bottom = _range(y, height)
        self.left, self.right = _range(x, width)
        self.view_button = QPushButton("Take the region in view")
        self.view_button.setToolTip("Zoom in on the cells first.")
        self.view_button.setAutoDefault(False)
        self.view_button.clicked.connect(self._take_view)
        answers = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(answers.Ok | answers.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QFormLayout(self)
        if len(channels) > 1:
            layout.addRow("Channel", self.channel)
        layout.addRow("Frames", row(self.first, self.last))
        layout.addRow("x, in pixels", row(self.left, self.right))
        layout.addRow("y, in pixels", row(self.top, self.bottom))
        layout.addRow("", self.view_button)
        layout.addRow(buttons)
        if isinstance(shown := layer.data, Movie):
            channel = [movie.options.get("channel") for movie in self._movies]
            if shown.options.get("channel") in channel:
                self.channel.setCurrentIndex(channel.index(shown.options.get("channel")))
            self._write(shown.origin, np.add(shown.origin, shown.shape) - 1)

    def part(self) -> Movie:
        movie = self._movies[self.channel.currentIndex()]
        ends = [[box.value() for box in pair] for pair in zip(*self._corners(), strict=True)]
        (first, top, left), (last, bottom, right) = np.sort(ends).T - movie.origin
        region = left, top, right + 1 - left, bottom + 1 - top
        return open_movie(movie, frames=(first, last), region=region)

    def name(self) -> str:
        path, several = self._movies[0].path, len(self._movies) > 1
        stem = path.stem if path else self._layer.name.removesuffix(" (part)")
        return f"{stem} {self.channel.currentText()} (part)" if several else f"{stem} (part)"

    def _corners(self) -> tuple[list[QSpinBox], list[QSpinBox]]:
        return [self.first, self.top, self.left], [self.last, self.bottom, self.right]

    def _write(self, low: Any, high: Any) -> None:
        """(t, y, x), or just (y, x)."""
        for boxes, values in zip(self._corners(), (low, high), strict=True):
            for box, value in zip(boxes[-len(values) :], values, strict=True):
                box.setValue(int(value))

    def _take_view(self) -> None:
        layer = self._layer
        origin = layer.data.origin[1:] if isinstance(layer.data, Movie) else 0
        zoom = layer.downsample_factors[layer.data_level][-2:]
        self._write(*(layer.corner_pixels[:, -2:] * zoom + origin))


def _range(start: int, length: int) -> tuple[QSpinBox, QSpinBox]:
    low, high = QSpinBox(), QSpinBox()
    for box, word in ((low, "from "), (high, "to ")):
        box.setRange(start, start + length - 1)
        box.setPrefix(word)
    high.setValue(high.maximum())
    return low, high
