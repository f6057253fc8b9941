"""Trace again, on new detections or with new settings, and keep every correction."""

from dataclasses import replace
from typing import Any

import numpy as np

from napari_lineage.lineage import Detections
from napari_lineage.lineage.draft import Draft, drafted
from napari_lineage.lineage.forest import Basis, Forest
from napari_lineage.lineage.records import (
    ADDED,
    CHILDREN,
    CUES,
    DECISIONS,
    DETECTED,
    KEPT,
    PARENT,
    REMOVED,
    blank_records,
    joined,
    picked,
    places,
    taken,
)
from napari_lineage.matching import close_pairs
from napari_lineage.monitor import Monitor
from napari_lineage.proofreading.evidence import detections_of, pins_of
from napari_lineage.proofreading.guesses import drop_refuted
from napari_lineage.proofreading.planting import basis_of, candidates, with_result
from napari_lineage.settings import TracingSettings
from napari_lineage.tracing.tracers import run_tracer


def retrace(
    old: Forest,
    found: Detections,
    settings: TracingSettings,
    *,
    costs: dict[str, Any] | None = None,
    monitor: Monitor,
) -> Forest:
    """The default tracer takes the corrections as pins. On any other they are imposed after."""
    monitor.step("Linking cells", 0, 1)
    size = found.cell_size or old.basis.cell_size
    records, row = _with_corrections(candidates(found), old, size)
    cues = tuple(name for name in CUES if name in found.cues)
    seen = Basis(found.shape, size, cues, found.calibrated)
    pins = pins_of(old, np.flatnonzero(old.pins & KEPT)).renumbered(row)
    result = run_tracer(detections_of(records, seen), settings, monitor, pins=pins, costs=costs)

    deleted = old.records(np.flatnonzero(old.pins == REMOVED))
    holes = blank_records(
        len(deleted), t=deleted["t"], y=deleted["y"], x=deleted["x"], origin=ADDED, pins=REMOVED
    )
    whole = joined(with_result(records, result), holes)
    order = np.argsort(whole["t"], kind="stable")
    wanted = np.append(records["parent"], np.full(len(whole) - len(records), -1))
    wanted = np.append(np.argsort(order), -1)[wanted[order]]
    basis = basis_of(result, old.basis.shape)
    if "area" not in cues and (found.cell_size or old.alive.any()):
        basis = replace(basis, cell_size=size)
    forest = Forest(picked(whole, order), basis, list(old.texts))
    forest.apply(drafted(forest, lambda draft: _impose(draft, wanted))[0])
    return forest


def detections_in(forest: Forest) -> Detections:
    """All that the detector offered, as far as they were not deleted."""
    measured = ~np.isnan(forest.score) & (forest.pins != REMOVED)
    return detections_of(forest.records(np.flatnonzero(measured)), forest.basis)


def _with_corrections(
    records: np.ndarray, old: Forest, size: float
) -> tuple[np.ndarray, np.ndarray]:
    """Candidates without the deleted and with the kept cells, and each old row's new one or -1.

    A candidate belongs to the nearest of the old cells and deletions, so that a correction never
    takes its neighbour's.
    """
    owner, apart = _owners(records, old, size)
    spared = old.pins[owner] != REMOVED
    records, owner, apart = taken(records, spared), owner[spared], apart[spared]
    row, kept = np.full(len(old.t), -1), np.flatnonzero(old.pins & KEPT)
    owned = np.flatnonzero(old.pins[owner] & KEPT)
    owned = owned[np.argsort(-apart[owned])]
    row[owner[owned]] = owned
    missed = kept[row[kept] < 0]
    row[missed] = len(records) + np.arange(len(missed))
    origin = np.where(old.origin[missed] == DETECTED, ADDED, old.origin[missed])
    records = joined(records, blank_records(len(missed), origin=origin))
    for name in ("t", "y", "x", *DECISIONS):
        records[name][row[kept]] = getattr(old, name)[kept]
    records["not_parent"][row[kept]] = row[old.not_parent[kept]]
    records["parent"][row[kept]] = row[old.parent[kept]]
    return records, row


def _owners(records: np.ndarray, old: Forest, size: float) -> tuple[np.ndarray, np.ndarray]:
    owner, distance = np.full(len(records), -1), np.zeros(len(records))
    frames = np.unique(old.t[old.pins > 0])
    near = np.flatnonzero(np.isin(records["t"], frames))
    rivals = np.flatnonzero(np.isin(old.t, frames) & (old.alive | (old.pins > 0)))
    rivals = rivals[~old.is_guess(rivals)]
    if len(near) and len(rivals):
        rows, others, apart = close_pairs(
            records["t"][near],
            places(records)[near],
            old.t[rivals],
            old.yx(rivals),
            size / 2,
        )
        order = np.lexsort((old.alive[rivals[others]], -apart))
        owner[near[rows[order]]], distance[near[rows[order]]] = rivals[others[order]], apart[order]
    return owner, distance


def _impose(draft: Draft, wanted: np.ndarray) -> None:
    """Make true each pin that the result breaks. `wanted` are the parents that are pinned."""
    forest, pins = draft.forest, draft.forest.pins[: len(wanted)].copy()
    kept = np.flatnonzero(pins & KEPT)
    draft.set(kept[~forest.alive[kept]], alive=True, host=-1)
    fixed = np.flatnonzero(pins & PARENT)
    wrong = fixed[forest.parent[fixed] != wanted[fixed]]
    broken = kept[(forest.not_parent[kept] >= 0) & (pins[kept] & PARENT == 0)]
    rejoined = (
        forest.past_guesses(forest.parent[broken], forest.parent) == forest.not_parent[broken]
    )
    for child in np.append(wrong, broken[rejoined]).tolist():
        draft.detach(child)

    def free_children(row: int) -> list[int]:
        return [child for child in forest.children_of(row) if not pins[child] & PARENT]

    closed = np.flatnonzero(pins & CHILDREN)
    children = forest.children[closed]
    for row in closed[((children >= 0) & (pins[children] & PARENT == 0)).any(1)].tolist():
        for child in free_children(row):
            draft.disown(child)
    for child in wrong[wanted[wrong] >= 0].tolist():
        if forest.children[wanted[child], 1] >= 0:
            draft.disown(free_children(wanted[child])[-1])
        draft.set(child, parent=wanted[child])
    draft.set(kept, pins=pins[kept])
    drop_refuted(draft, np.flatnonzero(forest.is_guess(np.arange(forest.size))))
