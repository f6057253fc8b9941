"""Buttons that say why they are disabled, and the layouts that the tabs share."""

import re
from collections.abc import Callable

from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QHBoxLayout, QLabel, QLayout, QPushButton, QSizePolicy, QWidget
from superqt import QCollapsible

from napari_lineage.errors import LineageError
from napari_lineage.files import explained

_ANY_HEIGHT = 2**24 - 1  # Qt's own default
_LONG_WORD, _MAY_BREAK = re.compile(r"\S{30,}"), "\N{ZERO WIDTH SPACE}"


class Buttons:
    """`say` is given the message of a `LineageError` that an action raises."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._hints: dict[QPushButton, tuple[str, Callable[[], str]]] = {}

    def add(
        self,
        text: str,
        hint: str,
        action: Callable[[], object],
        why_not: Callable[[], str] = str,
        *,
        main: bool = False,
    ) -> QPushButton:
        """`why_not` gives the reason for which it is disabled, or an empty text."""
        button = QPushButton(text)
        button.clicked.connect(lambda: self.attempt(action))
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        button.setToolTip(hint)
        if main:
            button.setStyleSheet("font-weight: bold; padding: 8px")
        self._hints[button] = hint, why_not
        return button

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except LineageError as error:
            self._say(str(error))
        except OSError as error:
            self._say(explained(error))

    def refresh(self, for_all: str = "") -> None:
        """`for_all` is a reason that disables every button."""
        for button, (hint, why_not) in self._hints.items():
            reason = for_all or why_not()
            set_enabled(button, not reason)
            button.setToolTip(reason or hint)


def set_enabled(widget: QWidget, enabled: bool) -> None:
    """Qt would pass its focus on to the next field, and with it the keys that follow."""
    if not enabled and (parent := widget.parentWidget()) and parent.focusWidget() is widget:
        parent.setFocus()
    widget.setEnabled(enabled)


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def folded(layout: QLayout, title: str = "Advanced") -> QCollapsible:
    layout.setContentsMargins(0, 0, 0, 0)
    # superqt's own arrows are pictures, which stay black in the dark theme.
    inside, collapsible = QWidget(), QCollapsible(f"▸ {title}", None, " ", " ")

    def lift_limit() -> None:
        """superqt keeps the height at which it opened, and would cut off a message that grows."""
        if collapsible.isExpanded():
            collapsible.content().setMaximumHeight(_ANY_HEIGHT)

    def follow(shown: bool) -> None:
        collapsible.setText(f"{'▾' if shown else '▸'} {title}")
        lifting.start()

    lifting = QTimer(collapsible)
    lifting.setSingleShot(True)
    lifting.timeout.connect(lift_limit)
    collapsible.setDuration(0)  # each step of an animation has the whole window composed
    collapsible.toggled.connect(follow)
    for each in (collapsible.layout(), collapsible.content().layout()):
        assert each is not None
        each.setContentsMargins(0, 0, 0, 0)
    inside.setLayout(layout)
    collapsible.addWidget(inside)
    return collapsible


class _BreakingLabel(QLabel):
    """A label wraps only between words, and would cut off a long file name."""

    def setText(self, text: str | None) -> None:
        super().setText(_LONG_WORD.sub(lambda word: _MAY_BREAK.join(word[0]), text or ""))

    def text(self) -> str:
        return super().text().replace(_MAY_BREAK, "")


def plain_label(text: str = "") -> QLabel:
    """It wraps, and shows users' text as text."""
    label = _BreakingLabel()
    label.setText(text)
    label.setWordWrap(True)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label
