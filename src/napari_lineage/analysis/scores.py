"""How well a lineage agrees with the truth."""

from dataclasses import dataclass

import numpy as np

from napari_lineage.analysis.cells import without_gaps
from napari_lineage.errors import LineageError
from napari_lineage.lineage import Lineage
from napari_lineage.matching import best_matching, close_pairs, match_points
from napari_lineage.monitor import Monitor
from napari_lineage.parallel import in_parallel

_DIVISION_FRAMES = 2
_CELLS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Scores:
    """Shares from 0 to 1, apart from `edits`. docs/scores.md defines them."""

    precision: float
    recall: float
    f1: float
    moda: float
    mota: float
    tra: float
    division_f1: float
    correct_tracks: float
    edits: int


def score(result: Lineage, truth: Lineage, *, radius: float = 10.0) -> Scores:
    """Cells match one to one within `radius` pixels, after skipped frames are filled."""
    if not len(truth):
        raise LineageError("The truth holds no cells, so there is nothing to score against.")
    if not 0 < radius < np.inf:
        raise LineageError("The radius must be a positive number of pixels.")
    result, truth = without_gaps(result), without_gaps(truth)
    match = _matches(result, truth, radius)
    hit = match >= 0
    hits = int(hit.sum())
    wrong_cells = len(result) + len(truth) - 2 * hits
    claimed = np.append(match, -1)[result.parent]
    right_link = hit & (claimed >= 0) & (truth.parent[match] == claimed)
    true_links = int((truth.parent >= 0).sum())
    edits = wrong_cells + int((result.parent >= 0).sum()) + true_links - 2 * int(right_link.sum())
    divisions = len(result.mothers) + len(truth.mothers)
    return Scores(
        precision=hits / max(len(result), 1),
        recall=hits / len(truth),
        f1=2 * hits / (len(result) + len(truth)),
        moda=1 - wrong_cells / len(truth),
        mota=1 - (wrong_cells + _switches(result, truth, match)) / len(truth),
        tra=1 - edits / (len(truth) + true_links),
        division_f1=2 * _divisions_found(result, truth, 2 * radius) / max(divisions, 1),
        correct_tracks=_correct_tracks(result, truth, match),
        edits=edits,
    )


def _matches(result: Lineage, truth: Lineage, radius: float) -> np.ndarray:
    """Each cell's true one, or -1. Frames are independent, so a few are matched at a time."""
    cuts = np.unique(np.sort(truth.t)[_CELLS_AT_ONCE::_CELLS_AT_ONCE])
    match = np.full(len(result), -1)

    def blocks(lineage: Lineage) -> list[np.ndarray]:
        rows = np.argsort(lineage.t, kind="stable")
        return np.split(rows, np.searchsorted(lineage.t[rows], cuts))

    def match_block(rows: tuple[np.ndarray, np.ndarray]) -> None:
        ours, theirs = rows
        found = match_points(
            result.t[ours], result.yx[ours], truth.t[theirs], truth.yx[theirs], radius
        )
        match[ours] = np.append(theirs, -1)[found]

    in_parallel(match_block, list(zip(blocks(result), blocks(truth), strict=True)), Monitor())
    return match


def _switches(result: Lineage, truth: Lineage, match: np.ndarray) -> int:
    """How often a true track is followed by another track than when it was last matched."""
    rows = np.flatnonzero(match >= 0)
    rows = rows[np.argsort(truth.track[match[rows]] * (truth.t.max() + 1) + result.t[rows])]
    return int(
        ((np.diff(truth.track[match[rows]]) == 0) & (np.diff(result.track[rows]) != 0)).sum()
    )


def _divisions_found(result: Lineage, truth: Lineage, radius: float) -> int:
    ours, theirs = result.mothers, truth.mothers
    near = [
        close_pairs(
            result.t[ours] + shift, result.yx[ours], truth.t[theirs], truth.yx[theirs], radius
        )
        for shift in range(-_DIVISION_FRAMES, _DIVISION_FRAMES + 1)
    ]
    rows, columns, apart = map(np.concatenate, zip(*near, strict=True))
    return int((best_matching(rows, columns, 1.0 * (apart < radius), len(ours)) >= 0).sum())


def _correct_tracks(result: Lineage, truth: Lineage, match: np.ndarray) -> float:
    """The share of true tracks that one track matches from first cell to last, and no further."""
    hit = match >= 0
    base = truth.track.max() + 1
    pairs, shared = np.unique(
        result.track[hit] * base + truth.track[match[hit]], return_counts=True
    )
    ours, theirs = np.bincount(result.track)[pairs // base], np.bincount(truth.track)[pairs % base]
    return float(((shared == ours) & (shared == theirs)).sum() / truth.track.max())
