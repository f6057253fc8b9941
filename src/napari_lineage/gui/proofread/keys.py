"""Each gesture's name and keys. Buttons, the Cells layer and the docks all take them from here."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from napari.layers import Layer
from qtpy.QtCore import Qt
from qtpy.QtGui import QKeySequence, QShortcut
from qtpy.QtWidgets import QLineEdit, QWidget

if TYPE_CHECKING:
    from napari_lineage.gui.view import StudyView


class Gesture(NamedTuple):
    """`method` is looked up on a `StudyView`."""

    method: str
    label: str
    keys: tuple[str, ...]
    hint: str

    @property
    def caption(self) -> str:
        key = self.keys[0].replace("Shift+", "⇧").replace("Enter", "↵") if self.keys else ""
        return f"{self.label}  {key}".strip()

    def __call__(self, view: "StudyView | None") -> None:
        if view:
            view.tools.attempt(attrgetter(self.method)(view))


def _gestures(owner: str, *rows: tuple[str, str, str, str]) -> dict[str, Gesture]:
    return {
        name: Gesture(f"{owner}.{name}", label, tuple(keys.split()), hint)
        for name, label, keys, hint in rows
    }


GESTURES = _gestures(
    "tools",
    ("link", "Link", "A", "Link the two selected cells. A second child makes a division."),
    ("unlink", "Break", "B", "Break the link from the selected cell to its past."),
    ("swap", "Swap", "S", "Give each of two cells the other's past, from this frame on."),
    ("delete", "Delete", "D", "Delete the selected cell in this frame."),
    ("divide", "Divide", "V", "Make a division of the selected mother and daughters."),
    ("undivide", "Undivide", "Shift+V", "Take the selected daughter from her mother."),
    ("merge", "Merge", "M", "Make one cell of two."),
    ("split", "Split", "X", "Make two cells of one. Then drag the new one to its place."),
    ("confirm", "Confirm", "C", "This is a cell, and its link to the past is right."),
    ("undo", "Undo", "Z Ctrl+Z", "Take back the last step."),
    ("redo", "Redo", "R Ctrl+Shift+Z", "Do it again."),
    ("refocus", "Refocus", "F", "Show the cells themselves in place of their rings, or go back."),
    ("delete_track", "Delete track", "Shift+D", "Delete the cell from its birth to its division."),
    ("delete_subtree", "Delete onwards", "", "Delete the cell from now on, with its descendants."),
    ("confirm_track", "Confirm track", "Shift+C", "The cell is right from birth to division."),
    ("confirm_lineage", "Confirm lineage", "", "The cell's whole family is right."),
    ("to_parent", "To the parent", "Left", ""),
    ("to_child", "To the child", "Right", ""),
    ("to_sibling", "To the sister", "Up Down", ""),
    ("escape", "Select nothing", "Escape", ""),
) | _gestures(
    "reviewing",
    ("accept", "Accept", "Enter", "Give the chosen answer, and go to the next place."),
    ("choose_next", "Other", "N", "Choose the next answer. Shift+N goes back."),
    ("choose_previous", "The answer before", "Shift+N", ""),
    ("skip", "Skip", "K", "Leave this place as it is."),
)


def bind_to_layer(layer: Layer, view: "StudyView") -> None:
    """They apply while this layer is selected, so other layers keep napari's keys."""
    for gesture in GESTURES.values():
        for key in gesture.keys:
            # Ctrl stands for Cmd on macOS in Qt, but not in napari.
            for spelling in {key, key.replace("Ctrl", "Meta")}:
                layer.bind_key(spelling, lambda _, act=gesture: act(view), overwrite=True)


def bind_to_widget(widget: QWidget, current: Callable[[], "StudyView | None"]) -> None:
    def act(gesture: Gesture) -> None:
        typing = widget.focusWidget()
        if isinstance(typing, QLineEdit):  # which lets Enter and Esc through
            widget.setFocus()
        else:
            gesture(current())

    for gesture in GESTURES.values():
        for key in gesture.keys + ("Return",) * ("Enter" in gesture.keys):
            shortcut = QShortcut(QKeySequence(key), widget)
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.setAutoRepeat(not gesture.hint)
            shortcut.activated.connect(partial(act, gesture))
