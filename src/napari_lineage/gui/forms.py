"""Input fields made from the settings."""

from collections.abc import Iterable
from dataclasses import Field, fields, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from qtpy.QtCore import QObject, Qt, QTimer, Signal
from qtpy.QtWidgets import QComboBox, QDoubleSpinBox, QFileDialog, QFormLayout, QSizePolicy, QSlider

from napari_lineage.settings import Settings

Kind = TypeVar("Kind", bound=Settings)


class _WheelOnlyWithFocus:
    """Or scrolling through the tab would change the settings that pass under the mouse."""

    def wheelEvent(self: Any, event: Any) -> None:
        if self.hasFocus():
            super().wheelEvent(event)  # type: ignore[misc]
        else:
            event.ignore()


class NumberField(_WheelOnlyWithFocus, QDoubleSpinBox):
    """A setting that may be automatic is so below its lowest value."""

    edited = Signal()

    def __init__(self, setting: Field[Any], unset: str) -> None:
        super().__init__()
        self._whole, self._optional = setting.type in (int, int | None), setting.default is None
        self._lowest, highest = setting.metadata["limits"]
        self.setDecimals(0 if self._whole else setting.metadata.get("decimals", 1))
        self._lowest = max(self._lowest, 10.0 ** -self.decimals()) if self._lowest else 0
        self.setRange(self._lowest - self._optional * 10.0 ** -self.decimals(), highest)
        self.setSpecialValueText(unset if self._optional else "")
        self.setSuffix(f" {setting.metadata.get('unit', '')}".rstrip())
        self.setKeyboardTracking(False)
        self.valueChanged.connect(self._changed)
        self._exact: float | None = None

    def read(self) -> float | None:
        if self._optional and self.value() == self.minimum():
            return None
        return int(self.value()) if self._whole else self._exact or self.value()

    def write(self, value: float | None) -> None:
        self.blockSignals(True)
        self.setValue(self.minimum() if value is None else max(value, self._lowest))
        self.blockSignals(False)
        self._exact = value  # the field shows a file's value rounded, but must not change it

    def focusInEvent(self, event: Any) -> None:
        """Typing then replaces the text. No digit could be put into a word such as Unknown."""
        super().focusInEvent(event)
        QTimer.singleShot(0, self.selectAll)

    def _changed(self) -> None:
        self._exact = None
        self.edited.emit()


class ChoiceField(_WheelOnlyWithFocus, QComboBox):
    edited = Signal()

    def __init__(self, setting: Field[Any]) -> None:
        super().__init__()
        for value, label in setting.metadata["choices"].items():
            self.addItem(label, value)
        if setting.metadata.get("or_file"):
            self.addItem("Model file…", None)
        self.activated.connect(self._chosen)
        self._last = str(setting.default)

    def read(self) -> str:
        return self.currentData()

    def write(self, value: str) -> None:
        if self.findData(value) < 0:
            self.insertItem(self.count() - 1, Path(value).stem, value)
        self.setCurrentIndex(self.findData(value))
        self._last = value

    def offer(self, names: Iterable[str]) -> None:
        """Add further choices, where they are not listed yet."""
        for name in names:
            if self.findData(name) < 0:
                self.insertItem(self.count() - 1, name, name)

    def _chosen(self) -> None:
        value = (
            self.currentData()
            or QFileDialog.getOpenFileName(self, "Model", filter="Models (*.safetensors)")[0]
        )
        self.write(value or self._last)
        self.edited.emit()


class Form(QObject, Generic[Kind]):
    """Adds a row to `layout` for each setting."""

    edited = Signal()

    def __init__(self, kind: type[Kind], layout: QFormLayout, *, unset: str = "Automatic") -> None:
        super().__init__(layout)
        self.fields: dict[str, Any] = {}
        for setting in fields(kind):
            if setting.metadata.get("hidden"):
                continue
            field = (
                ChoiceField(setting)
                if "choices" in setting.metadata
                else NumberField(setting, unset)
            )
            field.setToolTip(setting.metadata["help"])
            field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            field.edited.connect(self.edited)
            layout.addRow(setting.metadata["label"], field)
            self.fields[setting.name] = field
        self.write(kind())

    def read(self) -> Kind:
        return replace(self._written, **{name: field.read() for name, field in self.fields.items()})

    def write(self, settings: Kind) -> None:
        self._written = settings
        for name, field in self.fields.items():
            field.write(getattr(settings, name))


class RatioSlider(QSlider):
    """Each step changes the value by the same share."""

    slid = Signal(float)

    def __init__(self, lowest: float, highest: float) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._values = np.geomspace(lowest, highest, 1000)
        self.setRange(0, len(self._values) - 1)
        self.valueChanged.connect(self._moved)

    def write(self, value: float) -> None:
        self.blockSignals(True)
        self.setValue(int(np.searchsorted(self._values, value)))
        self.blockSignals(False)

    def _moved(self, position: int) -> None:
        self.slid.emit(round(float(self._values[position]), 1))
