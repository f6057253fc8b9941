"""A value of many cells, as a histogram and as boxes over time."""

from typing import NamedTuple

import numpy as np

from napari_lineage.analysis.measures import Statistics
from napari_lineage.analysis.plots.chart import (
    INK,
    Bars,
    Chart,
    Line,
    Marks,
    bin_count,
    bin_of,
    middles,
    strokes,
)

_PERIODS = 10
_ENOUGH = 500_000  # values from which to draw quantiles
_NONE = "There are no {} to measure."


class Sample(NamedTuple):
    """`values` belong to `rows`, which are `things` such as steps. `mean` is as it is shown."""

    name: str
    things: str
    rows: np.ndarray
    values: np.ndarray
    unit: str
    mean: str


def histogram(sample: Sample) -> Chart:
    name, things, rows, values, unit, mean = sample
    label, y_label = f"{name} ({unit})", things.capitalize()
    if not len(values):
        return Chart(name, label, y_label, (), _NONE.format(things))
    bins = bin_count(len(values))
    edges = np.linspace(0, 1.1 * np.quantile(_thinned(values), 0.998) or 1, bins + 1)
    counts = np.bincount(bin_of(values, edges), minlength=bins)
    x, width = middles(edges), edges[1]
    return Chart(
        name,
        label,
        y_label,
        (Bars(x, counts, 0.9 * width, cells=lambda i: rows[bin_of(values, edges) == i]),),
        f"{len(values):,} {things}, of {mean} on average."
        + " The last bar also holds all beyond it." * bool(values.max() > edges[-1]),
        profile=(Line(x, 100 * counts / (len(values) * width)), f"{y_label} (% per {unit})"),
    )


def boxes(s: Statistics, sample: Sample) -> Chart:
    cells, (name, things, rows, values, unit, _) = s.cells, sample
    span = max(cells.last - cells.first, 1)
    edges = np.linspace(cells.first, cells.first + span, min(span, _PERIODS) + 1)

    def period_of(rows: np.ndarray) -> np.ndarray:
        return bin_of(cells.t[rows] - 0.5, edges)

    period, values = period_of(_thinned(rows)), _thinned(values)
    used = np.flatnonzero(np.bincount(period))
    x, width = s.time(middles(edges)[used]), 0.6 * (edges[1] - edges[0]) * s.units.frame
    low, lower, median, upper, high = np.reshape(
        [_box(values[period == i]) for i in used], (-1, 5)
    ).T
    marks: tuple[Marks, ...] = (
        Bars(x, upper, width, lower, cells=lambda i: rows[period_of(rows) == used[i]]),
        strokes(x, low, x, lower, INK),
        strokes(x, upper, x, high, INK),
        strokes(x - width / 2, median, x + width / 2, median, INK),
    )
    return Chart(
        f"{name} over time",
        s.units.label("Time ({times})"),
        f"{name} ({unit})",
        marks,
        "Median and quartiles. Whiskers reach the last value within 1.5 boxes."
        if len(values)
        else _NONE.format(things),
        profile=(Line(x, median), f"Median {name.lower()} ({unit})"),
    )


def _thinned(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + len(values) // _ENOUGH]


def _box(values: np.ndarray) -> tuple[float, ...]:
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
    reach = 1.5 * (upper - lower)
    usual = values[(values >= lower - reach) & (values <= upper + reach)]
    return usual.min(initial=lower), lower, median, upper, usual.max(initial=upper)
