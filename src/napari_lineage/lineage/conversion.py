"""Between the forest that is edited and the finished `Lineage`."""

import numpy as np

from napari_lineage.lineage.forest import Basis, Forest
from napari_lineage.lineage.lineage import Lineage
from napari_lineage.lineage.marks import SEPARATORS, texts_by_tree
from napari_lineage.lineage.records import (
    ADDED,
    CHILDREN,
    CONFIRMED,
    CUES,
    DETECTED,
    INTERPOLATED,
    KEPT,
    PARENT,
    PROBABILITIES,
    SHAPE,
    blank_records,
)


def probabilities(forest: Forest, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The tracer's, and certainty where a person has decided. NaN where neither has spoken."""
    pins, children = forest.pins[rows], forest.children[rows]
    decided = {
        "cell": (KEPT, 1),
        "link": (PARENT, 1),
        "division": (CHILDREN, children[:, 1] >= 0),
        "end": (CHILDREN, children[:, 0] < 0),
        "runner_up": (PARENT, 0),
    }
    columns = {
        name: np.where(pins & bit, np.float32(1) * value, getattr(forest, name)[rows])
        for name, (bit, value) in zip(PROBABILITIES, decided.values(), strict=True)
    }
    confidence = np.minimum(columns["cell_probability"], columns["link_probability"])
    unknown = np.isnan(columns["cell_probability"])
    return {"confidence": np.where(unknown, columns["link_probability"], confidence), **columns}


def lineage_of(forest: Forest) -> Lineage:
    """Its rows are the forest's living rows, in their order. Empty columns are left out."""
    rows = np.flatnonzero(forest.alive)
    new_row = np.where(forest.alive, np.cumsum(forest.alive) - 1, -1)
    placed = forest.origin[rows] == ADDED  # what was measured elsewhere does not hold there
    shape = {name: np.where(placed, np.nan, getattr(forest, name)[rows]) for name in SHAPE}
    numbers = probabilities(forest, rows) | shape
    columns = {name: values for name, values in numbers.items() if not np.isnan(values).all()}
    if "runner_up_probability" in columns:
        columns["runner_up_id"] = new_row[forest.runner_up_id[rows]]
    columns["detected"] = forest.origin[rows] != INTERPOLATED
    marks = {"confirmed": forest.pins[rows] & CONFIRMED == CONFIRMED, "fate": forest.fate[rows]}
    columns |= {name: values for name, values in marks.items() if values.any()}
    for column in SEPARATORS:
        if texts := texts_by_tree(forest, column):
            number = np.zeros(len(forest.t), int)
            number[list(texts)] = 1 + np.arange(len(texts))
            columns[column] = np.array(["", *texts.values()], object)[number[forest.tree(rows)]]
    return Lineage(
        forest.t[rows].astype(int), forest.yx(rows), new_row[forest.parent[rows]], columns
    )


def records_of(lineage: Lineage) -> np.ndarray:
    """The cells and the tracer's opinions of them."""
    y, x = lineage.yx.T
    known = lineage.columns.keys() & {*CUES, *PROBABILITIES, "runner_up_id"}
    columns = {name: lineage.columns[name] for name in known}
    if "confidence" in lineage.columns:
        columns.setdefault("link_probability", lineage.columns["confidence"])
    carries_a_link = ~lineage.columns.get("detected", np.ones(len(y))).astype(bool)
    origin = np.where(carries_a_link & (lineage.child_count < 2), INTERPOLATED, DETECTED)
    return blank_records(
        len(y), t=lineage.t, y=y, x=x, parent=lineage.parent, alive=True, origin=origin, **columns
    )


def forest_of(lineage: Lineage, basis: Basis) -> Forest:
    """Confirmations, fates, names and tags become pins, as if they had been made here."""
    records, columns, texts = records_of(lineage), lineage.columns, {"": 0}
    pins, parent = records["pins"], lineage.parent
    if "confirmed" in columns:
        confirmed = columns["confirmed"].astype(bool)
        pins[confirmed] = CONFIRMED
        pins[parent[confirmed & (parent >= 0)]] |= KEPT
    if "fate" in columns:
        records["fate"] = columns["fate"] * (lineage.child_count == 0)
        pins[records["fate"] > 0] |= KEPT | CHILDREN
    roots = np.flatnonzero(parent < 0)
    for column in columns.keys() & SEPARATORS:
        records[column][roots] = [texts.setdefault(s, len(texts)) for s in columns[column][roots]]
        pins[records[column] > 0] |= KEPT
    return Forest.sorted(records, basis, list(texts))
