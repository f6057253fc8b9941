"""Steps and speeds, in pixels and frames."""

from functools import cached_property

import numpy as np

from napari_lineage.analysis.cells import Cells
from napari_lineage.analysis.drift import stage_drift
from napari_lineage.analysis.walk import Paths, Walk, shows_jitter

_NOTABLE_DRIFT = 0.3  # of the mean step
_DETECTOR_ERROR = 0.2  # pixels along each axis, at most
_DETECTOR_ERROR_IN_CELLS = 0.02  # the same in diameters, which is more for large cells
_WILD = 6  # mean steps; a longer step is probably a wrong link
_JITTER_STEPS = 16  # the longest lag from which the jitter is told
_TRUSTED_STEPS = 3  # with this many, a track's own steps weigh as much as those of all tracks


class Motion:
    """`diameter` is a typical cell's, if it is known.

    Attributes
    ----------
    stride : frames in a step; more than 1 if cells were marked in every nth frame only.
    drift : of the stage up to each frame from 0, as y + ix.
    place : each row's position without the drift, as y + ix.
    rows, lengths : the row at which each step in scope ends, and its length as measured.
    """

    def __init__(self, cells: Cells, diameter: float = np.nan) -> None:
        self._cells = cells
        error = np.fmax(_DETECTOR_ERROR, _DETECTOR_ERROR_IN_CELLS * diameter)
        self._detectors_jitter = 4 * error**2  # two axes at both ends of a step
        before, after = _sightings(cells)
        frames = cells.t[after] - cells.t[before]
        self.stride = int(np.bincount(frames).argmax()) if len(frames) else 1

        self.place = cells.yx[:, 0] + 1j * cells.yx[:, 1]
        self.drift = np.zeros(cells.t.max(initial=0) + 1, complex)
        if not cells.scope.keep_drift and len(frames):
            self.drift = stage_drift(cells, before, after, self.place)
            self.place -= self.drift[cells.t]

        counts = (frames == self.stride) & cells.inside[before] & cells.inside[after]
        self.rows = after[counts]
        self.lengths = np.abs(self.place[self.rows] - self.place[before[counts]])

    @cached_property
    def mean_step(self) -> float:
        return _mean(self.lengths)

    @cached_property
    def speeds(self) -> np.ndarray:
        """Of each step. Jitter beyond a detector's errors may be the cells' own, so it stays."""
        return self._speeds_without(min(self._jitter, self._detectors_jitter))

    @property
    def mean_speed(self) -> float:
        return _mean(self.speeds)

    @property
    def speed_without_jitter(self) -> float:
        is_all_gone = self._jitter <= self._detectors_jitter
        return _mean(self.speeds if is_all_gone else self._speeds_without(self._jitter))

    @property
    def drifts(self) -> bool:
        """Whether the movement that was removed matters beside the cells' own."""
        steps = np.bincount(self._cells.t[self.rows], minlength=len(self.drift))[self.stride :]
        shifts = np.abs(self.drift[self.stride :] - self.drift[: -self.stride])
        return bool(steps @ shifts > _NOTABLE_DRIFT * self.lengths.sum() + 1e-6)

    @cached_property
    def msd(self) -> tuple[np.ndarray, np.ndarray]:
        return self._paths.msd(self.stride, self._longest_lag)

    @cached_property
    def walk(self) -> Walk:
        return Walk.fitted(*self.msd)

    def rows_at_lag(self, lag: int) -> np.ndarray:
        return self._cells.order[self._paths.pairs(lag)]

    @cached_property
    def _paths(self) -> Paths:
        cells = self._cells
        piece = np.where(cells.detected & cells.inside, cells.track, -1)
        return Paths(self.place[cells.order], piece[cells.order])

    @cached_property
    def _longest_lag(self) -> int:
        """In steps: a third of the longest track."""
        longest = np.bincount(self._cells.track[self._cells.inside]).max(initial=0)
        return max(longest // self.stride // 3, 4)

    @cached_property
    def _jitter(self) -> float:
        """What errors of position add to the square of a step; 0 if chance could give as much."""
        wild, piece = np.zeros(len(self._cells), bool), self._paths.piece
        wild[self.rows[self.lengths > _WILD * self.mean_step]] = True
        piece = np.where(piece >= 0, piece + np.cumsum(wild[self._cells.order]), -1)
        tame = Paths(self._paths.place, piece)
        lags, msd = tame.msd(self.stride, min(self._longest_lag, _JITTER_STEPS))
        jitters = shows_jitter(lags, msd, len(self.lengths))
        return float(np.nan_to_num(Walk.fitted(lags, msd).noise)) if jitters else 0.0

    def _speeds_without(self, jitter: float) -> np.ndarray:
        """Track by track, since the same jitter is all of a resting cell's steps."""
        if not jitter:
            return self.lengths / self.stride
        track, squares = self._cells.track[self.rows], self.lengths**2
        total = np.bincount(track, squares) + _TRUSTED_STEPS * squares.mean()
        usual = total / (np.bincount(track) + _TRUSTED_STEPS)
        return self.lengths * (np.sqrt(1 - jitter / usual.clip(jitter)) / self.stride)[track]


def _sightings(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of rows in which a track was detected, and next detected."""
    previous = cells.parent.copy()
    previous[cells.start] = -1
    after = np.flatnonzero(cells.detected & cells.real & (previous >= 0))
    before, is_guess = previous[after], np.append(~cells.detected, False)
    guesses = np.flatnonzero(is_guess[before])
    while len(guesses):
        before[guesses] = previous[before[guesses]]
        guesses = guesses[is_guess[before[guesses]]]
    return before[before >= 0], after[before >= 0]


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan
