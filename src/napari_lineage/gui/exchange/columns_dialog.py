"""Asks what a table's columns hold."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from napari_lineage.formats.headings import (
    CHOICES,
    ColumnMap,
    NoHeader,
    UnclearColumns,
    assign_roles,
    basic_role,
    heading,
)
from napari_lineage.formats.tables import Header
from napari_lineage.gui.buttons import plain_label
from napari_lineage.movie.units import micrometres, minutes

_LENGTHS = {"px": "pixels", "µm": "µm", "nm": "nm", "mm": "mm"}
_TIMES = {"frame": "frames", "s": "seconds", "min": "minutes", "h": "hours", "ms": "milliseconds"}
_REQUIRED, _ROWS_SHOWN = ("t", "x", "y"), 6
_ADVICE = (
    "Choose the columns that hold the frame or time, x and y. To link the cells, also choose the "
    "track, or else the two ids."
)
_HINTS = {
    "track": "The same number or name on all rows of one cell.",
    "parent_track": "The track that this one was born from.",
    "id": "A number that no other row has. Needed only with the parent's id.",
    "parent_id": "The id of the same cell, or its mother, in an earlier frame.",
}


class ColumnsDialog(QDialog):
    """It starts from the headings, or from the `earlier` answer if that did not do."""

    def __init__(
        self,
        parent: QWidget,
        name: str,
        header: Header,
        error: UnclearColumns | None,
        earlier: ColumnMap | None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"The columns of {name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.boxes = {role: QComboBox() for role in CHOICES}
        for role, box in self.boxes.items():
            box.addItem("Choose…" if role in _REQUIRED else "None", None)
            for number, text in enumerate(header.texts):
                box.addItem(text[:30] or f"Column {number + 1}", number)
            box.setToolTip(_HINTS.get(role, ""))
        self.length_unit, self.time_unit = _box(_LENGTHS), _box(_TIMES)
        self.first_frame = _box({0: "0", 1: "1"})
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.import_button = self.buttons.addButton(
            "Import", QDialogButtonBox.ButtonRole.AcceptRole
        )
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        plain = error is None or isinstance(error, NoHeader)
        self._lay_out(header, _ADVICE if plain else f"{error} Or choose below.")
        self.boxes["t"].currentIndexChanged.connect(partial(self._guess_first_frame, header))
        for role, box in (("x", self.length_unit), ("t", self.time_unit)):
            self.boxes[role].currentIndexChanged.connect(partial(_show_unit, box, header))
        self._guess(name, header, earlier or ColumnMap())
        for box in (*self.boxes.values(), self.time_unit):
            box.currentIndexChanged.connect(self._enable)
        self._enable()

    def columns(self) -> ColumnMap:
        return ColumnMap(
            {role: box.currentData() for role, box in self.boxes.items()},
            self.length_unit.currentData(),
            self.time_unit.currentData(),
            self.first_frame.currentData() if self.first_frame.isEnabled() else 0,
        )

    def _lay_out(self, header: Header, advice: str) -> None:
        rows = [row for row in header.first_rows if any(row)][:_ROWS_SHOWN]
        preview = QTableWidget(len(rows), len(header.texts))
        preview.setHorizontalHeaderLabels(header.texts)
        preview.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        for line, row in enumerate(rows):
            for column, text in enumerate(row):
                preview.setItem(line, column, QTableWidgetItem(text))
        places, links, both = QFormLayout(), QFormLayout(), QHBoxLayout()
        for role, label in CHOICES.items():
            (places if role in _REQUIRED else links).addRow(label, self.boxes[role])
        places.insertRow(1, "Time is in", self.time_unit)
        places.insertRow(2, "First frame is", self.first_frame)
        places.addRow("x and y are in", self.length_unit)
        both.addLayout(places, 1)
        both.addLayout(links, 1)
        layout = QVBoxLayout(self)
        layout.addWidget(plain_label(advice))
        layout.addWidget(preview, 1)
        layout.addLayout(both)
        layout.addWidget(self.buttons)
        self.resize(620, 520)

    def _guess(self, name: str, header: Header, earlier: ColumnMap) -> None:
        claims = assign_roles(name, header.texts, header.units, earlier)
        for role in sorted(claims, key=lambda role: role not in CHOICES):  # frames and pixels first
            if (box := self.boxes.get(basic_role(role))) is not None and not box.currentIndex():
                box.setCurrentIndex(claims[role][0][0] + 1)
        for box, unit in (
            (self.length_unit, earlier.length_unit),
            (self.time_unit, earlier.time_unit),
        ):
            if box.findData(unit) >= 0:
                box.setCurrentIndex(box.findData(unit))
        if earlier.first_frame is not None:
            self.first_frame.setCurrentIndex(int(bool(earlier.first_frame)))

    def _guess_first_frame(self, header: Header, chosen: int) -> None:
        top = {row[chosen - 1] for row in header.first_rows if 0 < chosen <= len(row)}
        named_so = chosen > 0 and heading(header.texts[chosen - 1]).counts_from_one
        self.first_frame.setCurrentIndex(int("0" not in top and (named_so or "1" in top)))

    def _enable(self) -> None:
        chosen = {role: n for role, n in self.columns().columns.items() if n is not None}
        reason = ""
        if missing := [CHOICES[role] for role in _REQUIRED if role not in chosen]:
            reason = f"Choose a column for: {', '.join(missing)}."
        elif len(set(chosen.values())) < len(chosen):
            reason = "One column is chosen twice."
        assert self.import_button
        self.import_button.setEnabled(not reason)
        self.import_button.setToolTip(reason)
        self.first_frame.setEnabled(self.time_unit.currentData() == "frame")


def _show_unit(box: QComboBox, header: Header, chosen: int) -> None:
    """That of the chosen column's heading."""
    unit = heading(header.texts[chosen - 1], header.units[chosen - 1]).unit if chosen else ""
    size = minutes if box.findData("min") >= 0 else micrometres
    sizes = [size(box.itemData(index)) for index in range(box.count())]
    if size(unit) not in sizes:
        box.addItem(unit, unit)
    box.setCurrentIndex([*sizes, size(unit)].index(size(unit)))


def _box(labels: dict[str, str] | dict[int, str]) -> QComboBox:
    box = QComboBox()
    for value, label in labels.items():
        box.addItem(label, value)
    return box
