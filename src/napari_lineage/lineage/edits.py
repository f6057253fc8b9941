"""What a person can do to a forest. Each edit also pins what it decides.

They work on a `Draft`, so one that is refused changes nothing.
"""

from collections.abc import Sequence

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.lineage.draft import Draft
from napari_lineage.lineage.forest import Forest
from napari_lineage.lineage.records import (
    ADDED,
    CHILDREN,
    CONFIRMED,
    DETECTED,
    KEPT,
    PARENT,
    REMOVED,
)

Place = Sequence[float] | np.ndarray


def add(draft: Draft, t: int, yx: Place, parent: int = -1) -> int:
    _check_place(draft.forest, t, yx)
    row = int(draft.append(t=t, y=yx[0], x=yx[1], alive=True, origin=ADDED, pins=KEPT)[0])
    if parent >= 0:
        link(draft, parent, row)
    return row


def accept(draft: Draft, row: int) -> int:
    """Make a cell of a detection that was rejected."""
    draft.set(row, alive=True, host=-1, pins=KEPT)
    return row


def reject(draft: Draft, row: int) -> None:
    """Agree that a detection which was rejected is no cell."""
    draft.set(row, host=-1, pins=REMOVED)


def move(draft: Draft, row: int, yx: Place) -> None:
    forest = check_cells(draft, row)
    _check_place(forest, forest.t[row], yx)
    far = np.linalg.norm(forest.yx(row) - yx) > forest.basis.cell_size / 2
    if far and forest.origin[row] == DETECTED:  # or the next tracing would find a cell there again
        draft.append(t=forest.t[row], y=forest.y[row], x=forest.x[row], origin=ADDED, pins=REMOVED)
    draft.set(row, y=yx[0], x=yx[1], origin=ADDED)
    draft.pin(row, KEPT)


def link(draft: Draft, parent: int, child: int) -> None:
    """It replaces the child's parent. A parent that has a child already gets a second."""
    forest = check_cells(draft, parent, child)
    if forest.t[parent] == forest.t[child]:
        raise LineageError("Both cells are in the same frame. A link leads to a later frame.")
    if forest.t[parent] > forest.t[child]:
        raise LineageError("A link cannot lead backwards in time. Start from the earlier cell.")
    draft.pin([parent, child], KEPT)
    if forest.parent[child] != parent:
        draft.detach(child)
        for other in forest.children_of(parent):
            if forest.past_guesses(other, forest.children[:, 0]) < 0:
                draft.disown(other)
        if forest.children[parent, 1] >= 0:
            raise LineageError(
                "That cell has two daughters, and cannot have a third. Break one link first."
            )
        draft.unpin(parent, CHILDREN)
        draft.set(parent, fate=0)
        draft.set(child, parent=parent)
    draft.set(child, not_parent=-1)
    draft.pin(child, PARENT)


def unlink(draft: Draft, child: int) -> int:
    """The solver may find it another parent; after a second break it starts a lineage.

    Returns the cell that now has no parent, or -1 if there were only guesses after the break.
    """
    forest = check_cells(draft, child)
    if forest.parent[child] < 0:
        raise LineageError("This cell has no link to an earlier frame, so there is none to break.")
    parent = int(forest.past_guesses(forest.parent[child], forest.parent))
    child = draft.disown(child)
    if child < 0:
        if parent >= 0 and forest.children[parent, 0] < 0:
            draft.pin(parent, KEPT | CHILDREN)
    elif parent < 0 or forest.not_parent[child] >= 0:
        draft.pin(child, CONFIRMED)
    else:
        draft.pin([parent, child], KEPT)
        draft.set(child, not_parent=parent)
    return child


def start(draft: Draft, row: int) -> None:
    """The cell has no parent."""
    check_cells(draft, row)
    draft.pin(row, KEPT)
    draft.detach(row)
    draft.pin(row, PARENT)


def set_children(draft: Draft, row: int, children: Sequence[int]) -> None:
    """None ends the track here, one continues it, and two make a division."""
    forest = check_cells(draft, row, *children)
    draft.pin([row, *children], KEPT)
    for child in children:
        if forest.parent[child] != row:
            draft.detach(child)
    for other in set(forest.children_of(row)) - set(children):
        draft.disown(other)
    for child in children:
        link(draft, row, child)
    draft.pin(row, CHILDREN)


def divide(draft: Draft, mother: int, first: int, second: int) -> None:
    if first == second:
        raise LineageError("A division needs two different daughters.")
    set_children(draft, mother, [first, second])


def undivide(draft: Draft, daughter: int) -> None:
    """Take a daughter from her mother, whose track then goes on as the sister."""
    forest = check_cells(draft, daughter)
    mother = int(forest.parent[daughter])
    if mother < 0 or forest.children[mother, 1] < 0:
        raise LineageError("This cell does not come from a division. Select one of the daughters.")
    unlink(draft, daughter)
    set_children(draft, mother, forest.children_of(mother))


def swap(draft: Draft, first: int, second: int) -> None:
    """Each cell gets the other's past."""
    forest = check_cells(draft, first, second)
    _check_same_frame(forest, first, second, "swap")
    parents = forest.past_guesses(forest.parent[[first, second]], forest.parent).tolist()
    if parents[0] == parents[1]:
        raise LineageError("These cells have the same past, so there is nothing to swap.")
    draft.pin([first, second], KEPT)
    draft.detach(first)
    draft.detach(second)
    for row, parent in zip((second, first), parents, strict=True):
        link(draft, parent, row) if parent >= 0 else start(draft, row)


def merge(draft: Draft, first: int, second: int) -> int:
    """One cell, halfway, which takes the second's links where it has none itself."""
    forest = check_cells(draft, first, second)
    _check_same_frame(forest, first, second, "merge")
    middle = forest.yx([first, second]).mean(0)
    draft.set(first, y=middle[0], x=middle[1], origin=ADDED)
    draft.pin(first, KEPT)
    parent, children = _remove(draft, [second], heir=first)
    if forest.parent[first] < 0 <= parent:
        draft.unpin(first, PARENT)
        draft.set(first, parent=parent, not_parent=-1)
    if children and forest.children[first, 0] < 0:
        draft.unpin(first, CHILDREN)
        draft.set(first, fate=0)
        draft.set(children, parent=first, not_parent=-1)
    return first


def split(draft: Draft, row: int) -> int:
    """Two cells: the second at the cluster's next detection or, without one, beside the first."""
    forest = check_cells(draft, row)
    draft.pin(row, KEPT)
    if len(others := duplicates_of(forest, [row])):
        return accept(draft, int(others[forest.score[others].argmax()]))
    halves = {name: getattr(forest, name)[row] / 2 for name in ("area", "mass")}
    draft.set(row, **halves)  # they were measured on both
    beside = forest.yx(row) + np.array([0, 0.6 * forest.basis.cell_size])
    if forest.basis.shape and beside[1] > forest.basis.shape[2] - 1:
        beside[1] = max(2 * forest.x[row] - beside[1], 0)
    return add(draft, forest.t[row], beside)


def delete(draft: Draft, row: int) -> None:
    """Its track goes on across the gap."""
    forest = check_cells(draft, row)
    pinned = [c for c in forest.children_of(row) if forest.pins[c] & forest.pins[row] & PARENT]
    parent, children = _remove(draft, [row])
    if parent >= 0 and len(forest.children_of(parent)) + len(children) <= 2:
        draft.set(children, parent=parent)
        draft.pin(pinned, PARENT)
        if children:
            draft.set(parent, fate=0)


def delete_track(draft: Draft, row: int) -> None:
    _remove(draft, check_cells(draft, row).track_rows(row))


def delete_subtree(draft: Draft, row: int) -> None:
    """This cell and all that descend from it."""
    _remove(draft, check_cells(draft, row).subtree_rows(row))


def duplicates_of(forest: Forest, rows: Sequence[int]) -> np.ndarray:
    """The further detections that were taken for these cells."""
    near = forest.rows_in(forest.t[rows].min(), forest.t[rows].max())
    near = near[(forest.host[near] >= 0) & (forest.pins[near] == 0)]
    return near[np.isin(forest.host[near], rows)]


def check_cells(draft: Draft, *rows: int) -> Forest:
    forest = draft.forest
    if not all(0 <= row < forest.size and forest.alive[row] for row in rows):
        raise LineageError("That cell no longer exists. Select another.")
    return forest


def _remove(draft: Draft, rows: list[int], heir: int = -1) -> tuple[int, list[int]]:
    """`rows` are connected, the earliest first. Returns the cells that were linked to them."""
    forest, inside = draft.forest, set(rows)
    draft.pin(rows, KEPT)  # so that the guesses among them outlast the cuts
    parent = int(forest.past_guesses(forest.parent[rows[0]], forest.parent))
    below = [child for child in forest.children[rows].ravel().tolist() if child not in inside]
    children = [first for child in below if child >= 0 and (first := draft.disown(child)) >= 0]
    draft.detach(rows[0])
    # A lineage keeps its name while any of it is left.
    heir = next((row for row in (heir, parent, *children) if row >= 0), -1)
    for column in ("name", "tags"):
        texts = getattr(forest, column)
        if heir >= 0 and not texts[heir] and (text := texts[rows].max()):
            draft.set(heir, **{column: text})
            draft.pin(heir, KEPT)
    draft.set(duplicates_of(forest, rows), pins=REMOVED, host=-1)
    draft.set(rows, alive=False, parent=-1, pins=REMOVED, not_parent=-1, fate=0, name=0, tags=0)
    return parent, children


def _check_place(forest: Forest, t: int, yx: Place) -> None:
    place = np.array([t, *yx], float)
    inside = t >= 0 and np.isfinite(place).all()
    if shape := forest.basis.shape:
        inside = inside and np.all((place >= -0.5) & (place <= np.array(shape) - 0.5))
    if not inside:
        raise LineageError("That place is outside the movie.")


def _check_same_frame(forest: Forest, first: int, second: int, verb: str) -> None:
    if first == second or forest.t[first] != forest.t[second]:
        raise LineageError(f"Select two cells of the same frame to {verb} them.")
