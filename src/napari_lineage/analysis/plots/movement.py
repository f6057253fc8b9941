"""Plots of how the cells move."""

from dataclasses import replace

import numpy as np

from napari_lineage.analysis.measures import Statistics
from napari_lineage.analysis.plots.chart import INK, Chart, Dots, Line
from napari_lineage.analysis.plots.distributions import Sample, boxes, histogram

_NOTABLE_JITTER = 0.95
_SMALLEST_STEP = 0.25  # pixels; below it, errors that last some frames pass for movement


def step_lengths(s: Statistics) -> Chart:
    return histogram(_lengths(s))


def speeds(s: Statistics) -> Chart:
    chart = histogram(_speeds(s))
    if 0 < s.motion.mean_speed * s.motion.stride < _SMALLEST_STEP:
        remark = " The cells barely move in a frame, so this may still be too high."
        return replace(chart, caption=chart.caption + remark)
    if s.values["speed_without_jitter"] < _NOTABLE_JITTER * s.values["mean_speed"]:
        remark = f" Without all jitter, the mean is {s.text('speed_without_jitter')}."
        return replace(chart, caption=chart.caption + remark)
    return chart


def step_lengths_over_time(s: Statistics) -> Chart:
    return boxes(s, _lengths(s))


def speeds_over_time(s: Statistics) -> Chart:
    return boxes(s, _speeds(s))


def displacement(s: Statistics) -> Chart:
    (lags, msd), units = s.motion.msd, s.units
    smooth = np.linspace(lags.min(initial=1), lags.max(initial=1), 60)
    time, area = lags * units.frame, msd * units.pixel**2
    fit = s.motion.walk.msd(smooth) * units.pixel**2
    y_label = units.label("MSD ({length}²)")
    marks = (
        Line(smooth * units.frame, fit, dashed=True, colour=INK, label="Fit"),
        Dots(time, area, label="Measured", cells=lambda i: s.motion.rows_at_lag(lags[i])),
    )
    return Chart(
        "Mean squared displacement",
        units.label("Lag ({times})"),
        y_label,
        marks,
        "These lags do not show how long the cells keep their direction."
        if np.isnan(s.motion.walk.persistence)
        else f"Cells keep their direction for {s.text('persistence')}, and spread at "
        f"{s.text('diffusion')}.",
        profile=(Line(time, area), y_label),
    )


def _lengths(s: Statistics) -> Sample:
    values = s.motion.lengths * s.units.pixel
    return Sample(
        "Step length", "steps", s.motion.rows, values, s.units.length, s.text("mean_step")
    )


def _speeds(s: Statistics) -> Sample:
    values = s.motion.speeds * (s.units.pixel / s.units.frame)
    unit = s.units.label("{length}/{time}")
    return Sample("Speed", "steps", s.motion.rows, values, unit, s.text("mean_speed"))
