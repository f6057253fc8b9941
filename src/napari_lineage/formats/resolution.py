"""From any graph to a lineage, in which a cell has one parent and at most two daughters."""

from dataclasses import replace

import numpy as np

from napari_lineage.formats.columns import Columns
from napari_lineage.formats.contents import Contents, counted
from napari_lineage.formats.marks import with_marks
from napari_lineage.lineage import Lineage

_TOSS_UP = 0.5


def linked(cells: Contents, links: np.ndarray, table: Columns | None = None) -> Contents:
    """`links` are (earlier row, later row), and `table` has the cells' further columns.

    Links that compete are taken shortest first: fewest frames, then least distance. Each cell
    that had such a link is marked as doubtful, which brings it up for review.
    """
    lineage, size = cells.lineage, len(cells.lineage)
    pairs = np.sort(links[:, 0] * size + links[:, 1])  # np.unique takes ten times as long
    links = np.column_stack(np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], max(size, 1)))
    merges = np.bincount(links[:, 1], minlength=size) > 1
    crowds = np.bincount(links[:, 0], minlength=size) > 2
    competes = crowds[links[:, 0]] | merges[links[:, 1]]
    parent = np.full(size, -1)
    parent[links[~competes, 1]] = links[~competes, 0]
    rivals = _shortest_first(lineage, links[competes])
    dropped = _take_in_turn(rivals, parent)
    lineage = replace(lineage, parent=parent)
    if table is not None:
        lineage = with_marks(lineage, table)
    if not len(rivals):
        return replace(cells, lineage=lineage)
    kinds = (merges.sum(), "merge"), (crowds.sum(), "threefold division")
    return replace(cells, lineage=_doubting(lineage, rivals[:, 1], dropped)).remarking(
        f"Resolved {' and '.join(counted(*kind) for kind in kinds if kind[0])} by keeping the "
        f"shortest links and dropping {len(dropped):,}. These cells are marked for review."
    )


def _shortest_first(lineage: Lineage, links: np.ndarray) -> np.ndarray:
    earlier, later = links.T
    distance = np.linalg.norm(lineage.yx[later] - lineage.yx[earlier], axis=1)
    # The positions break ties, so that the order of the rows does not.
    ties = *lineage.yx[later].T, *lineage.yx[earlier].T
    return links[np.lexsort((*ties, distance, lineage.t[later] - lineage.t[earlier]))]


def _take_in_turn(links: np.ndarray, parent: np.ndarray) -> np.ndarray:
    """Adds to `parent` each link for which there is room, and returns the others."""
    daughters, dropped = np.bincount(parent[parent >= 0], minlength=len(parent)), []
    for earlier, later in links.tolist():
        if parent[later] < 0 and daughters[earlier] < 2:
            parent[later] = earlier
            daughters[earlier] += 1
        else:
            dropped.append((earlier, later))
    return np.reshape(dropped, (-1, 2)).astype(int)


def _doubting(lineage: Lineage, rows: np.ndarray, dropped: np.ndarray) -> Lineage:
    columns = dict(lineage.columns)
    if "confidence" in columns:
        columns.setdefault("link_probability", columns["confidence"])
    best_parent, child = dropped[::-1].T  # the shortest is written last
    for name, blank, where, value in (
        ("confidence", np.nan, rows, _TOSS_UP),
        ("link_probability", np.nan, rows, _TOSS_UP),
        ("runner_up_id", -1, child, best_parent),
        ("runner_up_probability", np.nan, child, _TOSS_UP),
    ):
        columns[name] = np.array(columns.get(name, np.full(len(lineage), blank)))
        columns[name][where] = value
    if "confirmed" in columns:
        columns["confirmed"] = columns["confirmed"] & ~np.isin(np.arange(len(lineage)), rows)
    return replace(lineage, columns=columns)
