"""GEFF, the graph exchange file format: a Zarr folder of nodes and edges."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from geff import GeffMetadata, GeffReader
from geff.core_io import write_arrays
from geff_spec import Axis, DisplayHint
from zarr.storage import MemoryStore

from napari_lineage.errors import LineageError
from napari_lineage.files import replacing
from napari_lineage.formats.columns import Columns
from napari_lineage.formats.contents import Contents, check_count, preferring
from napari_lineage.formats.headings import ColumnMap, Heading, assign_roles, basic_role, heading
from napari_lineage.formats.kinds import geff_in
from napari_lineage.formats.links import links_by_edges, unique_ids
from napari_lineage.formats.marks import MARKS, written_columns
from napari_lineage.formats.places import places_in
from napari_lineage.formats.resolution import linked
from napari_lineage.formats.trackmate.graph import EDGE_ROLES
from napari_lineage.monitor import Monitor
from napari_lineage.movie.frames import damaged
from napari_lineage.movie.units import is_count, micrometres, minutes, plausible
from napari_lineage.settings import Calibration

_OURS = "napari-lineage"
_WANTED = ("t", "y", "x", "z", "area", *MARKS)
_POSITIONS = ("pos", "position", "centroid")  # both coordinates in one property


def read(path: Path, known: Calibration, monitor: Monitor) -> Contents:
    monitor.step(f"Reading {path.name}", 0, 1)
    try:
        reader = GeffReader((geff_in(path) or path).absolute())
        check_count(path.name, max(reader.nodes.shape[0], reader.edges.shape[0]))
        axes = _axes(reader.metadata.axes or [])
        headings = _headings(path.name, reader, axes)
        together = [name for name in _POSITIONS if name in reader.node_prop_names][:1]
        reader.read_node_props([*headings, *together])
        graph = reader.build()
        nodes = _nodes(path.name, graph, headings, together)
        ends = pd.DataFrame(graph["edge_ids"].reshape(-1, 2), columns=list(EDGE_ROLES))
        ours = reader.metadata.extra.get(_OURS, {})
        frames, height, width = map(int, ours.get("shape", (0, 0, 0)))
    except LineageError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError) as error:
        raise damaged(path, "a GEFF folder") from error
    stated = plausible(_scale(axes.get("x"), micrometres), _scale(axes.get("t"), minutes))
    cells = places_in(nodes, preferring(known, stated))
    edges = Columns(path.name, ends, row_word="Edge")
    links = links_by_edges(edges, unique_ids(nodes), cells.lineage.t)
    shape = (frames, height, width) if frames else None
    return linked(replace(cells, shape=shape, movie_name=str(ours.get("movie", ""))), links, nodes)


def _axes(axes: list[Axis]) -> dict[str, Axis]:
    """By their roles. Where the names do not tell, the last two in space are y and x."""
    roles = {heading(axis.name).role: axis for axis in axes}
    space = [axis for axis in axes if axis.type == "space"]
    found: dict[str, Axis] = {role: roles[role] for role in ("t", "z", "y", "x") if role in roles}
    if not {"y", "x"} <= found.keys():
        found |= dict(zip("xyz", reversed(space), strict=False))
    return found | dict(zip("t", (axis for axis in axes if axis.type == "time"), strict=False))


def _headings(name: str, reader: GeffReader, axes: dict[str, Axis]) -> dict[str, Heading]:
    """The node properties that are wanted. Those that the axes name come first."""
    described = reader.metadata.node_props_metadata
    names = [name for name in sorted(reader.node_prop_names) if not described[name].varlength]
    units = [described[name].unit or "" for name in names]
    claims = assign_roles(name, names, units, ColumnMap())
    wanted = {
        role: (names[rivals[0][0]], rivals[0][1])
        for role, rivals in claims.items()
        if basic_role(role) in _WANTED and not (basic_role(role) in "yx" and role[0] in axes)
    }
    for role, axis in axes.items():
        found = heading(role, axis.unit or described[axis.name].unit or "")
        if not (role == found.role == "t" and not axis.unit and "t" in wanted):
            wanted[found.role] = axis.name, found
    if "t" not in wanted and "time" in wanted and not wanted["time"][1].unit:
        wanted["t"] = wanted.pop("time")[0], heading("t")
    return dict(wanted.values())


def _nodes(name: str, graph: Any, headings: dict[str, Heading], together: list[str]) -> Columns:
    columns, roles = {"id": graph["node_ids"]}, {found.role: found for found in headings.values()}
    for key, found in headings.items():
        values, missing = (graph["node_props"][key][part] for part in ("values", "missing"))
        if values.ndim == 1:
            columns[found.role] = values if missing is None else pd.Series(values).mask(missing)
    if together and "x" not in map(basic_role, columns):
        columns["y"], columns["x"] = graph["node_props"][together[0]]["values"][:, -2:].T
        roles |= {axis: heading(axis) for axis in "yx"}
    if not {"t", "y", "x"} <= set(map(basic_role, columns)):
        raise LineageError(
            f"{name} does not say which properties are the time and the position. Save it with "
            "axes, or with the properties t, y and x."
        )
    return Columns(name, pd.DataFrame(columns).set_axis(graph["node_ids"]), roles, "Node")


def _scale(axis: Axis | None, per_unit: Any) -> float | None:
    """The size of a pixel or a frame."""
    if axis is None or not axis.scale or not is_count(axis.unit):
        return None
    return axis.scale * per_unit(axis.scaled_unit)


def write(contents: Contents, path: Path, monitor: Monitor) -> None:
    monitor.step(f"Writing {path.name}", 0, 1)
    lineage, calibration = contents.lineage, contents.calibration
    y, x = lineage.yx.T.astype(float)
    columns = {"t": lineage.t, "y": y, "x": x, "track_id": lineage.track}
    columns |= {"lineage_id": lineage.tree, **written_columns(lineage)}
    children = np.flatnonzero(lineage.parent >= 0)
    metadata = GeffMetadata(
        directed=True,
        axes=[
            _axis("t", "time", "frame", calibration.interval, "minute"),
            *(_axis(n, "space", "pixel", calibration.pixel_size, "micrometer") for n in "yx"),
        ],
        node_props_metadata={},
        edge_props_metadata={},
        track_node_props={"tracklet": "track_id", "lineage": "lineage_id"},
        display_hints=DisplayHint(display_horizontal="x", display_vertical="y", display_time="t"),
        extra={_OURS: _about_movie(contents)},
    )
    # In memory first: after a fault, zarr's threads go on writing into a folder that was removed.
    files: dict[str, Any] = {}
    write_arrays(
        MemoryStore(files),
        np.arange(len(lineage), dtype=np.uint64),
        {name: _property(values) for name, values in columns.items()},
        np.column_stack([lineage.parent[children], children]).astype(np.uint64),
        {},
        metadata,
    )
    with replacing(path) as scratch:
        for done, (name, data) in enumerate(files.items()):
            monitor.step(f"Writing {path.name}", done, len(files))
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(data.to_bytes())


def _about_movie(contents: Contents) -> dict[str, Any]:
    about: dict[str, Any] = {"movie": contents.movie_name} if contents.movie_name else {}
    if contents.shape and not contents.shape_is_guess:
        about["shape"] = list(map(int, contents.shape))
    return about


def _axis(name: str, kind: Any, unit: str, scale: float | None, scaled_unit: str) -> Axis:
    return Axis(
        name=name, type=kind, unit=unit, scale=scale, scaled_unit=scaled_unit if scale else None
    )


def _property(values: np.ndarray) -> Any:
    if values.dtype.kind == "O":
        return {"values": values.astype(str), "missing": None}
    missing = np.isnan(values) if values.dtype.kind == "f" else np.zeros(0, bool)
    return {"values": np.ascontiguousarray(values), "missing": missing if missing.any() else None}
