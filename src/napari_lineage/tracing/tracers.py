"""Run the tracer that the settings name."""

from dataclasses import replace
from typing import Any

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.lineage import Detections, Lineage
from napari_lineage.lineage.records import SHAPE
from napari_lineage.monitor import Monitor
from napari_lineage.settings import TracingSettings
from napari_lineage.tracing.annotations import pins_from
from napari_lineage.tracing.joint.tracer import JointTracer
from napari_lineage.tracing.memory import check_memory
from napari_lineage.tracing.pins import Pins
from napari_lineage.tracing.result import Tracing
from napari_lineage.tracing.timeline import Timeline


def run_tracer(
    detections: Detections,
    settings: TracingSettings,
    monitor: Monitor,
    *,
    annotations: Lineage | None = None,
    pins: Pins | None = None,
    costs: dict[str, Any] | None = None,
) -> Tracing:
    """Only the default tracer obeys `pins`."""
    if not len(detections):
        raise LineageError("There are no detections to link. Check that the input shows cells.")
    check_memory(len(detections))
    pins = pins or Pins()
    timeline, (rows, row_of) = Timeline.of(detections), _distinct(detections, pins.required_cells)
    found, pins = timeline.count_detections(detections[rows]), pins.renumbered(row_of)
    if annotations is not None:
        annotations = timeline.count_lineage(annotations)
        pins |= pins_from(annotations, found, monitor)
    if settings.tracer == "default":
        result = JointTracer(found, settings, pins=pins, costs=costs, monitor=monitor).result()
    else:
        result = _run_other(found, settings, annotations, costs, monitor)
    if not len(result.lineage):
        raise LineageError(
            "No detection fits into a track. Check that they are in pixels and frames, and that "
            "the longest step is not too short."
        )
    return Tracing(
        timeline.restore(_with_shapes(result)),
        detections,
        result.cell[row_of],
        result.costs,
        None if result.overlooked is None else result.overlooked[row_of],
        result.fit and result.fit | {"timeline": list(timeline)},
    )


def _distinct(detections: Detections, required: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The required rows and the best at each other place, and where each row is among those."""
    is_required = np.zeros(len(detections), bool)
    is_required[required] = True
    order = np.lexsort((-detections.score, ~is_required, *detections.yx.T, detections.t))
    moved = np.diff(detections.yx[order], axis=0).any(1) | (np.diff(detections.t[order]) != 0)
    is_first, place = np.append(True, moved) | is_required[order], np.empty(len(order), int)
    place[order] = np.cumsum(is_first) - 1
    return order[is_first], place


def _with_shapes(result: Tracing) -> Lineage:
    """Each cell gets the area and shape of its best detection; NaN if it has none."""
    found, lineage = result.detections, result.lineage
    rows = np.argsort(found.score, kind="stable")
    best = np.full(len(lineage) + 1, -1)
    best[result.cell[rows]] = rows
    names = [name for name in SHAPE if name in found.cues]
    shapes = {name: np.append(found.cues[name], np.nan)[best[:-1]] for name in names}
    return replace(lineage, columns=shapes | lineage.columns)


def _run_other(
    detections: Detections,
    settings: TracingSettings,
    annotations: Lineage | None,
    costs: dict[str, Any] | None,
    monitor: Monitor,
) -> Tracing:
    from napari_lineage.tracing.coupled.tracer import coupled_matching
    from napari_lineage.tracing.hypotheses import Parameters
    from napari_lineage.tracing.published import TRACERS

    # These tracers cannot reject a detection, so they get only those that are probably cells.
    rows = np.flatnonzero(detections.probable)
    if not len(rows):
        raise LineageError("No detection is probably a cell. Use the default tracer.")
    found, cell = detections[rows], np.full(len(detections), -1)
    if settings.tracer == "coupled":
        if annotations is not None:
            monitor.note("Coupled matching does not use annotations. The default tracer does.")
        lineage, cell[rows] = coupled_matching(found, settings, monitor)
        return Tracing(lineage, detections, cell)
    if annotations is None:
        # The paper fits to an annotated movie. The default tracer's answer stands in for one.
        annotations = JointTracer(detections, costs=costs, monitor=monitor).result().lineage
    elif annotations.parent.max() < 0:
        raise LineageError("The annotations have no links to fit the costs to. Add some.")
    fit = Parameters.fit(found, annotations)
    lineage, cell[rows] = TRACERS[settings.tracer](found, fit, settings, monitor)
    return Tracing(lineage, detections, cell)
