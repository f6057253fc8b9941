"""Plots of cell cycles, and of families."""

import numpy as np

from napari_lineage.analysis.cycles import Relatives
from napari_lineage.analysis.measures import Statistics
from napari_lineage.analysis.plots.chart import (
    Bars,
    Chart,
    Dots,
    Line,
    bin_count,
    bin_of,
    middles,
    strokes,
    whole_bins,
)
from napari_lineage.analysis.units import counted, shown
from napari_lineage.lineage.layout import TreeLayout

_MOST_TREES, _MOST_BRANCHES = 16, 250


def cycle_times(s: Statistics) -> Chart:
    label, tracks = s.units.label("Cycle time ({times})"), np.flatnonzero(s.tracks.complete)
    if not len(tracks):
        return Chart(
            "Complete cycles",
            label,
            "Cells",
            (),
            "No cell was seen from its birth to its division.",
        )
    cycles = s.tracks.age[tracks]
    edges = whole_bins(cycles.min(), cycles.max(), bin_count(len(cycles)))
    bins, x = bin_of(cycles, edges), middles(edges) * s.units.frame
    counts, width = np.bincount(bins, minlength=len(x)), (edges[1] - edges[0]) * s.units.frame
    allowance = f"; allowing for that, the median is {s.text('median_cycle')}"
    return Chart(
        "Complete cycles",
        label,
        "Cells",
        (Bars(x, counts, 0.9 * width, cells=lambda i: s.cells.rows_of_tracks(tracks[bins == i])),),
        f"{counted(len(cycles), 'cycle')}, with a median of {s.text('median_complete_cycle')}. "
        f"Long ones are more often cut short{'' if np.isnan(s.survival.median) else allowance}.",
        profile=(
            Line(x, 100 * counts / (len(cycles) * width)),
            s.units.label("Cells (% per {time})"),
        ),
    )


def survival(s: Statistics) -> Chart:
    tracks, curve, frame = s.tracks, s.survival, s.units.frame
    title, x_label = "Cycle time (Kaplan-Meier)", s.units.label("Age ({times})")
    y_label = "Not yet divided (%)"
    if not tracks.age[tracks.born].any():
        return Chart(title, x_label, y_label, (), "No cell was followed from its birth.")

    def stairs(ages: np.ndarray, shares: np.ndarray, last: int) -> tuple[np.ndarray, np.ndarray]:
        x = np.concatenate([[0], np.repeat(ages, 2), [last]])
        return x * frame, 100 * np.repeat(np.append(1, shares), 2)

    def dividing_at(i: int) -> np.ndarray:
        return s.cells.rows_of_tracks(
            np.flatnonzero(tracks.complete & (tracks.age == curve.ages[i]))
        )

    estimate = stairs(curve.ages, curve.undivided, oldest := tracks.age[tracks.born].max())
    ages, ends = np.unique(tracks.age[tracks.complete], return_counts=True)
    plain = stairs(ages, 1 - ends.cumsum() / max(ends.sum(), 1), ages.max(initial=0))
    marks = (
        Line(*plain, colour=1, label="Complete only" * bool(len(ages))),
        *(Line(*stairs(curve.ages, edge, oldest), dashed=True) for edge in curve.band),
        Line(*estimate, label="Kaplan-Meier"),
        Dots(curve.ages * frame, 100 * curve.undivided, cells=dividing_at),
    )
    low, high = (
        shown(age * frame, zeros=True) if age == age else "unknown" for age in curve.median_interval
    )
    median = (
        "Fewer than half were seen to divide, so the median is unknown"
        if np.isnan(curve.median)
        else f"The median is {s.text('median_cycle')} ({low} to {high})"
    )
    caption = (
        f"{median}. Cycles: {ends.sum():,} complete, {tracks.born.sum() - ends.sum():,} cut short."
        + " Dashes give the 95% interval." * bool(len(curve.ages))
    )
    return Chart(title, x_label, y_label, marks, caption, profile=(Line(*estimate), y_label))


def mothers_and_daughters(s: Statistics) -> Chart:
    return _pairs(s, s.daughters, "Mothers and daughters", "Mother", "Daughter")


def sisters(s: Statistics) -> Chart:
    return _pairs(s, s.sisters, "Sisters", "One sister", "The other")


def _pairs(s: Statistics, pairs: Relatives, title: str, x: str, y: str) -> Chart:
    places, dot = np.unique(pairs.cycles @ [1, 1j], return_inverse=True)
    both = places.real * s.units.frame, places.imag * s.units.frame
    if not len(dot):
        caption = "No such pair had the time to complete both cycles."
    elif np.isnan(pairs.correlation):
        caption = "These pairs are too few, or too alike, to give a correlation."
    else:
        value, low, high = (shown(round(r, 2)) for r in (pairs.correlation, *pairs.interval))
        caption = f"Spearman’s correlation is {value} ({low} to {high}) in {len(dot):,} pairs."
    y_label = s.units.label(y + "’s cycle ({times})")
    return Chart(
        title,
        s.units.label(x + "’s cycle ({times})"),
        y_label,
        (Dots(*both, cells=lambda i: s.cells.rows_of_tracks(pairs.tracks[dot == i])),),
        caption,
        y_scale="tight",
        profile=(Dots(*both), y_label),
    )


def trees(s: Statistics) -> Chart:
    """The largest families. The tab leaves them to the tree dock."""
    cells = s.cells
    tree = cells.lineage.tree
    branches = np.bincount(tree[cells.start[s.tracks.seen]], minlength=1)
    largest = np.argsort(-branches, kind="stable")[: min(_MOST_TREES, np.count_nonzero(branches))]
    largest = largest[: max(np.sum(branches[largest].cumsum() <= _MOST_BRANCHES), 1)]
    layout = TreeLayout.of(cells.lineage.select(np.flatnonzero(np.isin(tree, largest))))
    marks = []
    for colour in range(len(largest)):
        frames, lines = layout.segments(np.flatnonzero(layout.tree == colour + 1))
        time = s.time(frames)
        marks.append(strokes(time[::2], -lines[::2], time[1::2], -lines[1::2], colour))
    caption = (
        f"The largest {len(largest)} of {counted(int(np.count_nonzero(branches)), 'lineage')}."
    )
    x_label = s.units.label("Time ({times})")
    return Chart("Lineage trees", x_label, "", tuple(marks), caption, y_scale="none")
