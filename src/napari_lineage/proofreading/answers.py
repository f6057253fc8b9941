"""The other things that may be true of a cell, each with the edit that makes it so."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from napari_lineage.lineage import edits, marks
from napari_lineage.lineage.draft import Draft
from napari_lineage.lineage.forest import Forest

_REACH = 3.0  # cell sizes, within which another cell may be the answer
_LOOK = 4  # frames in which a lost cell is looked for
_BESIDE = 2  # frames in which an overlooked cell is looked for
_SHIFTS = (1, 2, 3)  # frames by which a division may be misdated
_SHORT_TRACK = 12  # frames; a longer track is hardly ever debris as a whole


class Answer(NamedTuple):
    """`other` is a further cell that the answer is about, or -1. `text` has {} for its number."""

    text: str
    edit: Callable[[Draft], object]
    other: int = -1


def as_traced(text: str, row: int) -> Answer:
    return Answer(text, partial(marks.confirm_with_children, rows=[row]))


def other_parents(forest: Forest, row: int) -> Iterator[Answer]:
    parent, t = int(forest.past_guesses(forest.parent[row], forest.parent)), int(forest.t[row])
    earlier = forest.cells_in(t - _LOOK, t - 1)
    ended = earlier[forest.children[earlier, 0] < 0]
    rivals = [int(forest.runner_up_id[row]), *_near(forest, ended, row)[:1]]
    rivals += [each for each in _near(forest, forest.cells_in(t - 1), row) if each != parent][:1]
    for rival in dict.fromkeys(rivals):
        if rival == parent or not forest.alive[rival] or forest.t[rival] >= t:
            continue
        children = forest.children_of(rival)
        if not children:
            yield Answer("It is cell {}, going on", _link(rival, row), rival)
        elif forest.t[children[0]] == t:
            swap = partial(edits.swap, first=row, second=children[0])
            yield Answer("It is swapped with cell {}", swap, children[0])
        if len(children) == 1:
            yield Answer("It is a daughter of cell {}", _link(rival, row), rival)
    if parent >= 0:
        yield Answer("It is a new cell", partial(edits.start, row=row))


def other_children(forest: Forest, row: int) -> Iterator[Answer]:
    """For a track's last cell."""
    t = int(forest.t[row])
    later = forest.cells_in(t + 1, t + _LOOK)
    rivals = _near(forest, later[forest.parent[later] < 0], row)[:2]
    for rival in dict.fromkeys(rivals + _near(forest, forest.cells_in(t + 1), row)[:1]):
        yield Answer("It goes on as cell {}", _link(row, rival), rival)


def fates(row: int, *, at_border: bool) -> list[Answer]:
    texts = {"died": "Yes, it dies", "left": "Yes, it leaves the field"}
    answers = [
        Answer(text, partial(marks.set_fate, row=row, fate=fate)) for fate, text in texts.items()
    ]
    return answers[::-1] if at_border else answers


def no_cell(forest: Forest, row: int) -> Iterator[Answer]:
    frames = forest.t[forest.last[forest.track[row]]] - forest.t[forest.track[row]] + 1
    if frames > 1:
        yield Answer("There is no cell in this frame", partial(edits.delete, row=row))
    if frames <= _SHORT_TRACK:
        yield Answer("It is not a cell at all", partial(edits.delete_track, row=row))


def two_cells(row: int) -> Answer:
    return Answer("There are two cells", partial(edits.split, row=row))


def further_cell(forest: Forest, row: int) -> Iterator[Answer]:
    """The likeliest of the detections around it that were not taken for cells."""
    t = int(forest.t[row])
    if unused := _near(forest, _unused(forest, t - _BESIDE, t + _BESIDE), row):
        best = max(unused, key=lambda each: forest.cell_probability[each])
        yield Answer("There is a further cell, {}", partial(edits.accept, row=best), best)


def second_daughters(forest: Forest, row: int) -> Iterator[Answer]:
    """For a cell with one child."""
    t, child = int(forest.t[row]), int(forest.children[row, 0])
    later, unused = forest.cells_in(t + 1, t + _LOOK), _unused(forest, t + 1, t + _LOOK)
    free = later[forest.parent[later] < 0]
    taken = [each for each in _near(forest, forest.cells_in(t + 1), row) if each != child]

    def divide(draft: Draft, second: int) -> None:
        if not draft.forest.alive[second]:
            edits.accept(draft, second)
        edits.divide(draft, row, child, second)

    for second in dict.fromkeys(
        _near(forest, free, row)[:1] + _near(forest, unused, row)[:1] + taken[:1]
    ):
        yield Answer("Yes, and cell {} is a daughter", partial(divide, second=second), second)


def other_dates(forest: Forest, mother: int) -> Iterator[Answer]:
    # The daughter that lies further from the mother is the one that was missed, or invented.
    first, second = forest.nearest(forest.children[mother], forest.yx(mother), np.inf)
    before, after, sister = map(forest.track_rows, (mother, first, second))
    for shift in _SHIFTS:
        frames = f"{shift} frame{'s' * (shift > 1)}"
        if shift < len(before):
            edit = partial(
                edits.divide, mother=before[-shift - 1], first=before[-shift], second=second
            )
            yield Answer(f"It divides {frames} earlier", edit)
        if shift < min(len(after), len(sister)):
            edit = partial(_postpone, stay=after[: shift + 1], go=sister[: shift + 1])
            yield Answer(f"It divides {frames} later", edit)


def no_division(forest: Forest, mother: int) -> Iterator[Answer]:
    daughters = forest.nearest(forest.children[mother], forest.yx(mother), np.inf)
    for daughter in reversed(daughters):
        undivide = partial(edits.undivide, daughter=daughter)
        yield Answer("No, cell {} is not a daughter", undivide, daughter)
        if forest.t[forest.last[daughter]] - forest.t[daughter] < _SHORT_TRACK:
            delete = partial(edits.delete_track, row=daughter)
            yield Answer("No, {} is not a cell", delete, daughter)


def _postpone(draft: Draft, stay: list[int], go: list[int]) -> None:
    edits.divide(draft, stay[-2], stay[-1], go[-1])
    for row in reversed(go[:-1]):
        if draft.forest.alive[row]:
            edits.delete(draft, row)


def _unused(forest: Forest, first: int, last: int) -> np.ndarray:
    rows = forest.rows_in(first, last)
    return rows[~forest.alive[rows] & (forest.pins[rows] == 0) & (forest.score[rows] >= 0)]


def _link(parent: int, child: int) -> Callable[[Draft], None]:
    return partial(edits.link, parent=parent, child=child)


def _near(forest: Forest, rows: np.ndarray, row: int) -> list[int]:
    return forest.nearest(rows, forest.yx(row), _REACH * forest.basis.cell_size)
