"""How one movie's frames are shown to a model: at which size, and refocused or not."""

from dataclasses import dataclass, field

import numpy as np

from napari_lineage.detection import nuclei
from napari_lineage.detection.gauge import measure_cells
from napari_lineage.detection.inputs import (
    NO_HINT,
    contrast,
    contrast_channels,
    refocused_channels,
    resized,
    standardised,
    with_context,
)
from napari_lineage.detection.library import SHIPPED
from napari_lineage.detection.model import FLUORESCENCE, HOLOGRAM, Model
from napari_lineage.detection.networks.blobs import NUCLEUS_PIXELS
from napari_lineage.detection.networks.refocus_net import RefocusNet
from napari_lineage.detection.survey import check_unclipped, find_focus
from napari_lineage.optics.autofocus import Focus

_SMALL_CELL, _LARGE_CELL = 7.0, 30.0  # pixels across; between them, holograms are halved
_CELL_PIXELS = 12.0  # to which the cells of other microscopes are brought
_MOST_ZOOM = 1.5  # enlarging adds no detail, and time grows with its square


@dataclass(frozen=True, eq=False)
class Preparation:
    """
    Attributes
    ----------
    cell_size : in the movie's pixels, where it is known.
    faintest : for fluorescence, the contrast of a nucleus that is an even bet.
    rings : what autofocus found, unless the focus was given.
    """

    model: Model
    zoom: float = 1.0
    cell_size: float | None = None
    focus: float = 0.0
    hint: np.ndarray = field(default_factory=NO_HINT.copy)
    faintest: float = 1.0
    rings: Focus | None = None

    @classmethod
    def suiting(
        cls,
        model: Model,
        windows: list[np.ndarray],
        name: str,
        *,
        focus: float | None = None,
        cell_size: float | None = None,
    ) -> "Preparation":
        """`windows` are samples of the movie. Only a trained model may need its `cell_size`."""
        if model.imaging == FLUORESCENCE:
            cell_size = cell_size or nuclei.measure_size(windows[::3], name)
            zoom = min(NUCLEUS_PIXELS / cell_size, 2 * _MOST_ZOOM)
            return cls(model, zoom, cell_size, faintest=nuclei.faintest(windows, zoom, name))
        if model.imaging != HOLOGRAM:
            assert cell_size
            return cls(model, min(_CELL_PIXELS / cell_size, _MOST_ZOOM), cell_size)
        if not isinstance(model.network, RefocusNet):
            return cls(model, 1.0, cell_size, focus or 0.0)
        rings = None
        if focus is None:
            rings = find_focus(windows, name)
            focus = rings.defocus
        check_unclipped(windows, name)
        typical = measure_cells(_with_gauge(model.network), windows[::3], focus)
        cell_size = cell_size or typical.diameter
        zoom = _zoom_for(cell_size)
        hint = typical._replace(diameter=cell_size).hint(zoom)
        return cls(model, zoom, cell_size, focus, hint, rings=rings)

    def channels(self, frame: np.ndarray) -> np.ndarray:
        if self.model.imaging == FLUORESCENCE:
            return nuclei.glow(frame, self.zoom)[None] / np.float32(self.faintest)
        if self.model.refocuses:
            return refocused_channels(frame, self.focus, self.zoom)
        if self.model.network.refocuses:
            return contrast_channels(contrast(frame, self.zoom))
        return standardised(resized(frame, self.zoom))

    def joined(
        self, channels: np.ndarray, before: np.ndarray | None, after: np.ndarray | None
    ) -> np.ndarray:
        """The network's input, from the channels of a frame and of its neighbours."""
        if self.model.network.refocuses:
            return with_context(channels, before, after, self.hint)
        return channels


def _with_gauge(network: RefocusNet) -> RefocusNet:
    """Retraining changes the features that the gauge reads, so it leaves none."""
    if not network.gauge.any():
        default = Model.load(SHIPPED / "default.safetensors").network
        assert isinstance(default, RefocusNet)
        network = default
    return network.eval()


def _zoom_for(cell_size: float) -> float:
    if cell_size < _SMALL_CELL:
        return 1.0
    return 0.5 if cell_size < _LARGE_CELL else min(0.25, 20 / cell_size)
