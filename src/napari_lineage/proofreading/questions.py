"""What to ask about a doubtful row, in plain words."""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.lineage import edits
from napari_lineage.lineage.draft import drafted
from napari_lineage.lineage.forest import Forest
from napari_lineage.proofreading import answers
from napari_lineage.proofreading.answers import Answer, as_traced
from napari_lineage.proofreading.risk import Risk


class Question(NamedTuple):
    """The first answer is that the tracing is right."""

    row: int
    text: str
    answers: list[Answer]

    @property
    def others(self) -> dict[str, int]:
        """The further cells that the answers are about, by their numbers in the film strip."""
        rows = dict.fromkeys(answer.other for answer in self.answers if answer.other >= 0)
        return {str(number): row for number, row in enumerate(rows, 1)}

    def wording(self, answer: Answer) -> str:
        return answer.text.format(*[n for n, row in self.others.items() if row == answer.other])


def question_at(risk: Risk, row: int) -> Question:
    at_border = bool(risk.setting.at_border(risk.forest, np.array(row)))
    text, offered = _ask(risk.forest, row, risk.topic(row), at_border)
    if risk.forest.alive[row]:
        offered = chain(offered, answers.further_cell(risk.forest, row))
    return Question(row, text, [each for each in offered if _is_possible(risk.forest, each)])


def _ask(forest: Forest, row: int, topic: str, at_border: bool) -> tuple[str, Iterable[Answer]]:
    if not forest.alive[row]:
        return "Is there a cell at the mark?", [
            Answer("No, it is not a cell", partial(edits.reject, row=row)),
            Answer("Yes, it is a cell", partial(edits.accept, row=row)),
        ]
    parents, no_cell = answers.other_parents(forest, row), answers.no_cell(forest, row)
    if topic in ("division", "cycle"):
        soon = "It was born only a short while ago. " * (topic == "cycle")
        return f"{soon}Does this cell divide here?", chain(
            [as_traced("Yes, into these two", row)],
            answers.no_division(forest, row),
            answers.other_dates(forest, row),
        )
    if topic == "missed":
        return "Does this cell divide here?", chain(
            [as_traced("No, it stays one cell", row)], answers.second_daughters(forest, row)
        )
    if topic == "end":
        return "Does this cell's track end here?", chain(
            answers.fates(row, at_border=at_border),
            answers.other_children(forest, row),
            no_cell,
        )
    if topic == "start":
        new = "Yes, it enters the field" if at_border else "Yes, it is a new cell"
        return "Does this cell first appear here?", chain([as_traced(new, row)], parents, no_cell)
    if topic == "cluster":
        return "Is this one cell?", [as_traced("Yes, one cell", row), answers.two_cells(row)]
    if topic == "cell":
        return "Is this a cell?", chain(
            [as_traced("Yes, it is a cell", row)], no_cell, [answers.two_cells(row)], parents
        )
    lost = "This cell was not detected here. " * (topic == "gap")
    return f"{lost}Is it the same cell all through?", chain(
        [as_traced("Yes, the same cell", row)], parents, no_cell, [answers.two_cells(row)]
    )


def _is_possible(forest: Forest, answer: Answer) -> bool:
    try:
        drafted(forest, answer.edit)
    except LineageError:
        return False
    return True
