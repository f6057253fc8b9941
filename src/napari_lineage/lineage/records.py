"""Everything that is stored about one cell in one frame. Project files hold these records."""

import numpy as np

# Where a row came from.
DETECTED, INTERPOLATED, ADDED = range(3)

# What a person has decided about a row, as bits of `pins`.
KEPT = 1  # it is a cell, at this place
REMOVED = 2  # there is no cell at this place
PARENT = 4  # its parent is right, or its having none; that parent is then KEPT
CHILDREN = 8  # it has just these children; they then have PARENT
CONFIRMED = KEPT | PARENT

CUES = ("mitosis", "area", "mass", "elongation", "angle")
SHAPE = ("area", "elongation", "angle")  # the cues that a lineage passes on
PROBABILITIES = tuple(
    f"{event}_probability" for event in ("cell", "link", "division", "end", "runner_up")
)
ROW_COLUMNS = ("parent", "host", "runner_up_id", "not_parent")  # these hold rows, or -1
DECISIONS = ("pins", "not_parent", "fate", "name", "tags")

_COLUMNS = {
    "t": ("<i4", -1),
    "y": ("<f8", 0),
    "x": ("<f8", 0),
    "alive": ("?", False),  # otherwise a rejected detection, or a deleted cell
    "origin": ("u1", DETECTED),
    **dict.fromkeys(ROW_COLUMNS, ("<i4", -1)),
    **dict.fromkeys(("score", *CUES, *PROBABILITIES), ("<f4", np.nan)),
    "pins": ("u1", 0),
    "fate": ("u1", 0),
    "name": ("<i4", 0),  # this and the next index the forest's texts
    "tags": ("<i4", 0),
}
RECORD = np.dtype([(name, kind) for name, (kind, _) in _COLUMNS.items()])
_BLANK = np.array(tuple(value for _, value in _COLUMNS.values()), RECORD)
# On structured arrays NumPy is slow and holds the GIL, which freezes the window; not so on bytes.
_RAW = np.dtype((np.void, RECORD.itemsize))


def blank_records(count: int, **values: object) -> np.ndarray:
    records = np.full(count, _BLANK.view(_RAW)).view(RECORD)
    for name, value in values.items():
        records[name] = value
    return records


def places(records: np.ndarray) -> np.ndarray:
    return np.column_stack([records["y"], records["x"]])


def joined(*parts: np.ndarray) -> np.ndarray:
    return np.concatenate([part.view(_RAW) for part in parts]).view(RECORD)


def taken(records: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return records.view(_RAW)[rows].view(RECORD)


def picked(records: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """These records, in this order, referring to each other by their new rows."""
    new_row = np.full(len(records) + 1, -1)
    new_row[rows] = np.arange(len(rows))
    records = taken(records, rows)
    for name in ROW_COLUMNS:
        records[name] = new_row[records[name]]
    return records
