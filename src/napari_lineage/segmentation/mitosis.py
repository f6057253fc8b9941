"""Candidates for cells that are about to divide, and what they tell a tracer."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from skimage import measure

from napari_lineage.lineage import Detections
from napari_lineage.lineage.lineage import chain_starts
from napari_lineage.matching import match_points
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie
from napari_lineage.segmentation.doughnut import Doughnut
from napari_lineage.segmentation.frames import each_frame
from napari_lineage.segmentation.settings import MitosisSettings

REJECTED, UNDECIDED, ACCEPTED = -1, 0, 1
_CUE = np.array([0, 0.8, 1])  # for each verdict
_REACH = 1.5  # radii from a candidate to its detection, or to itself in the next frame
_FLANK = 0.5  # of the peak, above which the response's shape is measured


@dataclass(frozen=True, eq=False)
class Candidates:
    """One row for each round cell in each frame, in order of time.

    Attributes
    ----------
    response : as a share of a perfect match.
    event : the same number for one cell in consecutive frames, which is judged as a whole.
    verdict : `REJECTED`, `UNDECIDED` or `ACCEPTED`.
    radius : of the template, in pixels.
    """

    t: np.ndarray
    yx: np.ndarray
    response: np.ndarray
    eccentricity: np.ndarray
    event: np.ndarray
    verdict: np.ndarray
    radius: float

    def __len__(self) -> int:
        return len(self.t)

    @property
    def gallery(self) -> np.ndarray:
        """The row of each event's best match."""
        order = np.argsort(-self.response, kind="stable")
        return order[np.unique(self.event[order], return_index=True)[1]]

    def judged(self, row: int, verdict: int) -> "Candidates":
        return replace(self, verdict=np.where(self.event == self.event[row], verdict, self.verdict))

    def mark(self, detections: Detections) -> Detections:
        """Give the ``mitosis`` cue to the detection under each candidate.

        A cue that the detector gave stays, except under a rejected candidate.
        """
        cue = np.array(detections.cues.get("mitosis", np.zeros(len(detections))), float)
        rows = np.flatnonzero(detections.probable)
        under = match_points(
            self.t, self.yx, detections.t[rows], detections.yx[rows], _REACH * self.radius
        )
        rows, verdict = rows[under[under >= 0]], self.verdict[under >= 0]
        cue[rows] = np.maximum(cue[rows] * (verdict != REJECTED), _CUE[verdict - REJECTED])
        return replace(detections, cues={**detections.cues, "mitosis": cue})


def find_mitoses(
    movie: Movie,
    doughnut: Doughnut,
    settings: MitosisSettings | None = None,
    monitor: Monitor | None = None,
) -> Candidates:
    least = settings or MitosisSettings()

    def in_frame(t: int) -> np.ndarray:
        peaks = _peaks(doughnut.response(movie.frame(t)), least, doughnut.radius / doughnut.shrink)
        return np.insert(peaks, 0, t, axis=1)

    found = np.vstack(each_frame(movie, in_frame, "Finding round cells", monitor or Monitor()))
    t, yx = found[:, 0].astype(int), (found[:, 1:3] + 0.5) * doughnut.shrink - 0.5
    before = match_points(t - 1, yx, t, yx, _REACH * doughnut.radius)
    event = np.unique(chain_starts(before), return_inverse=True)[1]
    verdict = np.full(len(t), UNDECIDED)
    return Candidates(t, yx, found[:, 3], found[:, 4], event, verdict, doughnut.radius)


def _peaks(response: np.ndarray, settings: MitosisSettings, radius: float) -> np.ndarray:
    """(n, 4) place, response and eccentricity.

    The piece above the threshold is a pixel or two, so the shape is taken from further down.
    """
    peaks, above = [], response > settings.response
    if above.any():
        above &= response == ndimage.maximum_filter(response, 2 * int(radius) + 1)
    for place in np.argwhere(above):
        corner, peak = np.maximum(place - int(radius), 0), response[*place]
        around = response[tuple(map(slice, corner, place + int(radius) + 1))] - _FLANK * peak
        pieces = ndimage.label(around > 0)[0]
        hill = np.where(pieces == pieces[*(place - corner)], around, 0)
        long, short = measure.inertia_tensor_eigvals(hill)
        eccentricity = np.sqrt(1 - (short + 1 / 12) / (long + 1 / 12))
        if eccentricity < settings.eccentricity:
            peaks.append([*(corner + measure.centroid(hill)), peak, eccentricity])
    return np.reshape(peaks, (-1, 4))
