"""Plots of several movies, in one colour for each condition."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from napari_lineage.analysis.comparison import mean_of
from napari_lineage.analysis.measures import Measure
from napari_lineage.analysis.plots.chart import INK, Chart, Dots, Marks, strokes
from napari_lineage.analysis.units import Units


def overlaid(groups: Mapping[str, Sequence[Chart]]) -> Chart:
    """The same plot of each movie, by condition, as one plot."""
    model = next(filter(None, groups.values()))[0]
    marks: list[Marks] = []
    profiles = [chart.profile for charts in groups.values() for chart in charts if chart.profile]
    y_label = profiles[0][1] if profiles else model.y_label
    for colour, (condition, charts) in enumerate(groups.items()):
        aside = 0.6 * ((colour + 0.5) / len(groups) - 0.5) * bool(model.categories)
        for profile in (chart.profile[0] for chart in charts if chart.profile):
            marks.append(replace(profile, x=profile.x + aside, colour=colour, label=condition))
    return replace(model, y_label=y_label, marks=tuple(marks), caption="", profile=None)


def replicates(measure: Measure, groups: Mapping[str, np.ndarray], units: Units) -> Chart:
    """A dot for each movie, and each condition's mean with its interval."""
    x = np.arange(len(groups)) + 0.18
    mean, low, high = np.transpose([mean_of(measure, values) for values in groups.values()])
    dots = [
        Dots(i - 0.12 + np.linspace(-0.14, 0.14, len(values) + 2)[1:-1], values, colour=i)
        for i, values in enumerate(groups.values())
    ]
    marks = (*dots, strokes(x, low, x, high, INK), strokes(x - 0.08, mean, x + 0.08, mean, INK))
    y_label = f"{measure.label} ({units.label(measure.unit)})"
    return Chart(measure.label, "", y_label, marks, categories=tuple(groups))
