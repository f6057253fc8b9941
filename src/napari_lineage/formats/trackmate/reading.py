"""Reading TrackMate's full XML, and that of its "Export tracks to XML"."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from napari_lineage.errors import LineageError
from napari_lineage.formats.columns import Columns
from napari_lineage.formats.contents import Contents, preferring
from napari_lineage.formats.headings import heading
from napari_lineage.formats.links import links_by_track
from napari_lineage.formats.marks import TEXTS
from napari_lineage.formats.places import interval_of, places_in
from napari_lineage.formats.resolution import linked
from napari_lineage.formats.trackmate.graph import EDGE_ROLES, linked_spots
from napari_lineage.formats.trackmate.parsing import TEXT_ELEMENT, Document
from napari_lineage.lineage.lineage import FATES
from napari_lineage.monitor import Monitor
from napari_lineage.movie.units import is_count, micrometres, plausible
from napari_lineage.settings import Calibration

_UNNAMED = re.compile(r"Track_\d+")


def read(path: Path, known: Calibration, monitor: Monitor) -> Contents:
    document = Document(path, monitor)
    if document.elements["Model"]:
        return _model(document, known)
    if document.elements["Tracks"] or document.elements["particle"]:
        return _particles(document, known)
    raise LineageError(
        f"{path.name} holds no TrackMate tracks. Choose a file that TrackMate saved."
    )


def _model(document: Document, known: Calibration) -> Contents:
    model, image = document.first("Model"), document.first("ImageData")
    spots, edges = document.take_table("Spot"), document.take_table("Edge")
    unit = model.get("spatialunits", "")
    width, height = (_number(image, name) for name in ("pixelwidth", "pixelheight"))
    stated = plausible(
        width * micrometres(unit),
        interval_of(_number(image, "timeinterval"), model.get("timeunits", "")),
    )
    if width > 0 and height > 0:
        spots[["x", "y", "area"]] /= [width, height, width * height]
        unit = "pixel"
    _add_marks(document, spots, edges)
    contents = linked_spots(
        _columns(document, spots, unit), Columns(document.name, edges), preferring(known, stated)
    )
    frames, rows, columns = (int(_number(image, name)) for name in ("nframes", "height", "width"))
    shape, movie = (
        (frames, rows, columns) if min(rows, columns) > 0 else None,
        image.get("filename"),
    )
    return replace(contents, shape=shape, shape_is_guess=not movie, movie_name=movie or "")


def _add_marks(document: Document, spots: pd.DataFrame, edges: pd.DataFrame) -> None:
    """A track's name, and its being hidden, pass to its spots."""
    tracks = document.elements["Track"]
    shown = {each.get("TRACK_ID") for each in document.elements["TrackID"]}
    filtered = bool(document.elements["FilteredTracks"])
    hidden = np.array([*(filtered and each.get("TRACK_ID") not in shown for each in tracks), False])
    given = [each.get("name", "") for each in tracks]
    names = np.array([*("" if _UNNAMED.fullmatch(name) else name for name in given), ""], object)
    fate = spots["fate"].to_numpy()
    spots["fate"] = pd.Categorical.from_codes(
        np.where(np.isin(fate, range(len(FATES))), fate, -1).astype(np.int8), FATES
    )
    if ours := document.elements[TEXT_ELEMENT]:
        for role in TEXTS:
            spots[role] = spots["id"].map({_number(t, "SPOT_ID"): t.get(role) for t in ours})
    if not hidden.any() and not any(names):
        return
    members = np.concatenate([edges[role] for role in EDGE_ROLES])
    track_of = pd.Series(np.tile(edges["track"].astype(int), 2), members)
    track = spots["id"].map(track_of[~track_of.index.duplicated()]).fillna(-1).to_numpy(int)
    spots["visibility"] = np.where(hidden[track], 0, spots["visibility"])
    if any(names):
        spots["name"] = np.where((names != "")[track], names[track], spots.get("name", ""))


def _particles(document: Document, known: Calibration) -> Contents:
    top = document.first("Tracks")
    interval = interval_of(_number(top, "frameInterval"), top.get("timeUnits", ""))
    table = _columns(document, document.take_table("detection"), top.get("spaceUnits", ""))
    cells = places_in(table, preferring(known, plausible(None, interval)))
    remedy = "This kind of file cannot hold divisions, so use the one from TrackMate's Save button."
    return linked(cells, links_by_track(table, cells.lineage.t, "track", remedy=remedy))


def _columns(document: Document, table: pd.DataFrame, unit: str) -> Columns:
    if not (is_count(unit) or micrometres(unit)):
        raise LineageError(
            f"{document.name} has its positions in '{unit}', and no pixel size. Save it again from "
            "TrackMate with the movie open."
        )
    headings = {"t": heading("t"), "y": heading("y", unit), "x": heading("x", unit)}
    table = table.rename(columns={name: found.role for name, found in headings.items()})
    return Columns(document.name, table, {found.role: found for found in headings.values()})


def _number(attributes: dict[str, str], name: str) -> float:
    """0 if there is none."""
    value = float(pd.to_numeric(attributes.get(name, ""), errors="coerce"))
    return value if np.isfinite(value) else 0
