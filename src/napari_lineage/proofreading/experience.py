"""What the answers so far say about the signs, in this movie and for this person."""

import numpy as np

from napari_lineage.proofreading.questions import Question
from napari_lineage.proofreading.risk import Risk
from napari_lineage.proofreading.sketch import scene_of

_PRIOR = 10.0  # errors that each kind of sign is taken to have foretold rightly
_MOST_IN_A_LOOK = 12  # deleting a long track is one finding


class Look:
    """The place of a question as it was when it was asked."""

    def __init__(self, risk: Risk, question: Question) -> None:
        forest, scene = risk.forest, scene_of(risk.forest, question)
        rows = forest.rows_in(scene.frames.start, scene.frames.stop - 1)
        self.row, self.rows = question.row, rows[scene.holds(forest.t[rows], forest.yx(rows))]
        self._risk, self._size, self._before = risk, forest.size, forest.records(self.rows)
        self.expected = risk.by_kind[self.rows].sum(0)

    @property
    def answered(self) -> bool:
        return bool(self.found or (self._risk.forest.pins[self.rows] != self._before["pins"]).any())

    @property
    def found(self) -> int:
        """Cells and links that were added or removed since."""
        forest = self._risk.forest
        changes = [getattr(forest, n)[self.rows] != self._before[n] for n in ("alive", "parent")]
        return min(int(np.sum(changes) + 2 * forest.alive[self._size :].sum()), _MOST_IN_A_LOOK)


class Experience:
    """For each kind of sign, the errors that were found against those that it foretold."""

    def __init__(self, kinds: int) -> None:
        self._found, self._expected = np.full((2, kinds), _PRIOR, np.float32)
        self._skipped = np.zeros(kinds, np.float32)

    @property
    def accuracy(self) -> np.ndarray:
        return self._found / self._expected

    @property
    def interest(self) -> np.ndarray:
        """The same, but lower for the kinds that the person skips."""
        return self._found / (self._expected + self._skipped)

    def learn(self, look: Look) -> None:
        """What was found is shared among the kinds as they foretold it."""
        if not look.answered:
            self._skipped += look.expected
            return
        foretold = self.accuracy * look.expected
        self._found += look.found * foretold / max(foretold.sum(), 1e-9)
        self._expected += look.expected
