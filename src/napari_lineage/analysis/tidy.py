"""Tidy tables of what is in scope: a row for each cell, track, lineage or frame.

Frames and positions count in the whole movie.
"""

import numpy as np

from napari_lineage.analysis.measures import Statistics
from napari_lineage.analysis.shapes import Trait
from napari_lineage.analysis.tracks import FATE_NAMES, Fate

Columns = dict[str, np.ndarray]


def cell_table(s: Statistics) -> Columns:
    cells, units = s.cells, s.units
    rows = cells.given_rows(cells.inside)
    step, speed = np.full((2, len(cells)), np.nan)
    step[s.motion.rows], speed[s.motion.rows] = s.motion.lengths, s.motion.speeds
    start, top, left = cells.origin
    y, x = (cells.yx[rows] + [top, left]).T
    steady = (s.motion.place[rows] + complex(top, left)) * units.pixel
    table = {
        "id": rows,
        "t": cells.t[rows] + start,
        "y": y,
        "x": x,
        "parent_id": cells.given.parent[rows],
        "track_id": cells.given.track[rows],
        "lineage_id": cells.given.tree[rows],
        units.column("time", "{times}"): s.time(cells.t[rows]),
        units.column("steady_y", "{length}"): steady.real,
        units.column("steady_x", "{length}"): steady.imag,
        units.column("step", "{length}"): step[rows] * units.pixel,
        "detected": cells.detected[rows],
        "confirmed": cells.confirmed[rows],
    }
    table |= _speed(s, "speed", speed[rows], np.ones(len(rows)))
    table |= _areas(s, area=s.area.values[rows])
    return table | _carried(s, rows, "elongation", "angle", "confidence")


def track_table(s: Statistics) -> Columns:
    cells, tracks, units = s.cells, s.tracks, s.units
    count, owner = len(tracks.seen), cells.track[s.motion.rows]
    sample, steps = _given_row(s, cells.track), np.bincount(owner, minlength=count)
    path, number = np.bincount(owner, s.motion.lengths, count), cells.given.track[sample]
    age = np.where(tracks.born, tracks.age * units.frame, np.nan)
    table = {
        "track_id": number,
        "mother_track_id": np.where(tracks.mother >= 0, number[tracks.mother], -1),
        "lineage_id": cells.given.tree[sample],
        "first_frame": tracks.first + cells.origin[0],
        "last_frame": tracks.last + cells.origin[0],
        "fate": FATE_NAMES[tracks.fate],
        units.column("age", "{times}"): age,
        "cycle_complete": tracks.complete,
        units.column("cycle", "{times}"): np.where(tracks.complete, age, np.nan),
        "steps": steps,
        units.column("path", "{length}"): path * units.pixel,
    }
    table |= _speed(s, "mean_speed", np.bincount(owner, s.motion.speeds, count), steps)
    table |= _shapes(s, cells.track, count)
    table |= _areas(
        s,
        birth_area=np.where(tracks.born, s.area.values[cells.start], np.nan),
        division_area=np.where(tracks.fate == Fate.DIVIDED, s.area.values[cells.end], np.nan),
    )
    return _rows(table | _carried(s, sample, "name", "tags"), tracks.seen, "track_id")


def lineage_table(s: Statistics) -> Columns:
    cells, tracks = s.cells, s.tracks
    tree = cells.lineage.tree - 1
    sample, of_track = _given_row(s, tree), tree[cells.start]

    def total(owners: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(owners, weights, len(sample))

    table = {"lineage_id": cells.given.tree[sample], "tracks": total(of_track[tracks.seen])}
    for name, frame in ("cells_at_start", cells.first), ("cells_at_end", cells.last):
        table[name] = total(tree[cells.inside & (cells.t == frame)])
    table |= {FATE_NAMES[fate]: total(of_track[tracks.with_fate(fate)]) for fate in Fate}
    cycles = total(of_track[tracks.complete], tracks.age[tracks.complete] * s.units.frame)
    table["complete_cycles"] = total(of_track[tracks.complete])
    table[s.units.column("mean_cycle", "{times}")] = _mean(cycles, table["complete_cycles"])
    moved = tree[s.motion.rows]
    table |= _speed(s, "mean_speed", total(moved, s.motion.speeds), total(moved))
    table |= _shapes(s, tree, len(sample))
    table["confirmed"] = cells.confirmed_trees[1:]
    return _rows(table | _carried(s, sample, "name", "tags"), table["tracks"] > 0, "lineage_id")


def frame_table(s: Statistics) -> Columns:
    cells, motion, units = s.cells, s.motion, s.units
    drift = motion.drift[cells.frames] * units.pixel
    table = {
        "t": cells.frames + cells.origin[0],
        units.column("time", "{times}"): s.time(cells.frames),
        "cells": s.growth.counts,
        "divisions": s.growth.divisions,
        "steps": cells.by_frame(motion.rows),
        units.column("drift_y", "{length}"): drift.real,
        units.column("drift_x", "{length}"): drift.imag,
    }
    table |= _speed(s, "mean_speed", cells.by_frame(motion.rows, motion.speeds), table["steps"])
    return table | _shapes(s, cells.t - cells.first, len(cells.frames))


TABLES = {
    "cells": cell_table,
    "tracks": track_table,
    "lineages": lineage_table,
    "frames": frame_table,
}


def _given_row(s: Statistics, group: np.ndarray) -> np.ndarray:
    """One of each group, so that the tables' numbers are those of the given lineage."""
    rows = np.zeros(group.max(initial=-1) + 1, int)
    rows[group[: len(s.cells.given)]] = np.arange(len(s.cells.given))
    return rows


def _mean(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return total / np.where(count > 0, count, np.nan)


def _speed(s: Statistics, name: str, total: np.ndarray, steps: np.ndarray) -> Columns:
    speed = _mean(total, steps) * s.units.pixel / s.units.frame
    return {s.units.column(name, "{length}/{time}"): speed}


def _shapes(s: Statistics, group: np.ndarray, count: int) -> Columns:
    def mean(trait: Trait) -> np.ndarray:
        owner, values = group[trait.rows], trait.values[trait.rows]
        return _mean(np.bincount(owner, values, count), np.bincount(owner, minlength=count))

    elongations = {"mean_elongation": mean(s.elongation)} if s.elongation else {}
    return _areas(s, mean_area=mean(s.area)) | elongations


def _areas(s: Statistics, **columns: np.ndarray) -> Columns:
    """None if no cell has an area."""
    return {
        s.units.column(name, "{length}²"): values * s.units.pixel**2
        for name, values in columns.items()
        if s.area
    }


def _carried(s: Statistics, rows: np.ndarray, *names: str) -> Columns:
    columns = s.cells.given.columns
    return {name: columns[name][rows] for name in names if name in columns}


def _rows(table: Columns, kept: np.ndarray, key: str) -> Columns:
    rows = np.flatnonzero(kept)[np.argsort(table[key][kept])]
    return {name: values[rows] for name, values in table.items()}
