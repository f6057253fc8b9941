"""What an import may have to ask. None of these dialogs waits for its answer."""

from collections.abc import Callable, Mapping
from dataclasses import fields

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QInputDialog, QLabel, QMessageBox, QWidget

from napari_lineage.settings import Calibration


def ask_which(parent: QWidget, text: str, answers: Mapping[str, Callable[[], None]]) -> None:
    question = QMessageBox(QMessageBox.Icon.Question, "Import", text, parent=parent)
    question.setTextFormat(Qt.TextFormat.PlainText)
    question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for label, answer in answers.items():
        button = question.addButton(label, QMessageBox.ButtonRole.AcceptRole)
        assert button
        button.clicked.connect(lambda _=False, answer=answer: answer())
    question.setDefaultButton(question.addButton(QMessageBox.StandardButton.Cancel))
    question.open()


def ask_for_pixel_size(parent: QWidget, name: str, answer: Callable[[float], None]) -> None:
    question = QInputDialog(parent)
    question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    question.setWindowTitle("Import")
    question.setLabelText(f"{name} has its positions in µm.\nHow many µm is a pixel of the movie?")
    for label in question.findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
    question.setInputMode(QInputDialog.InputMode.DoubleInput)
    question.setDoubleDecimals(4)
    question.setDoubleRange(*fields(Calibration)[0].metadata["limits"])
    question.setDoubleValue(1)
    question.doubleValueSelected.connect(answer)
    question.open()
