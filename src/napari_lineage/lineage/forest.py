"""The lineage that is being proofread. It changes only by patches."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.lineage.lineage import chain_starts, children_of, summary_of
from napari_lineage.lineage.records import INTERPOLATED, RECORD, blank_records, picked

COLUMNS: tuple[str, ...] = RECORD.names or ()
_SPARE = 4096


@dataclass(frozen=True)
class Basis:
    """What a forest was traced from.

    Attributes
    ----------
    shape : (frames, height, width) of the movie, where it is known.
    cell_size : a typical cell's diameter in pixels.
    cues : the cues that the detections have, and `calibrated` as for them.
    fit : what the default tracer needs to solve a part again.
    """

    shape: tuple[int, int, int] | None = None
    cell_size: float = 12.0
    cues: tuple[str, ...] = ()
    calibrated: bool = False
    fit: dict[str, Any] | None = None


class Patch(NamedTuple):
    """The records of some rows before and after one gesture."""

    rows: np.ndarray
    old: np.ndarray
    new: np.ndarray

    def inverse(self) -> "Patch":
        return Patch(self.rows, self.new, self.old)

    def changing(self, *columns: str) -> np.ndarray:
        return self.rows[np.any([self.old[name] != self.new[name] for name in columns], axis=0)]


class Forest:
    """An array for each field of a record, in which a row's number is a cell's permanent id.

    The arrays end in blank rows, so the row -1 that stands for no cell can be looked up too.

    Attributes
    ----------
    children : (rows, 2), the lower first; -1 where there are fewer.
    track : the first row of each cell's track.
    last, root : by the first row of a track, its last row and the first row of its tree.
    revision : rises with each change, and with each draft.
    """

    t: np.ndarray
    y: np.ndarray
    x: np.ndarray
    alive: np.ndarray
    origin: np.ndarray
    parent: np.ndarray
    host: np.ndarray
    not_parent: np.ndarray
    pins: np.ndarray
    fate: np.ndarray
    name: np.ndarray
    tags: np.ndarray
    score: np.ndarray
    cell_probability: np.ndarray
    link_probability: np.ndarray
    division_probability: np.ndarray
    end_probability: np.ndarray
    runner_up_id: np.ndarray
    runner_up_probability: np.ndarray

    def __init__(
        self, records: np.ndarray, basis: Basis | None = None, texts: list[str] | None = None
    ) -> None:
        self.basis, self.texts, self.size = basis or Basis(), texts or [""], len(records)
        self.revision, self._lock = 0, threading.RLock()
        spare = blank_records(_SPARE)
        for name in COLUMNS:
            setattr(self, name, np.concatenate([records[name], spare[name]]))
        self._check()
        # Rows come in order of time, apart from those that edits have added.
        self._sorted = int(np.argmax(np.diff(self.t, prepend=0) < 0))
        self.children = children_of(self.parent)
        rows, divides = np.arange(len(self.t)), self.children[:, 1] >= 0
        self.track = chain_starts(np.where(divides[self.parent], -1, self.parent))
        self.root = chain_starts(self.track[self.parent] * (self.parent >= 0) - (self.parent < 0))
        ends = np.flatnonzero(divides | (self.children[:, 0] < 0))
        self.last = rows
        self.last[self.track[ends]] = ends

    @classmethod
    def sorted(
        cls, records: np.ndarray, basis: Basis | None = None, texts: list[str] | None = None
    ) -> "Forest":
        return cls(picked(records, np.argsort(records["t"], kind="stable")), basis, texts)

    def _check(self) -> None:
        child = np.flatnonzero(self.parent >= 0)
        parent = self.parent[child]
        if not (self.alive[child] & self.alive[parent] & (self.t[parent] < self.t[child])).all():
            raise LineageError(
                "A cell's parent is not a cell of an earlier frame. Remove the link."
            )
        if np.bincount(parent, minlength=1).max() > 2:
            raise LineageError("A cell has more than two daughters. Remove a link.")

    def records(self, rows: np.ndarray | None = None) -> np.ndarray:
        """A copy, by default of all."""
        records = np.empty(self.size if rows is None else len(rows), RECORD)
        for name in COLUMNS:
            records[name] = getattr(self, name)[slice(self.size) if rows is None else rows]
        return records

    def copy(self) -> "Forest":
        """A worker may call this while the forest is being edited. It holds up no edit."""
        twin = object.__new__(Forest)
        while True:
            with self._lock:
                state = dict(vars(self))
            for name, value in state.items():
                setattr(twin, name, value.copy() if isinstance(value, np.ndarray | list) else value)
            with self._lock:
                if twin.revision == self.revision:
                    twin._lock = threading.RLock()
                    return twin

    @contextmanager
    def changing(self) -> Iterator[None]:
        """A copy that is made meanwhile is begun again afterwards."""
        with self._lock:
            self.revision += 1
            yield

    def summary(self) -> str:
        trees, mothers = self.alive & (self.parent < 0), self.children[:, 1] >= 0
        return summary_of(int(trees.sum()), int(mothers.sum()))

    def yx(self, rows: Any) -> np.ndarray:
        return np.stack([self.y[rows], self.x[rows]], axis=-1)

    def rows_in(self, first: int, last: int | None = None) -> np.ndarray:
        """Of these frames, whether they are cells or not."""
        first, last = max(first, 0), first if last is None else last
        bounds = np.array([first, last + 1], self.t.dtype)
        later = self.t[self._sorted : self.size]
        return np.append(
            np.arange(*self.t[: self._sorted].searchsorted(bounds)),
            self._sorted + np.flatnonzero((later >= first) & (later <= last)),
        )

    def cells_in(self, first: int, last: int | None = None) -> np.ndarray:
        rows = self.rows_in(first, last)
        return rows[self.alive[rows]]

    def nearest(self, rows: np.ndarray, yx: Any, reach: float) -> list[int]:
        """Those of the rows that are within reach of a place, the nearest first."""
        apart = np.hypot(self.y[rows] - yx[0], self.x[rows] - yx[1])
        close = np.flatnonzero(apart < reach)
        return rows[close[np.argsort(apart[close], kind="stable")]].tolist()

    def tree(self, rows: Any) -> np.ndarray:
        """The first row of each cell's lineage."""
        return self.root[self.track[rows]]

    def is_guess(self, rows: Any) -> Any:
        """An interpolated cell that nobody has vouched for is only there to carry a link."""
        return (self.origin[rows] == INTERPOLATED) & (self.pins[rows] == 0)

    def past_guesses(self, rows: Any, step: np.ndarray) -> np.ndarray:
        """Follow `step`, such as `parent`, from these rows until they are no guesses."""
        rows = np.array(rows)
        while np.any(guess := self.is_guess(rows)):
            rows = np.where(guess, step[rows], rows)
        return rows

    def children_of(self, row: int) -> list[int]:
        return [child for child in self.children[row].tolist() if child >= 0]

    def track_rows(self, row: int) -> list[int]:
        """In order of time. It follows the links, so it is right within a draft too."""
        while (parent := int(self.parent[row])) >= 0 and self.children[parent, 1] < 0:
            row = parent
        rows = [row]
        while len(children := self.children_of(rows[-1])) == 1:
            rows += children
        return rows

    def subtree_rows(self, row: int) -> list[int]:
        rows = [row]
        for each in rows:
            rows += self.children_of(each)
        return rows

    def text_number(self, text: str) -> int:
        """Texts are only ever appended, so that undo needs none of them."""
        if text not in self.texts:
            self.texts.append(text)
        return self.texts.index(text)

    def continue_texts(self, earlier: list[str]) -> None:
        """Number the texts after those of a forest whose place this one takes."""
        own, self.texts = self.texts, list(earlier)
        numbers = np.array([self.text_number(text) for text in own], self.name.dtype)
        self.name, self.tags = numbers[self.name], numbers[self.tags]

    def apply(self, patch: Patch) -> None:
        relinked = np.isin(patch.rows, patch.changing("parent", "alive"))
        parents = np.append(patch.old["parent"][relinked], patch.new["parent"][relinked])
        with self.changing():
            self.write(patch.rows, patch.new)
            self._relabel(
                np.concatenate([patch.rows[relinked], parents, *self.children[parents].T])
            )

    def write(self, rows: np.ndarray, records: np.ndarray) -> None:
        """Leaves the tracks' labels as they were; a draft is taken back before they matter."""
        self.reserve(int(rows.max(initial=-1)) + 1)
        self.relink(rows, records["parent"])
        for name in COLUMNS:
            getattr(self, name)[rows] = records[name]

    def relink(self, rows: np.ndarray, parents: np.ndarray) -> None:
        moved = self.parent[rows] != parents
        rows, parents = rows[moved], parents[moved]
        for row, parent in zip(rows.tolist(), self.parent[rows].tolist(), strict=True):
            if parent >= 0:
                self._set_children(parent, set(self.children_of(parent)) - {row})
        for row, parent in zip(rows.tolist(), parents.tolist(), strict=True):
            if parent >= 0:
                self._set_children(parent, [*self.children_of(parent), row])
        self.parent[rows] = parents

    def _set_children(self, row: int, children: Iterable[int]) -> None:
        ordered = sorted(children)
        self.children[row] = ordered + [-1] * (2 - len(ordered))

    def reserve(self, size: int) -> None:
        self.size, capacity = max(self.size, size), len(self.t)
        if size < capacity:
            return
        spare = blank_records(size - capacity + _SPARE + size // 16)
        for name in COLUMNS:
            setattr(self, name, np.concatenate([getattr(self, name), spare[name]]))
        self.children = np.vstack([self.children, np.full((len(spare), 2), -1)])
        rows = capacity + np.arange(len(spare))
        self.track, self.root, self.last = (
            np.append(labels, rows) for labels in (self.track, self.root, self.last)
        )

    def _relabel(self, touched: np.ndarray) -> None:
        touched, done = np.unique(touched[self.alive[touched]]), set()
        firsts = []
        for row in touched[np.argsort(self.t[touched], kind="stable")].tolist():
            if row not in done:
                rows = self.track_rows(row)
                self.track[rows], self.last[rows[0]] = rows[0], rows[-1]
                done.update(rows)
                firsts.append(rows[0])
        done.clear()
        for first in sorted(firsts, key=lambda row: self.t[row]):
            if first not in done:
                tracks = [first]
                for track in tracks:
                    tracks += self.children_of(self.last[track])
                self.root[tracks] = (
                    first if self.parent[first] < 0 else self.tree(self.parent[first])
                )
                done.update(tracks)
