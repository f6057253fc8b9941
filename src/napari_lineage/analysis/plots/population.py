"""Plots of how the culture grows."""

import numpy as np

from napari_lineage.analysis.measures import Statistics
from napari_lineage.analysis.plots.chart import (
    INK,
    Bars,
    Chart,
    Dots,
    Line,
    bin_of,
    middles,
    whole_bins,
)
from napari_lineage.analysis.tracks import FATE_NAMES, Fate
from napari_lineage.analysis.units import counted


def cell_count(s: Statistics) -> Chart:
    cells, growth = s.cells, s.growth
    time = s.time(cells.frames)
    fit = np.exp(growth.intercept + growth.rate * cells.frames)
    counts = (Line if len(time) > 1 else Dots)(
        time,
        growth.counts,
        label="Counted",
        cells=lambda i: cells.given_rows(cells.t == cells.first + i),
    )
    caption = (
        "The count shows no growth, so there is no doubling time."
        if np.isnan(growth.doubling_time)
        else f"The count doubles in {s.text('doubling_time')}."
        + " The gain is small, so this is only a rough guess." * growth.is_rough
    )
    start = growth.counts[growth.counts > 0][:1]
    return Chart(
        "Cell count",
        s.units.label("Time ({times})"),
        "Cells",
        (counts, Line(time, fit, dashed=True, colour=INK, label="Fit")) if len(start) else (),
        caption,
        profile=(Line(time, growth.counts / start.sum().clip(1)), "Cells, relative to the start"),
    )


def divisions(s: Statistics) -> Chart:
    cells, growth = s.cells, s.growth
    frames = cells.frames[:-1]
    edges = whole_bins(cells.first, max(cells.last - 1, cells.first), 12)
    period, of_mother = bin_of(frames, edges), bin_of(cells.t[growth.mothers], edges)
    watched, events = np.bincount(period), np.bincount(period, growth.divisions[:-1])
    time = s.time(edges[: len(watched)] + 0.5 + watched / 2)
    bars = Bars(
        time,
        events / (watched * s.units.frame),
        0.92 * watched * s.units.frame,
        cells=lambda i: cells.given_rows(growth.mothers[of_mother == i]),
    )
    exposure = np.bincount(period, growth.counts[:-1]) * s.units.frame
    rate = 100 * events / np.where(exposure > 0, exposure, np.nan)
    return Chart(
        "Divisions",
        s.units.label("Time ({times})"),
        s.units.label("Divisions per {time}"),
        (bars,),
        f"{len(growth.mothers):,} in all. The cells divide at {s.text('division_rate')}."
        if len(growth.mothers)
        else "No cell was seen to divide.",
        profile=(Line(time, rate), s.units.label("Division rate (%/{time})")),
    )


def clone_sizes(s: Statistics) -> Chart:
    clones = s.clones
    edges = whole_bins(0, clones.sizes.max(initial=0), 24)
    size, count = bin_of(clones.sizes, edges), (len(edges) - 1) * bool(len(clones.sizes))
    x, every = middles(edges)[:count], np.bincount(size, minlength=count)
    whole = np.bincount(size[clones.whole], minlength=count)

    def bars(
        kind: np.ndarray, bottom: np.ndarray, top: np.ndarray, colour: int, label: str
    ) -> Bars:
        def rows(i: int) -> np.ndarray:
            return s.cells.rows_of_tracks(clones.members(kind & (size == i)))

        width = 0.85 * (edges[1] - edges[0])
        return Bars(x, top, width, bottom, colour=colour, label=label, cells=rows)

    return Chart(
        "Clone sizes",
        "Cells at the end, from one at the start",
        "Clones",
        (
            bars(clones.whole, 0 * whole, whole, 0, "Whole"),
            bars(~clones.whole, whole, every, 1, "In part"),
        ),
        f"{counted(len(size), 'clone')}, of {s.text('mean_clone_size')} on average. A clone is "
        "seen in part if a member left or was lost."
        if len(size)
        else "The first frame has no cells.",
        profile=(Line(x, 100 * every[::-1].cumsum()[::-1] / max(len(size), 1)), "At least (%)"),
    )


def fates(s: Statistics) -> Chart:
    tracks = [s.tracks.with_fate(fate) for fate in Fate if s.tracks.seen.any()]
    x, counts = np.arange(len(tracks)), np.array([len(some) for some in tracks])
    return Chart(
        "Fates",
        "",
        "Tracks",
        (Bars(x, counts, cells=lambda i: s.cells.given_rows(s.cells.end[tracks[i]])),),
        "How each track ends. Lost ones end in mid-field, and are not marked as dead.",
        categories=tuple(name.capitalize() for name in FATE_NAMES),
        profile=(Dots(x, 100 * counts / max(counts.sum(), 1)), "Tracks (%)"),
    )
