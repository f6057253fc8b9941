"""Work out a gesture's patch, step by step, without leaving a trace in the forest."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from napari_lineage.lineage.forest import Forest, Patch
from napari_lineage.lineage.records import CHILDREN, PARENT, RECORD, blank_records

Result = TypeVar("Result")


def drafted(forest: Forest, edit: Callable[["Draft"], Result]) -> tuple[Patch, Result]:
    """The forest is as it was afterwards, also if the edit is refused."""
    draft, size = Draft(forest), forest.size
    with forest.changing():
        try:
            result = edit(draft)
        finally:
            patch = draft.patch()
            forest.write(patch.rows, patch.old)
            forest.size = size
    return patch, result


class Draft:
    """The reversible primitives. Later steps see the earlier ones in `forest`."""

    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        self._rows, self._old = [np.empty(0, int)], [np.empty(0, RECORD)]

    def patch(self) -> Patch:
        rows, first = np.unique(np.concatenate(self._rows), return_index=True)
        old, new = np.concatenate(self._old)[first], self.forest.records(rows)
        whole = f"V{RECORD.itemsize}"
        differs = old.view(whole) != new.view(whole)
        return Patch(rows[differs], old[differs], new[differs])

    def set(self, rows: Any, **values: Any) -> None:
        rows = np.array(rows, int, ndmin=1)
        if not len(rows):
            return
        assert rows.min() >= 0
        self._rows.append(rows)
        self._old.append(self.forest.records(rows))
        for name, value in values.items():
            if name == "parent":
                self.forest.relink(rows, np.broadcast_to(value, rows.shape))
            else:
                getattr(self.forest, name)[rows] = value

    def append(self, count: int = 1, **values: Any) -> np.ndarray:
        rows = self.forest.size + np.arange(count)
        self.forest.reserve(self.forest.size + count)
        self.set(rows, **values)
        return rows

    def pin(self, rows: Any, bits: int) -> None:
        self.set(rows, pins=self.forest.pins[rows] | bits)

    def unpin(self, rows: Any, bits: int) -> None:
        self.set(rows, pins=self.forest.pins[rows] & (0xFF ^ bits))

    def erase(self, row: int) -> None:
        """Take out a childless guess, which leaves nothing behind."""
        blank = blank_records(1, t=self.forest.t[row], score=np.nan)[0]
        self.set(row, **{name: blank[name] for name in RECORD.names or ()})

    def detach(self, child: int) -> None:
        """Cut the link to a cell's parent, with the guesses that carried it and its pins."""
        forest = self.forest
        if (parent := int(forest.parent[child])) < 0:
            return
        self.unpin(child, PARENT)
        self.unpin(parent, CHILDREN)
        self.set(child, parent=-1)
        while forest.is_guess(parent) and forest.children[parent, 0] < 0:
            guess, parent = parent, int(forest.parent[parent])
            self.erase(guess)

    def disown(self, child: int) -> int:
        """Like `detach`, from the parent's side. Returns the first cell that is left, or -1."""
        first = int(self.forest.past_guesses(child, self.forest.children[:, 0]))
        if first >= 0:
            self.detach(first)
            return first
        for guess in reversed(self.forest.subtree_rows(child)):
            self.erase(guess)
        return -1
