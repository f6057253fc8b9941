"""The Proofread tab: the review queue above the tools."""

from collections.abc import Callable
from functools import partial
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QFormLayout,
    QGridLayout,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from napari_lineage.gui.buttons import Buttons, folded, plain_label, row
from napari_lineage.gui.proofread.keys import GESTURES, bind_to_widget
from napari_lineage.gui.proofread.review_panel import ReviewPanel
from napari_lineage.gui.proofread.tools import Mode
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.trace_tab import TraceTab
from napari_lineage.lineage.lineage import FATES
from napari_lineage.lineage.marks import LONGEST_TEXT, SEPARATORS, texts_by_tree

_MODES: dict[Mode, tuple[str, str]] = {
    "select": ("Select", "Click a cell, and Shift-click more. Drag a selected cell to move it."),
    "add": ("Add cells", "Each click adds a cell."),
    "draw": ("Draw track", "Click one cell, frame after frame. Esc ends its track."),
}
_MAIN = (
    *("link", "unlink", "swap", "delete", "divide", "confirm", "merge", "split"),
    *("confirm_track", "refocus", "undo", "redo"),
)
_FIRST_HINT = "To correct a cell by hand, click it."
_FATES = ("Unknown", "Died", "Left the field", "Debris")
_OTHER_KEYS = "← parent, → child, ↑ ↓ sister, Esc selects nothing. Ctrl+Z undoes too."


class ProofreadTab(QWidget):
    def __init__(self, session: Session, trace_tab: TraceTab) -> None:
        super().__init__()
        self.session, self._start_empty = session, trace_tab.start_empty
        self.message = plain_label(_FIRST_HINT)
        self._buttons = Buttons(self.message.setText)
        self.review = ReviewPanel(session, self._buttons)
        self.modes = QButtonGroup(self)
        for i, (text, hint) in enumerate(_MODES.values()):
            self.modes.addButton(button := QRadioButton(text, self), i)
            button.setToolTip(hint)
        self.buttons = {
            name: self._button(name)
            for name, gesture in GESTURES.items()
            if gesture.hint and gesture.method.startswith("tools")
        }
        self.fate = QComboBox()
        self.fate.setToolTip("How the selected cell's track ends.")
        self.fate.addItems(_FATES)
        self.texts = {column: QLineEdit() for column in SEPARATORS}
        self._described = -1  # the row whose lineage the text fields show
        self._lay_out()

        self.modes.idClicked.connect(lambda i: self._buttons.attempt(partial(self._set_mode, i)))
        self.fate.activated.connect(lambda i: self._use(lambda tools: tools.set_fate(FATES[i])))
        for column, field in self.texts.items():
            field.setMaxLength(LONGEST_TEXT)
            field.editingFinished.connect(partial(self._store_text, column))
        self._follower = Follower(
            self,
            session,
            lambda view: [
                (view.tools.said, self.message.setText),
                (view.tools.mode_changed, self._refresh),
                (view.study.lineage_changed, self._refresh),
                (view.study.review_changed, self._refresh),
                (view.study.selection_changed, self._show_selection),
            ],
            self._show_other_movie,
        )
        bind_to_widget(self, lambda: session.current)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def _button(self, name: str) -> QPushButton:
        gesture = GESTURES[name]

        def why_not() -> str:
            view = self.session.current
            study = view and view.study
            if name in ("undo", "redo"):
                return f"There is nothing to {name}." * (
                    not study or not getattr(study.project, f"to_{name}")
                )
            if name == "refocus":
                return "" if view and view.focus else "This needs a hologram."
            return "" if study and len(study.selected) else "Click a cell first."

        return self._buttons.add(
            gesture.caption, gesture.hint, lambda: gesture(self.session.current), why_not
        )

    def _lay_out(self) -> None:
        main, rare, more = QGridLayout(), QGridLayout(), QFormLayout()
        for grid, names in ((main, _MAIN), (rare, [n for n in self.buttons if n not in _MAIN])):
            grid.setSpacing(3)
            for i, name in enumerate(names):
                grid.addWidget(self.buttons[name], i // 2, i % 2)
        more.addRow(rare)
        more.addRow("Fate", self.fate)
        for column, field in self.texts.items():
            more.addRow(column.capitalize(), field)
        more.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.advanced = folded(more)
        layout = QVBoxLayout(self)
        layout.addWidget(self.review)
        layout.addSpacing(4)
        layout.addLayout(row(*self.modes.buttons()))
        layout.addLayout(main)
        layout.addWidget(self.message)
        layout.addWidget(plain_label(_OTHER_KEYS))
        layout.addWidget(self.advanced)
        layout.addStretch()
        # The keys go on working after a click on a button, even one that is then disabled.
        for kind in (QPushButton, QRadioButton, QComboBox):
            for widget in self.findChildren(kind):
                widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def hideEvent(self, event: Any) -> None:
        self.session.shows_messages = False

    def showEvent(self, event: Any) -> None:
        self.session.shows_messages = True
        if (view := self.session.current) and view.study.forest:
            if not view.results.cells.present:
                view.results.ensure_lineage_layers()
            view.take_keys()
        self._refresh()

    def _use(self, gesture: Callable[[Any], None]) -> None:
        if view := self.session.current:
            view.tools.attempt(partial(gesture, view.tools))
        self._show_selection()

    def _set_mode(self, index: int) -> None:
        try:
            if not (self.session.current and self.session.current.study.forest):
                self._start_empty()
            assert self.session.current
            self.session.current.tools.mode = list(_MODES)[index]
            self.session.current.take_keys()
            self.message.setText(list(_MODES.values())[index][1])
        finally:
            self._refresh()

    def _store_text(self, column: str) -> None:
        field, described = self.texts[column], self._described
        if field.isModified() and described >= 0:
            field.setModified(False)
            self._use(lambda tools: tools.set_text(described, column, field.text()))

    def _show_other_movie(self) -> None:
        self.message.setText(_FIRST_HINT)
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        view = self.session.current
        mode = view.tools.mode if view else "select"
        self.modes.buttons()[list(_MODES).index(mode if mode in _MODES else "add")].setChecked(True)
        self.review.refresh()
        self._show_selection()

    def _show_selection(self) -> None:
        view = self.session.current
        forest = view and view.study.forest
        self._buttons.refresh("" if forest else "Trace the movie first, or add cells by hand.")
        before = self._described
        self._described = int(view.study.selected[-1]) if view and len(view.study.selected) else -1
        chosen = forest if self._described >= 0 else None
        for widget in (self.fate, *self.texts.values()):
            widget.setEnabled(bool(chosen))
        fate = chosen.fate[chosen.last[chosen.track[self._described]]] if chosen else 0
        self.fate.setCurrentIndex(int(fate))
        for column, field in self.texts.items():
            if field.isModified() and self._described == before:  # someone is typing
                continue
            texts = texts_by_tree(chosen, column) if chosen and len(chosen.texts) > 1 else {}
            field.setText(texts.get(int(chosen.tree(self._described)), "") if chosen else "")
