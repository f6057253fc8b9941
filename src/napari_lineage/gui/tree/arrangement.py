"""Which lineages the tree shows, and in which order."""

from collections.abc import Callable

import numpy as np

from napari_lineage.gui.study import Study
from napari_lineage.lineage.forest import Forest, Patch
from napari_lineage.lineage.layout import TreeLayout
from napari_lineage.lineage.marks import SEPARATORS, texts_by_tree
from napari_lineage.lineage.records import CONFIRMED

ORDERS = ("Largest first", "Most doubtful first", "Earliest first", "By name")
FILTERS = ("All lineages", "With divisions", "Not confirmed", "Selected only")


class Arrangement:
    """The order is worked out when it is chosen, so that the trees do not jump at each edit."""

    def __init__(self, study: Study, order: str, wanted: str, text: str) -> None:
        assert study.forest
        self._forest, self._wanted, self._text = study.forest, wanted, text.strip().casefold()
        self._chosen = study.selected
        forest = self._forest
        daughters = forest.children[forest.children[:, 1] >= 0].ravel()
        self._starts = np.union1d(np.flatnonzero(forest.alive & (forest.parent < 0)), daughters)
        # Ranks go by the tracks of this moment, so a branch that is broken off stays by its family.
        self._first_tracks, self._first_starts = forest.track.copy(), self._starts
        self._rank = np.append(_ranks(study, order, self._starts), np.inf)

    def follow(self, patch: Patch) -> None:
        """Call this after each edit."""
        forest, parents = self._forest, np.append(patch.old["parent"], patch.new["parent"])
        rows = np.concatenate([self._starts, patch.rows, *forest.children[parents].T])
        self._starts = np.unique(rows[forest.alive[rows] & (forest.track[rows] == rows)])

    def layout(self) -> TreeLayout:
        forest, start = self._forest, self._starts
        tree = forest.root[start]
        for trees in self._allowed(start):
            start, tree = (each[np.isin(tree, trees)] for each in (start, tree))
        first_track = self._first_tracks.take(tree, mode="clip")
        return TreeLayout.of_forest(
            forest, start, self._rank[np.searchsorted(self._first_starts, first_track)]
        )

    def _allowed(self, start: np.ndarray) -> list[np.ndarray]:
        forest, allowed = self._forest, []
        rows: dict[str, Callable[[], np.ndarray]] = {
            "With divisions": lambda: start[forest.parent[start] >= 0],
            "Not confirmed": lambda: forest.alive & (forest.pins & CONFIRMED != CONFIRMED),
            "Selected only": lambda: self._chosen[forest.alive[self._chosen]],
        }
        if self._wanted in rows:
            allowed.append(forest.tree(rows[self._wanted]()))
        if self._text:
            found = [
                tree for tree, text in captions(forest).items() if self._text in text.casefold()
            ]
            allowed.append(np.array(found, int))
        return allowed


def captions(forest: Forest) -> dict[int, str]:
    """By tree, its name and tags."""
    if len(forest.texts) == 1:
        return {}
    names, tags = (texts_by_tree(forest, column) for column in SEPARATORS)
    return {
        tree: " · ".join(filter(None, (names.get(tree), tags.get(tree)))) for tree in names | tags
    }


def _ranks(study: Study, order: str, starts: np.ndarray) -> np.ndarray:
    """Of the tree of each track."""
    forest = study.forest
    assert forest
    trees, tree = np.unique(forest.root[starts], return_inverse=True)
    if order == "Earliest first":
        rank = forest.t[trees]
    elif order == "By name":
        rank, named = np.full(len(trees), np.inf), captions(forest)
        in_order = sorted(named, key=lambda tree: named[tree].casefold())
        rank[np.searchsorted(trees, in_order)] = np.arange(len(named))
    elif order == "Most doubtful first" and study.review:
        errors = study.review.risk.errors * forest.alive
        rank = -np.bincount(tree, np.bincount(forest.track, errors)[starts])
    else:
        rank = -np.bincount(tree, forest.t[forest.last[starts]] - forest.t[starts] + 1)
    return rank[tree]
