"""Writing CSV in which users' text stays text."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from napari_lineage.files import replacing
from napari_lineage.formats.lines import LINES_AT_ONCE, lines, numbers, texts
from napari_lineage.monitor import Monitor

# A spreadsheet may start a cell after any of these, whichever separator we chose.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"(?=['\"\s]*[=+\-@])"
_UNGUARDED = re.compile(_CELL_START + _FORMULA)
_GUARDED = re.compile(_CELL_START + "'" + _FORMULA)
_NEEDS_QUOTES = re.compile(r'^\s|\s$|[,;|"\t\r\n]')


def write_table(
    columns: Mapping[str, ArrayLike],
    path: Path,
    *,
    decimals: int = 4,
    monitor: Monitor | None = None,
) -> None:
    """NaN is left empty. Text that a spreadsheet would run as a formula gets an apostrophe."""
    arrays = [np.asarray(values) for values in columns.values()]
    length, monitor = max(map(len, arrays), default=0), monitor or Monitor()
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(f"{','.join(map(_guarded, columns))}\n".encode())
        for start in range(0, length, LINES_AT_ONCE):
            monitor.step(f"Writing {path.name}", start, length)
            cells = [_cells(values[start : start + LINES_AT_ONCE], decimals) for values in arrays]
            separated = [part for column in cells for part in (",", column)]
            file.write(lines([*separated[1:], "\n"]))


def unguarded(text: str) -> str:
    """What the user typed, from what `write_table` wrote."""
    return _GUARDED.sub(r"\1", text)


def _guarded(value: object) -> str:
    text = "" if value is None or value != value else _UNGUARDED.sub(r"\1'", str(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _cells(values: np.ndarray, decimals: int) -> np.ndarray:
    return numbers(values, decimals) if values.dtype.kind in "biuf" else texts(values, _guarded)
