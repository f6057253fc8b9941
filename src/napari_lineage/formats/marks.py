"""What people and tracers have said about cells, to and from a file's columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from napari_lineage.formats.columns import Columns
from napari_lineage.lineage import Lineage
from napari_lineage.lineage.lineage import FATES
from napari_lineage.lineage.records import PROBABILITIES

SHARES = ("confidence", *PROBABILITIES)
FLAGS = ("detected", "confirmed")
TEXTS = ("name", "tags")
_SHAPE = ("elongation", "angle")
MARKS = (*SHARES, *_SHAPE, "runner_up_id", *FLAGS, "fate", *TEXTS)

_YES = ("1", "1.0", "true", "yes", "y", "x")
_NO = ("0", "0.0", "false", "no", "n")


def with_marks(lineage: Lineage, table: Columns) -> Lineage:
    """Other programs use some of these headings for other things, which are left out."""
    columns = dict(lineage.columns)
    for role in filter(table.__contains__, SHARES):
        values = table.numbers_or_nan(role)
        if not np.any((values < 0) | (values > 1)):
            columns[role] = values
    if all(role in table for role in _SHAPE):
        columns |= {role: table.numbers_or_nan(role) for role in _SHAPE}
    if "runner_up_id" in table and "id" in table and table.keys("id").is_unique:
        columns["runner_up_id"] = table.keys("id").get_indexer(table.keys("runner_up_id"))
    if "detected" in table:
        columns["detected"] = _numbered(table, "detected", _NO) < 0
    if "confirmed" in table:
        columns["confirmed"] = _numbered(table, "confirmed", _YES) >= 0
    if "fate" in table:
        columns["fate"] = np.maximum(_numbered(table, "fate", FATES), 0).astype(np.uint8)
    for role in filter(table.__contains__, TEXTS):
        if (texts := _by_tree(lineage, *table.coded_texts(role))) is not None:
            columns[role] = texts
    return replace(lineage, columns=columns)


def written_columns(lineage: Lineage) -> dict[str, np.ndarray]:
    """The lineage's further columns, with its fates in words."""
    if "fate" not in lineage.columns:
        return lineage.columns
    return lineage.columns | {"fate": np.array(FATES, object)[lineage.columns["fate"]]}


def _numbered(table: Columns, role: str, words: tuple[str, ...]) -> np.ndarray:
    distinct, codes = table.coded_texts(role)
    return pd.Index(words).get_indexer([text.lower() for text in distinct])[codes]


def _by_tree(lineage: Lineage, distinct: np.ndarray, codes: np.ndarray) -> np.ndarray | None:
    """Each tree's earliest text. None if the texts change from row to row, as spots' labels do."""
    given = (distinct != "")[codes]
    pairs = np.flatnonzero(given & given[lineage.parent] & (lineage.parent >= 0))
    if not given.any() or np.sum(codes[pairs] != codes[lineage.parent[pairs]]) > len(pairs) / 2:
        return None
    rows = np.flatnonzero(given)
    rows = rows[np.argsort(-lineage.t[rows], kind="stable")]
    of_tree = np.full(lineage.tree.max() + 1, -1)
    of_tree[lineage.tree[rows]] = codes[rows]
    return np.append(distinct, "")[of_tree][lineage.tree]
