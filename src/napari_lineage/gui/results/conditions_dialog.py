"""A list of movies, in which the user says which condition each has."""

from collections.abc import Iterable
from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtGui import QKeyEvent
from qtpy.QtWidgets import (
    QAbstractItemDelegate,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHeaderView,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from napari_lineage.errors import LineageError
from napari_lineage.gui.buttons import plain_label
from napari_lineage.reporting.conditions import Conditions

_ENTER = Qt.Key.Key_Return, Qt.Key.Key_Enter
_HINT = (
    "Type each movie’s condition, such as control. It goes to all the rows that are selected. "
    "Untick what does not belong."
)


class ConditionsDialog(QDialog):
    """`form` and `buttons` take more fields and buttons."""

    def __init__(self, title: str, action: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(560, 620)
        self._paths: list[Path] = []
        self.table, self.control_box, self.remark = QTableWidget(0, 2), QComboBox(), plain_label()
        self.table.setHorizontalHeaderLabels(["Movie", "Condition"])
        header = self.table.horizontalHeader()
        assert header
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # names often differ at the end
        self.table.setWordWrap(False)
        self.table.itemChanged.connect(self._spread)
        typing = self.table.itemDelegate()
        assert typing
        typing.closeEditor.connect(self._after_typing)
        self.control_box.setToolTip("The condition with which the others are compared.")
        self.control_box.addItem("Automatic")
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.action_button = QPushButton(action)
        self.buttons.addButton(self.action_button, QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.load_button = self.add_button("Load conditions…")
        self.load_button.setToolTip("A CSV file with the columns movie (or well) and condition.")
        self.load_button.clicked.connect(self._load)

        layout, self.form, hint = QVBoxLayout(self), QFormLayout(), plain_label(_HINT)
        self.form.addRow("Control", self.control_box)
        layout.addWidget(hint)
        layout.addWidget(self.table)
        layout.addLayout(self.form)
        layout.addWidget(self.remark)
        layout.addWidget(self.buttons)

    @property
    def conditions(self) -> dict[Path, str]:
        """Of the movies that are ticked."""
        return {
            path: self._text(row, 1)
            for row, path in enumerate(self._paths)
            if self._item(row, 0).checkState() == Qt.CheckState.Checked
        }

    @property
    def control(self) -> str | None:
        return self.control_box.currentText() if self.control_box.currentIndex() else None

    def add_button(self, text: str) -> QPushButton:
        button = QPushButton(text)
        button.setAutoDefault(False)
        self.buttons.addButton(button, QDialogButtonBox.ButtonRole.ActionRole)
        return button

    def show_movies(self, movies: Iterable[tuple[Path, str, str]]) -> None:
        """Each is a path, a name and a condition."""
        movies = list(movies)
        self._paths = [path.absolute() for path, _, _ in movies]
        self.table.blockSignals(True)
        self.table.setRowCount(len(movies))
        for row, (_, name, condition) in enumerate(movies):
            label = QTableWidgetItem(name)
            label.setFlags(label.flags() & ~Qt.ItemFlag.ItemIsEditable)
            label.setCheckState(Qt.CheckState.Checked)
            self.table.setItem(row, 0, label)
            self.table.setItem(row, 1, QTableWidgetItem(condition))
        self.table.blockSignals(False)
        self.table.setCurrentCell(0, 1)
        self._follow_table()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """In the table Enter leads to the next row, as in a spreadsheet, and starts nothing."""
        if event and event.key() in _ENTER and self.table.isAncestorOf(self.focusWidget()):
            self._go_down()
        else:
            super().keyPressEvent(event)

    def _after_typing(self, _: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        if hint == QAbstractItemDelegate.EndEditHint.SubmitModelCache:  # by Enter
            self._go_down()

    def _go_down(self) -> None:
        below = 1 + max((index.row() for index in self.table.selectedIndexes()), default=-1)
        self.table.setCurrentCell(min(below, len(self._paths) - 1), 1)

    def _item(self, row: int, column: int) -> QTableWidgetItem:
        item = self.table.item(row, column)
        assert item
        return item

    def _text(self, row: int, column: int) -> str:
        return self._item(row, column).text().strip()

    def _spread(self, changed: QTableWidgetItem) -> None:
        rows = {index.row() for index in self.table.selectedIndexes()}
        self.table.blockSignals(True)
        for row in rows if changed.row() in rows else ():
            if changed.column():
                self._item(row, 1).setText(changed.text())
            else:
                self._item(row, 0).setCheckState(changed.checkState())
        self.table.blockSignals(False)
        self._follow_table()

    def _follow_table(self) -> None:
        chosen = self.control_box.currentText()
        self.control_box.clear()
        self.control_box.addItems(["Automatic", *sorted(set(self.conditions.values()) - {""})])
        self.control_box.setCurrentText(chosen)
        self.action_button.setEnabled(bool(self.conditions))

    def _load(self) -> None:
        name, _ = QFileDialog.getOpenFileName(
            self, "Conditions", filter="Tables (*.csv *.tsv *.txt)"
        )
        if not name:
            return
        try:
            rules = Conditions(name)
            found = [rules.of(self._text(row, 0), path) for row, path in enumerate(self._paths)]
            self.table.clearSelection()
            for row, condition in enumerate(found):
                self._item(row, 1).setText(condition)
            self.remark.setText("\n".join(rules.mismatches()))
        except LineageError as error:
            self.remark.setText(str(error))
