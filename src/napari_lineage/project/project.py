"""A forest with its history. Each change is on the disk before it is made."""

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from napari_lineage.errors import LineageError
from napari_lineage.files import replacing
from napari_lineage.lineage import Lineage
from napari_lineage.lineage.forest import Forest, Patch
from napari_lineage.project.facts import Facts
from napari_lineage.project.locks import lock_project
from napari_lineage.project.store import Step, Store
from napari_lineage.tracing.result import Tracing

_QUICKLY_READ = 10_000_000  # bytes
_BROUGHT = "brought"  # among a tracing's settings: the calibration that came with an import


class Project:
    """Open for writing, until `close`. Whoever keeps it open sets `is_in_use`."""

    def __init__(self, path: Path, forest: Forest | None = None) -> None:
        """`forest` saves reading the one that was just written."""
        self.path, self.is_in_use = path.absolute(), False
        with ExitStack() as held:
            self._store = held.enter_context(closing(Store(self.path)))
            held.callback(lock_project(self.path).release)
            with self._store.transaction():
                self._position, self._outline = self._store.position, self._store.outline()
                self._tracing = self._store.step(self._position).tracing
                self._facts = Facts.from_plain(self._store.facts, self.path.parent)
                self.forest = forest or self._store.forest(self._position)
            self._held = held.pop_all()

    @classmethod
    def create(cls, path: Path, forest: Forest, facts: Facts) -> "Project":
        _write(path, forest, facts)
        return cls(path, forest)

    def close(self) -> None:
        self._held.close()

    @property
    def facts(self) -> Facts:
        return replace(self._facts, corrections=_count_edits(self._outline, self._position))

    @facts.setter
    def facts(self, facts: Facts) -> None:
        with self._store.transaction():
            self._store.facts = facts.to_plain(self.path.parent)
        self._facts = facts

    @property
    def to_undo(self) -> str | None:
        """The step's label. The first step made the project, and stays."""
        return self._outline[self._position][0] if self._position else None

    @property
    def to_redo(self) -> str | None:
        following = self._outline[self._position + 1 : self._position + 2]
        return following[0][0] if following else None

    def edit(self, label: str, patch: Patch) -> None:
        if len(patch.rows):
            self._append(Step(label, self._tracing, patch), self.forest)
            self.forest.apply(patch)

    def store_tracing(self, forest: Forest, facts: Facts) -> int:
        """The slow part of going on with another forest, which a worker can do before `switch`.

        What the `facts` add to the calibration comes with the switch, and goes with its undo.
        """
        forest.continue_texts(self.forest.texts)
        known = vars(self._facts.calibration)
        brought = {k: v for k, v in vars(facts.calibration).items() if v and not known[k]}
        with self._store.transaction():
            return self._store.put_tracing(forest, facts.traced_with | {_BROUGHT: brought})

    def switch(self, label: str, forest: Forest, tracing: int) -> None:
        self._append(Step(label, tracing), forest)
        self.forest, self._tracing = forest, tracing

    def undo(self, read_ahead: Forest | None = None) -> Patch | None:
        """Returns what was applied, or None if the whole forest changed."""
        if self.to_undo is None:
            raise LineageError("There is nothing to undo.")
        return self._go_to(self._position - 1, read_ahead)

    def redo(self, read_ahead: Forest | None = None) -> Patch | None:
        if self.to_redo is None:
            raise LineageError("There is nothing to redo.")
        return self._go_to(self._position + 1, read_ahead)

    def is_slow_to_reach(self, offset: int) -> bool:
        """Whether undo (-1) or redo (1) would have to read a large forest."""
        crossed = self._position + max(offset, 0)
        is_switch = 0 < crossed < len(self._outline) and not self._outline[crossed][1]
        return is_switch and self.path.exists() and self.path.stat().st_size > _QUICKLY_READ

    def read_ahead(self, offset: int) -> Forest:
        """The slow part of such a step, which a worker can do before `undo` or `redo`."""
        with self._store.transaction():
            return self._store.forest(self._position + offset)

    def copy_to(self, path: Path) -> None:
        _copy(self._store, path, self._facts)

    def _append(self, step: Step, forest: Forest) -> None:
        with self._store.transaction():
            self._store.put_step(self._position + 1, step, forest.texts)
            facts = self._facts if step.patch else self._take_settings(step.tracing)
        self._facts, self._position = facts, self._position + 1
        self._outline[self._position :] = [(step.label, step.patch is not None)]

    def _go_to(self, position: int, read_ahead: Forest | None) -> Patch | None:
        forest, tracing, facts = self.forest, self._tracing, self._facts
        with self._store.transaction():
            patch = self._store.step(max(position, self._position)).patch
            if patch is None:
                forest = read_ahead or self._store.forest(position)
                tracing = self._store.step(position).tracing
                facts = self._take_settings(tracing, going_back=position < self._position)
            self._store.position = position
        if patch is not None:
            patch = patch.inverse() if position < self._position else patch
            forest.apply(patch)
        self.forest, self._tracing, self._facts, self._position = forest, tracing, facts, position
        return patch

    def _take_settings(self, tracing: int, *, going_back: bool = False) -> Facts:
        plain = self._store.facts | self._store.settings(tracing)
        plain.pop(_BROUGHT, None)
        calibration, crossed = plain["calibration"], self._tracing if going_back else tracing
        for name, value in self._store.settings(crossed).get(_BROUGHT, {}).items():
            if calibration[name] in (None, value):  # otherwise it was typed in since
                calibration[name] = None if going_back else value
        self._store.facts = plain
        return Facts.from_plain(self._store.facts, self.path.parent)


def read_facts(path: Path) -> Facts:
    with closing(Store(path)) as store, store.transaction():
        return _facts(store)


def read_project(path: Path) -> tuple[Forest, Facts]:
    """It may be open in a window meanwhile. `lineage_of(forest)` gives its `Lineage`."""
    with closing(Store(path)) as store, store.transaction():
        return store.forest(store.position), _facts(store)


def save_project(result: Tracing | Lineage, path: Path, facts: Facts) -> None:
    """Write a new project. It replaces a file of that name, unless that is open."""
    from napari_lineage.proofreading.planting import plant

    _write(path, plant(result, facts.movie.shape if facts.movie else None), facts)


def copy_project(source: Path, path: Path) -> None:
    with closing(Store(source)) as store:
        with store.transaction():
            facts = _facts(store)
        _copy(store, path, facts)


def _facts(store: Store) -> Facts:
    facts = Facts.from_plain(store.facts, store.path.absolute().parent)
    return replace(facts, corrections=_count_edits(store.outline(), store.position))


def _count_edits(outline: list[tuple[str, bool]], position: int) -> int:
    return sum(is_edit for _, is_edit in outline[: position + 1])


def _write(path: Path, forest: Forest, facts: Facts) -> None:
    with (
        lock_project(path),
        replacing(path) as scratch,
        closing(Store(scratch, new=True)) as store,
        store.transaction(),
    ):
        tracing = store.put_tracing(forest, facts.traced_with)
        store.put_step(0, Step("Start", tracing), forest.texts)
        store.facts = facts.to_plain(path.absolute().parent)


def _copy(source: Store, path: Path, facts: Facts) -> None:
    with lock_project(path), replacing(path) as scratch:
        source.copy_to(scratch)
        with closing(Store(scratch)) as store, store.transaction():
            store.facts = facts.to_plain(path.absolute().parent)
