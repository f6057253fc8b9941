"""The live plot of a training."""

from typing import TYPE_CHECKING

import pyqtgraph as pg
from napari import Viewer
from napari.utils.theme import get_theme

if TYPE_CHECKING:
    from napari_lineage.detection.training.loop import Epoch

_F1, _LOSS = "#2e9e5b", "#d9822b"


class Curves(pg.PlotWidget):
    """The loss is drawn as a share of its highest value, so that both curves fit one axis."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__(enableMenu=False)
        self.epochs: list[Epoch] = []
        self.setFixedHeight(130)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setYRange(0, 1)
        self.setLabel("bottom", "seconds")
        self._legend = self.addLegend(offset=(-2, -2), colCount=2, verticalSpacing=-8)
        self.f1, self.loss = (
            self.plot(name=name, pen=pg.mkPen(colour, width=2))
            for name, colour in (("F1", _F1), ("Loss", _LOSS))
        )
        self.setToolTip("F1 is measured on annotations that are held out from training; 1 is best.")
        self._viewer = viewer
        viewer.events.theme.connect(self._follow_theme)
        self._follow_theme()

    def restart(self, seconds: float) -> None:
        self.epochs = []
        self.hide()  # until there is something to see
        self.setXRange(0, seconds)
        for curve in (self.f1, self.loss):
            curve.setData([], [])

    def add(self, epoch: "Epoch") -> None:
        self.epochs.append(epoch)
        self.show()
        seconds, losses = [e.seconds for e in self.epochs], [e.loss for e in self.epochs]
        self.f1.setData(seconds, [each.f1 for each in self.epochs])
        self.loss.setData(seconds, [loss / (max(losses) or 1) for loss in losses])

    def _follow_theme(self) -> None:
        theme = get_theme(self._viewer.theme)
        text = theme.text.as_hex()
        self.setBackground(theme.background.as_hex())
        for _, label in self._legend.items:
            label.setText(label.text, color=text)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(text)
            self.getAxis(side).setTextPen(text)
