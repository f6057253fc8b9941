"""The queue of doubtful places, the one where a look should remove most errors first."""

import numpy as np

from napari_lineage.lineage.forest import Forest, Patch
from napari_lineage.proofreading.experience import Experience, Look
from napari_lineage.proofreading.questions import Question, question_at
from napari_lineage.proofreading.risk import SPAN, STAKES, Risk, kin

_WORTH_A_LOOK = 0.2  # errors


class Review:
    """What was answered is in the forest's pins. Skips and experience are forgotten with this.

    Attributes
    ----------
    thorough : whether the person has corrected a place by hand. From answers alone, it does not
        follow that the rest of a film strip was right.
    """

    def __init__(self, forest: Forest) -> None:
        self.risk = Risk(forest)
        self._experience = Experience(len(STAKES))
        self.thorough = False
        self._look: Look | None = None
        self._limit: np.ndarray | None = None

    @property
    def forest(self) -> Forest:
        return self.risk.forest

    def limit_to(self, rows: np.ndarray | None) -> None:
        """Ask only about the lineages that these cells are in, or with None about all."""
        self._limit = rows

    @property
    def errors_left(self) -> float:
        risk = self.risk
        errors = risk.by_kind @ self._experience.accuracy if self.thorough else risk.errors
        return float(errors[self._in_scope()].sum())

    def question(self) -> Question | None:
        """The next one, which stays so until it is answered or passed."""
        self._learn()
        # Experience changes the order, but drops nothing that the signs alone would ask about.
        question = self._best(STAKES * self._experience.interest) or self._best(STAKES)
        self._look = Look(self.risk, question) if question else None
        return question

    def _best(self, weights: np.ndarray) -> Question | None:
        risk = self.risk
        gain = risk.gain @ weights
        if self._limit is not None:
            gain *= self._in_scope()
        centre = int(gain.argmax())
        if gain[centre] < _WORTH_A_LOOK:
            return None
        rows = kin(self.forest, np.array([centre]), SPAN)
        worth = risk.by_kind[rows] @ weights * ~risk.ignored[rows]
        return question_at(risk, int(rows[worth.argmax()]))

    def question_near(self, asked: Question, patch: Patch) -> Question | None:
        """What is left to ask at that place after an edit by hand."""
        forest, row, self.thorough = self.forest, asked.row, True
        if forest.alive[row] or row not in patch.rows:
            return question_at(self.risk, row)
        gone = patch.old[patch.rows == row][0]
        near = forest.cells_in(gone["t"] - 1, gone["t"] + 1)
        rows = forest.nearest(near, (gone["y"], gone["x"]), np.inf)
        return question_at(self.risk, rows[0]) if rows else None

    def pass_by(self, row: int) -> None:
        """Do not ask about this place again."""
        forest = self.forest
        rows = forest.rows_in(forest.t[row] - SPAN, forest.t[row] + SPAN)
        rejected = forest.nearest(rows[~forest.alive[rows]], forest.yx(row), forest.basis.cell_size)
        self.risk.ignore(np.append(kin(forest, np.array([row]), SPAN - 1), rejected).astype(int))

    def recall_passed(self) -> None:
        self.risk.ignore(np.flatnonzero(self.risk.ignored), False)

    def _learn(self) -> None:
        look = self._look
        if look and (look.answered or self.risk.ignored[look.row]):
            self._experience.learn(look)
            if look.answered and self.thorough:
                self.risk.see(look.rows)

    def _in_scope(self) -> slice | np.ndarray:
        forest = self.forest
        if self._limit is None:
            return slice(None)
        chosen = np.zeros(len(forest.t), bool)
        chosen[forest.tree(self._limit[forest.alive[self._limit]])] = True
        return forest.alive & chosen[forest.root][forest.track]
