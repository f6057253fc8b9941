"""How many wrong cells and links to expect at each row, kept up to date through edits."""

import numpy as np

from napari_lineage.lineage.forest import Forest, Patch
from napari_lineage.lineage.records import CONFIRMED
from napari_lineage.monitor import Monitor
from napari_lineage.parallel import in_parallel
from napari_lineage.proofreading.signs import Setting, close_line, signs

# Errors for each unit of a sign, fitted to simulations by scripts/fit_risk.py.
WEIGHTS = {
    "cell doubt": 0.022,
    "cell at the border": 0.089,
    "cell overlooked": 3.7,
    "cell cue": 0.15,
    "link doubt": 0.44,
    "link unease": 0.69,
    "link leap": 0.0014,
    "link leap unrated": 0.055,
    "link close": 0.19,
    "link close unrated": 2.4,
    "gap": 0.0063,
    "gap long": 0.17,
    "start": 0.85,
    "start at the border": 0.0088,
    "start doubt": 0.23,
    "end": 0.38,
    "end at the border": 0.0092,
    "end doubt": 0.14,
    "division": 0.023,
    "division unrated": 0.47,
    "division doubt": 0.25,
    "missed": 0.56,
    "cycle": 0.62,
    "cluster": 0.58,
    "cluster swelling": 0.11,
}
ALL_OVER_SEEN = 1.82  # errors come in runs, of which only a part shows a sign
# A wrong division spoils a whole family, while a cell half out of the field matters to nobody.
_STAKES, _HALF_OUT_STAKE = {"division": 6.0, "cell at the border": 0.2}, 0.25
SPAN = 3  # links on either side that one look takes in
_FADING = (0.9, 0.75, 0.5)  # how well it takes them in
_LEFT_AFTER_A_LOOK = 0.2  # of the errors expected beside a confirmed cell
_ROWS_AT_ONCE = 50_000


def expected_errors(forest: Forest) -> float:
    """Cells and links that would have to be added or removed."""
    return Risk(forest).total


class Risk:
    """
    Attributes
    ----------
    errors : by row, those expected there.
    worth : the same, weighted by what is at stake; 0 where `ignored`.
    gain : by row, the worth of a look at its track around that frame.
    """

    def __init__(self, forest: Forest) -> None:
        self.forest, self.setting = forest, Setting.of(forest)
        self.hosted, self.errors, self.worth, self.gain = np.zeros((4, len(forest.t)), np.float32)
        self.ignored = np.zeros(len(forest.t), bool)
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
            for name in ("hosted", "errors", "worth", "gain", "ignored"):
                setattr(self, name, np.pad(getattr(self, name), (0, grown)))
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
        self._assess(rows, kin(self.forest, rows, SPAN))

    def shares(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """The worth that each sign speaks for."""
        found = signs(self.forest, rows, self.setting, self.hosted)
        return {
            name: np.float32(weight * _STAKES.get(name, 1)) * found[name]
            for name, weight in WEIGHTS.items()
        }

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
        shares, left = self.shares(rows), np.where(confirmed, _LEFT_AFTER_A_LOOK, 1)
        errors = sum(share / _STAKES.get(name, 1) for name, share in shares.items())
        self.errors[rows] = left * errors * ALL_OVER_SEEN
        half_out = self.setting.at_border(forest, rows, 0.5)
        stake = np.where(half_out, _HALF_OUT_STAKE, 1) * ~self.ignored[rows]
        self.worth[rows] = left * stake * sum(shares.values())

    def _spread(self, rows: np.ndarray) -> None:
        self.gain[rows] = along_tracks(self.forest, self.worth, rows)


def along_tracks(forest: Forest, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each row's value, and a fading share of its ancestors' and descendants'."""
    total, above, below, owner = values[rows], rows, rows, np.arange(len(rows))
    for share in _FADING:
        above, below = forest.parent[above], forest.children[below].ravel()
        below, owner = below[below >= 0], np.repeat(owner, 2)[below >= 0]
        total = total + share * (values[above] + np.bincount(owner, values[below], len(rows)))
    return total


def kin(forest: Forest, rows: np.ndarray, links: int) -> np.ndarray:
    """The rows that are at most this many links away."""
    for _ in range(links):
        rows = np.unique(np.concatenate([rows, forest.parent[rows], *forest.children[rows].T]))
    return rows[rows >= 0]
