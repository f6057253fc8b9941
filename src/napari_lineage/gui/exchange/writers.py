"""napari's writers. Our own layers hold a few frames, but what is saved is the whole movie."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Layer, Points

from napari_lineage import exchange
from napari_lineage.errors import LineageError
from napari_lineage.files import check_not_input
from napari_lineage.formats import kinds
from napari_lineage.gui.exchange.waiting import waited_for
from napari_lineage.lineage import Detections, Lineage
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.monitor import Monitor

LayerData = tuple[Any, dict[str, Any], str]


def _write(kind: kinds.Kind, name: str, layers: list[LayerData]) -> list[str]:
    from napari_lineage.gui.exchange.exporting import IMPORTED, exporter

    path = kinds.named_for(Path(name), kind)
    if path != Path(name) and path.exists():  # napari has asked only about the name as typed
        raise LineageError(f"{path} exists already. To replace it, give that whole name.")
    references = [state.get("metadata", {}).get("study_view") for _, state, _ in layers]
    views = {reference() for reference in references if reference} - {None}
    others = [layer for layer in layers if layer[2] == "tracks"] or layers
    if len(views or others) > 1:
        raise LineageError("These layers hold several lineages. Select one, and save that.")
    if views:
        write = exporter(views.pop(), path)
    else:
        check_not_input(path, *IMPORTED)
        write = partial(_write_other, others[0], path)
    waited_for(f"Saving {path.name}", write)
    return [str(path)]


write_table, write_geff, write_ctc, write_trackmate, write_project = (
    partial(_write, kind) for kind in kinds.KINDS
)


def _write_other(layer: LayerData, path: Path, monitor: Monitor) -> None:
    """A layer that someone else made."""
    from napari_lineage.formats.napari_tracks import from_tracks
    from napari_lineage.gui.sources import OURS, calibration_from, detections_of

    data, state, kind = layer
    metadata = state.get("metadata", {})
    if kind == "points" and (OURS in metadata or "study_view" in metadata):
        raise LineageError(f"{state['name']} holds only this frame. Save the Cells layer.")
    calibration = calibration_from(state.get("scale", ()), state.get("units", ()))
    cells: Lineage | Detections
    if kind == "points":
        cells = detections_of(Points(data, features=state.get("features")))
    else:
        tracks = from_tracks(state["name"], data, state.get("graph") or {}, state.get("features"))
        cells = exchange.noted(tracks, monitor).lineage
    exchange.save(cells, path, **vars(calibration), monitor=monitor)


def offer_whole_lineage(layer: Layer) -> None:
    """Make the Cells layer give all frames to any writer, and to Duplicate Layer.

    napari's own writer of points is listed before ours, and knows nothing of studies.
    """
    layer.as_layer_data_tuple = partial(_whole_cells, layer)


def _whole_cells(layer: Layer) -> LayerData:
    shown, state, kind = Layer.as_layer_data_tuple(layer)
    reference = layer.metadata.get("study_view")
    view = reference and reference()
    if not (view and (forest := view.study.forest)):
        return shown, state, kind
    origin = view.movie.origin if view.has_movie else 0

    def gather(_: Monitor) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        cells = lineage_of(forest.copy())
        features = {"id": np.arange(len(cells)), "parent_id": cells.parent, "track_id": cells.track}
        return np.column_stack([cells.t, cells.yx]) + origin, features

    places, features = waited_for("Gathering the cells of all frames", gather)
    whole = {name: state[name] for name in ("name", "metadata", "scale", "units", "affine")}
    whole |= {"translate": layer.translate - layer.scale * origin, "properties": features}
    return places, whole, kind
