"""Our lineage CSV, and the tables of tracks that other programs and people write."""

from pathlib import Path

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.formats.columns import Columns
from napari_lineage.formats.contents import Contents, counted
from napari_lineage.formats.headings import CHOICES, ColumnMap, UnclearColumns
from napari_lineage.formats.kinds import trackmate_tables
from napari_lineage.formats.links import (
    NO_LINKS,
    is_none,
    links_by_parent,
    links_by_track,
)
from napari_lineage.formats.marks import MARKS, written_columns
from napari_lineage.formats.places import places_in
from napari_lineage.formats.resolution import linked
from napari_lineage.formats.spreadsheet import write_table
from napari_lineage.formats.tables import Table, find_header
from napari_lineage.formats.trackmate.graph import EDGE_ROLES, linked_spots
from napari_lineage.monitor import Monitor
from napari_lineage.settings import Calibration

ROLES = (*CHOICES, "z", "area", "score", "visibility", *MARKS)
_DECIMALS, _PHYSICAL_DECIMALS = 4, 8  # the calibration is read back from the physical columns
_SAVE_THE_EDGES = (
    "Divisions need TrackMate's edges table too: save the two side by side, as NAME_spots.csv and "
    "NAME_edges.csv."
)


def read(
    path: Path, known: Calibration, monitor: Monitor, chosen: ColumnMap | None = None
) -> Contents:
    spots, edges = trackmate_tables(path)
    if "SPOT_SOURCE_ID" in map(str.upper, find_header(spots, EDGE_ROLES).texts):
        raise LineageError(f"{path.name} has links but no cells. {_SAVE_THE_EDGES}")
    chosen = chosen or ColumnMap()
    table = Table(spots, ("t", "y", "x"), ROLES, chosen, monitor)
    across = table.headings.get("x") or table.headings["x_length"]
    trackmate = across.plain == "position_x" and "id" in table
    if trackmate and not across.unit and known.pixel_size not in (None, 1):
        raise UnclearColumns(
            f"{table.name} does not say whether its positions are in pixels or in µm. Put the unit "
            "in the headings, as in 'POSITION_X (µm)'."
        )
    if trackmate and edges:
        return linked_spots(table, Table(edges, EDGE_ROLES, monitor=monitor), known)
    cells = places_in(table, known, chosen.first_frame)
    links, remark = _links(table, cells.lineage.t, _SAVE_THE_EDGES if trackmate else "")
    if not len(links) and "score" in table:  # detections, whose scores a tracer can use
        cells.lineage.columns["score"] = table.numbers("score", blank=1)
    frames = table.headings.get("t")
    unsaid = chosen.first_frame is None and frames and not frames.counts_from_one
    if unsaid and len(table) and cells.lineage.t.min() == 1 and "id" not in table:
        cells = cells.remarking(
            f"{table.name} begins at frame 1, which was taken for the movie's second frame."
        )
    return linked(cells.remarking(remark), links, table)


def _links(table: Columns, t: np.ndarray, remedy: str) -> tuple[np.ndarray, str]:
    """With a remark. Ids that recur from frame to frame are those of tracks."""
    ids_recur = "id" in table and table.keys("id").duplicated().sum() > max(len(t) / 2 - 1, 1)
    if "parent_id" in table and "id" in table and not ids_recur:
        return links_by_parent(table, t), ""
    track = "track" if "track" in table else "id" if ids_recur else None
    if track is None:
        if "parent_id" in table or "parent_track" in table:
            raise UnclearColumns(
                f"{table.name} names parents but has no column id or track for them. Add it."
            )
        return NO_LINKS, f"{table.name} has no tracks or parents, so its cells are not linked."
    mother = next(filter(table.__contains__, ("parent_track", "parent_id")), None)
    links, alone = links_by_track(table, t, track, mother, remedy), is_none(table.keys(track)).sum()
    remark = f"In {table.name}, {counted(alone, 'row')} without a track stayed unlinked."
    return links, remark if alone else ""


def write(contents: Contents, path: Path, monitor: Monitor) -> None:
    lineage, calibration = contents.lineage, contents.calibration
    y, x = lineage.yx.T.round(_DECIMALS)
    columns = {"id": np.arange(len(y)), "t": lineage.t, "y": y, "x": x, "parent_id": lineage.parent}
    columns |= {"track_id": lineage.track, "lineage_id": lineage.tree}
    columns["confidence"] = np.full(len(y), np.nan)
    if calibration.interval:
        columns["time_h"] = lineage.t * calibration.interval / 60
    if calibration.pixel_size:
        columns |= {"y_um": y * calibration.pixel_size, "x_um": x * calibration.pixel_size}
    for name, values in written_columns(lineage).items():
        columns[name] = (
            values.astype(float).round(_DECIMALS) if values.dtype.kind == "f" else values
        )
    write_table(columns, path, decimals=_PHYSICAL_DECIMALS, monitor=monitor)
