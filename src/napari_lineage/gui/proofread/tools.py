"""Turn the selection and a gesture into an edit."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
from psygnal import Signal

from napari_lineage.errors import LineageError
from napari_lineage.gui.jobs import Errand, Reporter
from napari_lineage.lineage import edits, marks
from napari_lineage.lineage.draft import Draft
from napari_lineage.lineage.forest import Forest, Patch

if TYPE_CHECKING:
    from napari_lineage.gui.view import StudyView

Mode = Literal["select", "add", "draw", "mark"]  # "mark" adds a cell, or deletes the one hit
_MOST_SELECTED = 200  # tracks; a click on a plot selects more than anyone means to edit
_READING = "The other lineage is being read. Wait a moment."


class Tools:
    """A gesture on one cell means the selected track's cell in the frame on display."""

    said = Signal(str)
    refused = Signal(str)  # besides `said`
    mode_changed = Signal()
    went_back = Signal()  # by undo or redo

    def __init__(self, view: "StudyView") -> None:
        self.view, self.study, self.following = view, view.study, False
        self._mode: Mode = "select"
        self._reading = Errand(self.said.emit)

    @property
    def mode(self) -> Mode:
        """What a click in the image does."""
        return self._mode

    @mode.setter
    def mode(self, mode: Mode) -> None:
        self._mode = mode
        self.mode_changed.emit()

    @property
    def forest(self) -> Forest:
        if self.study.forest is None:
            raise LineageError("Trace the movie first.")
        return self.study.forest

    def close(self) -> None:
        self._reading.stop()

    def attempt(self, gesture: Callable[[], object]) -> None:
        try:
            with self.view.results.drawing_once():
                gesture()
        except LineageError as error:
            self.said.emit(str(error))
            self.refused.emit(str(error))

    def edit(self, label: str, edit: Callable[[Draft], object], *, repair: bool = True) -> object:
        result = self.study.edit(label, edit, repair=repair)
        count = len(self.study.repaired)
        more = f" The tracer changed {count} more (orange)." if count else ""
        self.said.emit(f"{label}: done.{more}")
        return result

    def cell(self) -> int:
        if not len(self.study.selected):
            raise LineageError("Click a cell first.")
        return self._now(int(self.study.selected[-1]))

    def cell_at(self, yx: np.ndarray, reach: float = 1.5) -> int:
        """Within `reach` marker sizes in the frame on display, or -1."""
        rows = self.forest.cells_in(self.view.frame)
        return next(iter(self.forest.nearest(rows, yx, reach * self.view.results.marker_size)), -1)

    def click(self, yx: np.ndarray, *, extend: bool) -> None:
        if self.mode == "mark" and (row := self.cell_at(yx, reach=0.5)) >= 0:
            self.edit("Delete a cell", partial(edits.delete, row=row))
        elif self.mode in ("add", "mark"):
            self._select(self.edit("Add a cell", partial(edits.add, t=self.view.frame, yx=yx)))
        elif self.mode == "draw":
            self._draw(yx)
        elif (row := self.cell_at(yx)) >= 0 or not extend:
            self.choose(row, extend=extend)

    def choose(self, row: int, *, extend: bool) -> None:
        """With `extend`, a cell joins the selection or leaves it."""
        before = self.study.selected if extend else self.study.selected[:0]
        self.study.select(before[before != row] if row < 0 or row in before else [*before, row])

    def _draw(self, yx: np.ndarray) -> None:
        """Lead the selected cell to the click, and go on to the next frame."""
        forest, t, hit = self.forest, self.view.frame, self.cell_at(yx, reach=0.7)
        last = int(self.study.selected[-1]) if len(self.study.selected) else -1
        parent = last if last >= 0 and forest.t[last] < t else -1

        def draw(draft: Draft) -> int:
            if hit < 0:
                return edits.add(draft, t, yx, parent)
            edits.link(draft, parent, hit)
            return hit

        self._select(hit if parent < 0 <= hit else self.edit("Draw the track", draw))
        self.view.show_frame(t + 1)

    def move(self, row: int, yx: np.ndarray) -> None:
        self.edit("Move a cell", partial(edits.move, row=row, yx=yx))

    def delete(self) -> None:
        self._on_each("Delete a cell", edits.delete)

    def delete_track(self) -> None:
        self._on_each("Delete a track", edits.delete_track)

    def delete_subtree(self) -> None:
        self._on_each("Delete a cell and its descendants", edits.delete_subtree)

    def confirm(self) -> None:
        self._on_each("Confirm a cell", lambda draft, row: marks.confirm(draft, [row]))

    def confirm_track(self) -> None:
        self._on_each("Confirm a track", marks.confirm_track)

    def confirm_lineage(self) -> None:
        self._on_each("Confirm a lineage", marks.confirm_lineage)

    def set_fate(self, fate: str) -> None:
        self._on_each("Set a fate", partial(marks.set_fate, fate=fate))

    def set_text(self, row: int, column: str, text: str) -> None:
        edit = partial(marks.set_text, row=row, column=column, text=text)
        self.edit(f"Set the {column}", edit, repair=False)

    def link(self) -> None:
        parent, child = self._by_time(2, "Click a cell, then Shift-click one in another frame.")
        self.edit("Link", partial(edits.link, parent=parent, child=child))
        self._select(child)

    def unlink(self) -> None:
        """Of two selected cells, the later one."""
        row = self._by_time(2, "")[1] if len(self.study.selected) == 2 else self.cell()
        self._select(self.edit("Break a link", partial(edits.unlink, child=row)))

    def divide(self) -> None:
        """The mother and both daughters, the mother and her other daughter, or the sisters."""
        forest, count = self.forest, max(len(self.study.selected), 2)
        rows = self._by_time(min(count, 3), "Click a mother, then Shift-click her daughters.")
        if len(rows) == 2 and forest.t[rows[0]] < forest.t[rows[1]]:
            rows += [child for child in forest.children_of(rows[0]) if child != rows[1]]
        elif len(rows) == 2:
            rows = [int(parent) for parent in forest.parent[rows] if parent >= 0][:1] + rows
        if len(rows) == 2:
            raise LineageError(
                "A division needs a mother and two daughters. Shift-click all three."
            )
        if len(rows) > 3:
            raise LineageError("That cell has two daughters. Select the two that she should have.")
        self.edit("Make a division", lambda draft: edits.divide(draft, *rows))
        self._select(rows[0])

    def undivide(self) -> None:
        daughter = int(self.forest.track[self.cell()])
        self.edit("Remove a division", partial(edits.undivide, daughter=daughter))

    def swap(self) -> None:
        first, second = self._pair("swap")
        self.edit("Swap", partial(edits.swap, first=first, second=second))

    def merge(self) -> None:
        first, second = self._pair("merge")
        self._select(self.edit("Merge", partial(edits.merge, first=first, second=second)))

    def split(self) -> None:
        self._select(self.edit("Split", partial(edits.split, row=self.cell())))

    def undo(self) -> None:
        self._travel(-1, self.study.undo, f"Undone: {self.study.editable().to_undo}.")

    def redo(self) -> None:
        self._travel(1, self.study.redo, f"Redone: {self.study.editable().to_redo}.")

    def refocus(self) -> None:
        view = self.view
        if view.refocused.shown:
            view.refocused.layer.visible = False
        elif view.focus:
            view.refocus(view.focus)
        else:
            raise LineageError("Only a hologram that has been traced can be refocused.")

    def escape(self) -> None:
        if not len(self.study.selected):
            self.mode = "select"
        self.study.select([])

    def to_parent(self) -> None:
        self._step(self.forest.parent, -1)

    def to_child(self) -> None:
        self._step(self.forest.children[:, 0], 1)

    def to_sibling(self) -> None:
        forest = self.forest
        start = forest.track[self.cell()]
        sisters = [row for row in forest.children_of(forest.parent[start]) if row != start]
        if not sisters:
            raise LineageError("This cell has no sister.")
        self.view.go_to(self._now(sisters[0]))

    def follow_time(self) -> None:
        """Keep the selected cell in the middle, through its divisions too."""
        if not (self.following and len(self.study.selected)):
            return
        forest, row, t = self.forest, self.cell(), self.view.frame
        while forest.t[row] > t and forest.parent[row] >= 0:
            row = int(forest.parent[row])
        while forest.t[row] < t and forest.children[row, 0] >= 0:
            row = int(forest.children[row, 0])
        if forest.track[row] != forest.track[self.study.selected[-1]]:
            self._select(row)
        self.view.show_place(forest.yx(row), centre=True)

    def _step(self, neighbours: np.ndarray, frames: int) -> None:
        """Where there is no cell to go to, the arrow keys step through time, as in napari."""
        row = self.cell() if len(self.study.selected) else -1
        if neighbours[row] >= 0 and self.forest.t[row] == self.view.frame:
            self.view.go_to(int(neighbours[row]))
        else:
            self.view.show_frame(self.view.frame + frames)

    def _now(self, row: int) -> int:
        rows = self.forest.cells_in(self.view.frame)
        return int(next(iter(rows[self.forest.track[rows] == self.forest.track[row]]), row))

    def _select(self, row: object) -> None:
        self.study.select([row] if isinstance(row, int) and row >= 0 else [])

    def _on_each(self, label: str, edit: Callable[[Draft, int], None]) -> None:
        forest, selected = self.forest, self.study.selected
        if len(selected) > _MOST_SELECTED:
            raise LineageError(f"{len(selected):,} cells are selected. Click the one to change.")
        # Cells that were clicked in several frames are meant as they were clicked.
        as_clicked = len(np.unique(forest.t[selected])) > 1
        rows = selected.tolist() if as_clicked else [*map(self._now, selected[:-1]), self.cell()]

        def each(draft: Draft) -> None:
            for row in rows:
                if forest.alive[row]:
                    edit(draft, row)

        self.edit(label, each)

    def _by_time(self, count: int, advice: str) -> list[int]:
        rows = self.study.selected
        if len(rows) != count:
            raise LineageError(advice)
        return rows[np.argsort(self.forest.t[rows], kind="stable")].tolist()

    def _pair(self, verb: str) -> list[int]:
        rows = self._by_time(2, f"Click a cell, then Shift-click the one to {verb} it with.")
        return [self._now(row) for row in rows]

    def _travel(self, offset: int, go: Callable[..., Patch | None], message: str) -> None:
        """A step through the history, which may lead to another tracing."""
        project, unlock = self.study.editable(), partial(self.study.locks.discard, _READING)
        if not project.is_slow_to_reach(offset):
            self._show_change(go(), message)
            return
        before = project.forest

        def arrive(forest: Forest) -> None:
            unlock()
            if self.study.forest is before:
                self.attempt(lambda: self._show_change(go(forest), message))

        def work(reporter: Reporter) -> None:
            reporter.deliver(arrive, project.read_ahead(offset))

        self.study.locks.add(_READING)
        self.said.emit(_READING)
        self._reading.start(work, unlock)

    def _show_change(self, patch: Patch | None, message: str) -> None:
        """Nobody should undo what they cannot see."""
        if patch is not None:
            decided = patch.changing("pins")
            rows = decided if len(decided) else patch.rows
            # A cell that is taken back leaves a blank row.
            records = np.where(patch.new["t"] >= 0, patch.new, patch.old)[np.isin(patch.rows, rows)]
            if self.view.frame not in records["t"]:
                self.view.show_frame(int(records["t"][-1]))
            nearest = records[np.abs(records["t"] - self.view.frame).argmin()]
            self.view.show_place(np.array([nearest["y"], nearest["x"]]), centre=False)
        self.said.emit(message)
        self.went_back.emit()
