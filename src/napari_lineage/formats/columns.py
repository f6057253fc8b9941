"""Columns from any file, whose values are checked as they are taken."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from napari_lineage.errors import LineageError
from napari_lineage.formats.headings import Heading

_GROUPED = {
    ".": r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?",
    ",": r"-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?",
}


class Columns:
    """Named by their roles. A fault is reported as being in, say, "Line 7 of a.csv".

    Parameters
    ----------
    cells : its index holds what the file calls each row, and `row_word` what it calls rows.
    decimal_comma : whether 1,234 is a little more than 1.
    """

    def __init__(
        self,
        name: str,
        cells: pd.DataFrame,
        headings: Mapping[str, Heading] | None = None,
        row_word: str = "Line",
        decimal_comma: bool = False,
    ) -> None:
        self.name, self.headings = name, dict(headings or {})
        self._cells, self._row_word, self._decimal_comma = cells, row_word, decimal_comma
        self._keys: dict[str, pd.Index] = {}

    def __len__(self) -> int:
        return len(self._cells)

    def __contains__(self, role: str) -> bool:
        """An empty column counts as none, unless there are no rows at all."""
        return role in self._cells and (not len(self) or bool(self._cells[role].notna().any()))

    def unit(self, role: str) -> str:
        return self.headings[role].unit if role in self.headings else ""

    def keep(self, rows: np.ndarray) -> None:
        self._cells, self._keys = self._cells[rows], {}

    def numbers(self, role: str, *, blank: float | None = None) -> np.ndarray:
        """`blank` stands for an empty cell; without it, one is a fault."""
        values = self.numbers_or_nan(role)
        faulty = ~np.isfinite(values)
        if blank is not None:
            empty = self._cells[role].isna().to_numpy()
            values[empty], faulty = blank, faulty & ~empty
        self.refuse(faulty, f"has no number for {role.removesuffix('_length')}")
        return values

    def numbers_or_nan(self, role: str) -> np.ndarray:
        column = self._cells[role]
        if not pd.api.types.is_numeric_dtype(column):
            column = pd.to_numeric(self._plain_numbers(role), errors="coerce")
        return column.to_numpy(float, copy=True, na_value=np.nan)

    def _plain_numbers(self, role: str) -> pd.Series:
        text = self._cells[role].astype("string").fillna("").str.replace("−", "-")
        text = text.str.strip().str.replace(r"(?<=\d)[\s'’](?=\d{3})", "", regex=True)
        commas, points = (text.str.contains(mark, regex=False).to_numpy(bool) for mark in ",.")
        role = role.removesuffix("_length")
        if not commas.any():
            return text
        for decimal, grouping in (".,", ",."):
            grouped = commas if grouping == "," else points
            if (commas & points).any() and text[grouped].str.fullmatch(_GROUPED[decimal]).all():
                return text.str.replace(grouping, "").str.replace(decimal, ".")
        may_be_thousands = (
            not self._decimal_comma and text[commas].str.fullmatch(_GROUPED["."]).all()
        )
        if points.any() or may_be_thousands:
            self.refuse(commas, f"has a comma in {role} that may mark decimals or thousands")
        return text.str.replace(",", ".")

    def whole_numbers(self, role: str, *, blank: float | None = None) -> np.ndarray:
        values = self.numbers(role, blank=blank)
        self.refuse(
            (values != np.rint(values)) | (np.abs(values) >= 2**53),
            f"needs a whole number for {role}",
        )
        return values.astype(int)

    def texts(self, role: str) -> np.ndarray:
        """`str` objects; "" for an empty cell."""
        distinct, codes = self.coded_texts(role)
        return distinct[codes]

    def coded_texts(self, role: str) -> tuple[np.ndarray, np.ndarray]:
        """The distinct texts, and which of them each row has."""
        codes, values = pd.factorize(self._cells[role])
        texts = np.array([*(self._as_typed(str(value).strip()) for value in values), ""], object)
        merged, distinct = pd.factorize(texts)
        return distinct, merged[codes]

    def _as_typed(self, text: str) -> str:
        return text

    def keys(self, role: str) -> pd.Index:
        """Ids, which may be numbers or names. 7, 07 and 7.0 are one id, and NaN is none."""
        if role not in self._keys:  # an index keeps the hash table that it has built
            self._keys[role] = self._read_keys(role)
        return self._keys[role]

    def _read_keys(self, role: str) -> pd.Index:
        column = self._cells[role]
        if pd.api.types.is_numeric_dtype(column):
            return pd.Index(column)
        numbers, texts = self.numbers_or_nan(role), self.texts(role)
        named = np.isnan(numbers) & (texts != "")
        return pd.Index(np.where(named, texts, numbers) if named.any() else numbers)

    def refuse(self, faulty: np.ndarray, fault: str, remedy: str = "Correct or remove it.") -> None:
        if faulty.any():
            row = self._cells.index[faulty.argmax()]
            raise LineageError(f"{self._row_word} {row} of {self.name} {fault}. {remedy}")
