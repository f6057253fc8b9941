"""Which annotations are kept aside, to compare detectors on."""

from typing import NamedTuple

import numpy as np

from napari_lineage.teaching.lesson import UNCHECKED, Lesson

_SHARE = 0.15
_ENOUGH = 7  # corrections; with fewer, the tracked cells help to make up the share
_FEW_FRAMES = 8  # with complete boxes


class Holdout(NamedTuple):
    """`starts` has, for some frames, the x from which their annotations are held out."""

    starts: dict[int, float]

    @classmethod
    def of(cls, lesson: Lesson) -> "Holdout":
        """Each of a few boxes gives a strip, so a new box is tested whatever its frame.

        Otherwise the test could lie wholly where the detector in use was trained.
        """
        pool = lesson.vouched if lesson.vouched.sum() >= _ENOUGH else lesson.kinds != UNCHECKED
        t, x = lesson.marks.t[pool], lesson.marks.yx[pool, 1]
        boxed = np.unique(lesson.complete[:, 0]).astype(int)
        boxed = boxed if len(boxed) <= _FEW_FRAMES else boxed[:0]
        starts: dict[int, float] = {}
        for group in (*(t == frame for frame in boxed), ~np.isin(t, boxed)):
            starts |= _last_part(t[group], x[group])
        return cls(starts)

    @property
    def frames(self) -> list[int]:
        return sorted(self.starts)

    def starts_at(self, t: int) -> float:
        return self.starts.get(t, np.inf)


def _last_part(t: np.ndarray, x: np.ndarray) -> dict[int, float]:
    """Of marks in order of time, and then of x."""
    if len(t) < 2:
        return {}
    kept = len(t) - max(round(_SHARE * len(t)), 1)
    frame = int(np.partition(t, kept)[kept])
    across, kept_there = np.sort(x[t == frame]), kept - np.count_nonzero(t < frame)
    cut = float(across[kept_there - 1 : kept_there + 1].mean()) if kept_there else -np.inf
    return {frame: cut} | dict.fromkeys(np.unique(t[t > frame]).tolist(), -np.inf)
