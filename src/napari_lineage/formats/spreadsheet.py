"""Writing CSV in which users' text stays text."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from napari_lineage.files import replacing
from napari_lineage.monitor import Monitor

# A spreadsheet may start a cell after any of these, whichever separator we chose.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"(?=['\"\s]*[=+\-@])"
_UNGUARDED = re.compile(_CELL_START + _FORMULA)
_GUARDED = re.compile(_CELL_START + "'" + _FORMULA)
_NEEDS_QUOTES = re.compile(r'^\s|\s$|[,;|"\t\r\n]')
_ROWS_AT_ONCE = 20_000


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
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(_guarded, columns)) + "\n")
        for start in range(0, length, _ROWS_AT_ONCE):
            monitor.step(f"Writing {path.name}", start, length)
            cells = [_cells(values[start : start + _ROWS_AT_ONCE], decimals) for values in arrays]
            lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
            file.write("\n".join([*lines.to_pylist(), ""]))


def unguarded(text: str) -> str:
    """What the user typed, from what `write_table` wrote."""
    return _GUARDED.sub(r"\1", text)


def _guarded(value: object) -> str:
    text = "" if value is None or value != value else _UNGUARDED.sub(r"\1'", str(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _cells(values: np.ndarray, decimals: int) -> pa.Array:
    """As text, since Arrow's own CSV writer quotes every name and writes 2.0 as 2."""
    if values.dtype.kind in "biu":
        return pa.array(values.astype(int)).cast(pa.string())
    if values.dtype.kind == "f":
        text = pa.array(values.astype(float).round(decimals), from_pandas=True).cast(pa.string())
        is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
        return pc.binary_join_element_wise(text, pc.if_else(is_whole, ".0", ""), "")
    texts = values.tolist()
    guarded = {text: _guarded(text) for text in set(texts)}  # names repeat all through a tree
    return pa.array([guarded[text] for text in texts], pa.string())
