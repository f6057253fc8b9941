"""How many wrong cells and links to expect at each row, kept up to date through edits."""

import re

import numpy as np
from scipy import sparse

from napari_lineage.lineage.forest import Forest, Patch
from napari_lineage.lineage.records import CONFIRMED
from napari_lineage.monitor import Monitor
from napari_lineage.parallel import in_parallel
from napari_lineage.proofreading.signs import Setting, close_line, signs

# Errors for each unit of a sign, fitted to simulations by scripts/fit_risk.py.
WEIGHTS = {
    "cell doubt": 0.02,
    "cell at the border": 0.051,
    "cell on the edge": 1.5,
    "cell overlooked": 3.7,
    "cell cue": 0.16,
    "link doubt": 0.49,
    "link unease": 0.64,
    "link leap": 0.0014,
    "link leap unrated": 0.058,
    "link close": 0.19,
    "link close unrated": 2.4,
    "gap": 0.0062,
    "gap long": 0.18,
    "start": 0.86,
    "start at the border": 0.0076,
    "start doubt": 0.23,
    "end": 0.39,
    "end at the border": 0.0082,
    "end doubt": 0.13,
    "division": 0.026,
    "division unrated": 0.47,
    "division doubt": 0.26,
    "missed": 0.56,
    "cycle": 0.64,
    "cluster": 0.62,
    "cluster swelling": 0.11,
}
ALL_OVER_SEEN = 1.77  # errors come in runs, of which only a part shows a sign
# Signs that go right or wrong together from one movie to the next. The first match counts.
_KINDS = {
    "border": ".* (border|edge)",
    "any division": "division",
    "odd division": "division .*|missed|cycle",
    "cell": "cell .*|cluster.*",
    "link": "link .*",
    "break": "(gap|start|end).*",
}
_KIND_OF = {
    name: next(i for i, pattern in enumerate(_KINDS.values()) if re.fullmatch(pattern, name))
    for name in WEIGHTS
}
# A wrong division spoils a whole family, so even one without any doubt is worth a look.
STAKES = np.array([6 if kind == "any division" else 1 for kind in _KINDS], np.float32)
SPAN = 3  # links on either side that one look takes in
_FADING = (0.9, 0.75, 0.5)  # how well it takes them in
_LEFT_AFTER_A_LOOK = 0.2  # of the errors expected beside a confirmed cell
_LEFT_AFTER_A_GLANCE = 0.4  # of those elsewhere in its film strip
_ROWS_AT_ONCE = 50_000


def expected_errors(forest: Forest) -> float:
    """Cells and links that would have to be added or removed."""
    return Risk(forest).total


class Risk:
    """
    Attributes
    ----------
    errors : by row, those expected there.
    by_kind : (rows, kinds), the same for each kind of sign.
    gain : (rows, kinds), those that a look at the row's track around that frame takes in.
    ignored : rows that add nothing to the gain.
    seen : rows that were in the film strip of a question that was answered.
    """

    def __init__(self, forest: Forest) -> None:
        self.forest, self.setting = forest, Setting.of(forest)
        self.hosted, self.errors = np.zeros((2, len(forest.t)), np.float32)
        self.by_kind, self.gain = np.zeros((2, len(forest.t), len(_KINDS)), np.float32)
        self.ignored, self.seen = np.zeros((2, len(forest.t)), bool)
        self._count_hosted(forest.host, forest.pins, forest.cell_probability, 1)
        blocks = np.array_split(np.arange(forest.size), forest.size // _ROWS_AT_ONCE + 1)
        for step in (self._weigh, self._spread):
            in_parallel(step, blocks, Monitor())

    @property
    def total(self) -> float:
        return float(self.errors.sum())

    def update(self, patch: Patch) -> None:
        """After the patch was applied."""
        if grown := len(self.forest.t) - len(self.gain):
            for name in ("hosted", "errors", "by_kind", "gain", "ignored", "seen"):
                old = getattr(self, name)
                blank = np.zeros((grown, *old.shape[1:]), old.dtype)
                setattr(self, name, np.concatenate([old, blank]))
        touched = [patch.rows]
        for records, sign in ((patch.old, -1), (patch.new, 1)):
            self._count_hosted(records["host"], records["pins"], records["cell_probability"], sign)
            touched += [records["parent"], records["host"]]
        rows = np.concatenate(touched)
        # A cycle's length is judged at the end of its track.
        rows = np.append(kin(self.forest, rows, 2), self.forest.last[self.forest.track[rows]])
        self._assess(rows[rows >= 0], kin(self.forest, rows, SPAN))

    def ignore(self, rows: np.ndarray, ignored: bool = True) -> None:
        self.ignored[rows] = ignored
        self._spread(kin(self.forest, rows, SPAN))

    def see(self, rows: np.ndarray) -> None:
        self.seen[rows] = True
        self._assess(rows, kin(self.forest, rows, SPAN))

    def shares(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """The errors that each sign speaks for."""
        found = signs(self.forest, rows, self.setting, self.hosted)
        return {name: np.float32(weight) * found[name] for name, weight in WEIGHTS.items()}

    def topic(self, row: int) -> str:
        """A sign's first word is its topic. This is the one with most at stake."""
        topics = {"link": 0.0}  # where there is no sign at all
        for name, share in self.shares(np.array([row])).items():
            topic = name.split()[0]
            topics[topic] = topics.get(topic, 0) + float(share[0] * STAKES[_KIND_OF[name]])
        return max(topics, key=topics.__getitem__)

    def _count_hosted(
        self, host: np.ndarray, pins: np.ndarray, probability: np.ndarray, sign: int
    ) -> None:
        guests = np.flatnonzero((host >= 0) & (pins == 0))
        np.add.at(self.hosted, host[guests], sign * np.nan_to_num(probability[guests]))

    def _assess(self, rows: np.ndarray, around: np.ndarray) -> None:
        self._weigh(rows)
        self._spread(around)

    def _weigh(self, rows: np.ndarray) -> None:
        forest = self.forest
        confirmed = (forest.pins[close_line(forest, rows)] & CONFIRMED == CONFIRMED).any(0)
        by_kind = np.zeros((len(_KINDS), len(rows)), np.float32)
        for name, share in self.shares(rows).items():
            by_kind[_KIND_OF[name]] += share
        by_kind *= ALL_OVER_SEEN * np.where(confirmed, _LEFT_AFTER_A_LOOK, 1)
        by_kind *= np.where(self.seen[rows], _LEFT_AFTER_A_GLANCE, 1)
        self.by_kind[rows], self.errors[rows] = by_kind.T, by_kind.sum(0)

    def _spread(self, rows: np.ndarray) -> None:
        shares = looks(self.forest, rows)
        shares.data *= ~self.ignored[shares.col]
        self.gain[rows] = shares @ self.by_kind


def looks(forest: Forest, rows: np.ndarray) -> sparse.coo_array:
    """How well a look at each of these rows takes in each row of the forest.

    That is the row itself, and a fading share of its ancestors and descendants.
    """
    own = np.arange(len(rows))
    above, below, owner, parts = rows, rows, own, [(own, rows, 1.0)]
    for share in _FADING:
        above, below = forest.parent[above], forest.children[below].ravel()
        below, owner = below[below >= 0], np.repeat(owner, 2)[below >= 0]
        parts += [(own[above >= 0], above[above >= 0], share), (owner, below, share)]
    owners, seen, shares = zip(*parts, strict=True)
    weights = np.repeat(np.array(shares, np.float32), list(map(len, seen)))
    places = np.concatenate(owners), np.concatenate(seen)
    return sparse.coo_array((weights, places), (len(rows), len(forest.t)))


def kin(forest: Forest, rows: np.ndarray, links: int) -> np.ndarray:
    """The rows that are at most this many links away."""
    for _ in range(links):
        rows = np.unique(np.concatenate([rows, forest.parent[rows], *forest.children[rows].T]))
    return rows[rows >= 0]
