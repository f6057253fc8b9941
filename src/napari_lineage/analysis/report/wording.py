"""The report's sentences."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version

import numpy as np

from napari_lineage.analysis.comparison import Effect, Estimate
from napari_lineage.analysis.measures import HEADLINES, MEASURES, Measure
from napari_lineage.analysis.report.entry import Entry
from napari_lineage.analysis.scope import Scope
from napari_lineage.analysis.units import Units, shown


def interval(estimate: Estimate, *, sign: bool = False) -> str:
    if np.isnan(estimate.low):
        return ""
    return " to ".join(shown(end, sign=sign, zeros=True) for end in estimate[1:])


def findings(effects: Mapping[str, Effect], control: str, units: Units) -> list[str]:
    sentences = [_finding(MEASURES[key], effects[key], control, units) for key in HEADLINES]
    # A culture that stops growing has no doubling time, and that is the largest effect of all.
    growth = effects["growth_rate"].difference
    if np.isnan(effects["doubling_time"].change.value) and np.isfinite(growth.value):
        unit = units.label(MEASURES["growth_rate"].unit)
        doubt = f" (95% interval: {interval(growth, sign=True)})" if interval(growth) else ""
        sentences[0] = (
            "Some cultures do not grow, so they have no doubling time. Growth rate differs from "
            f"that in {control} by {shown(growth.value, unit, sign=True)}{doubt}."
        )
    return sentences


def _finding(measure: Measure, effect: Effect, control: str, units: Units) -> str:
    change = effect.change
    if np.isnan(change.value):
        return f"{measure.label} cannot be compared, since some movies do not show it."
    more, less = ("longer", "shorter") if measure.times == 1 else ("higher", "lower")
    treated, usual = (measure.text(mean, units) for mean in effect.means)
    start = (
        f"{measure.label} is {shown(abs(change.value), zeros=True)}% "
        f"{more if change.value >= 0 else less} than in {control}: {treated} against {usual}"
    )
    if np.isnan(change.low):
        return f"{start}. Without replicates, this may be chance."
    doubt = ", which may be chance" if change.low <= 0 <= change.high else ""
    return f"{start} (95% interval of the change: {interval(change, sign=True)}%){doubt}."


def cautions(entries: Sequence[Entry]) -> list[str]:
    units, steps = entries[0].units, [entry.step for entry in entries]
    lacking = {"pixel size": not units.has_pixel_size, "interval": not units.has_interval}
    unknown = " and ".join(name for name, lacks in lacking.items() if lacks)
    spans = [entry.counts["frames"] * entry.units.frame for entry in entries]
    empty = [entry.name for entry in entries if not entry.counts["cells"]]
    drifting = [entry.name for entry in entries if entry.drifts]
    remarks = {
        f"Give the {unknown} to see the results in µm and hours.": unknown,
        "The movies have different intervals. Cells seem slower between frames that are further "
        "apart, so compare diffusion coefficients, not speeds.": max(steps) > 1.05 * min(steps),
        "The movies differ in length. Counts of divisions and clone sizes grow with it, so limit "
        "the time to compare those.": max(spans) > 1.2 * min(spans),
        f"No cells are within the limits in {_listed(empty)}.": empty,
        f"The cells of {_listed(drifting)} share much of their movement. It was taken for the "
        "stage’s drift and removed; if they really migrate together, keep the drift.": drifting,
    }
    return [remark for remark, applies in remarks.items() if applies]


def methods(entries: Sequence[Entry], scope: Scope, compared: bool) -> str:
    origins: dict[str, list[str]] = {}
    for entry in entries:
        made = entry.provenance
        origin = (
            f"traced with napari-lineage {made.version}".rstrip() + f", using {made.method}"
            if made.method
            else "imported, with no record of how they were traced"
        )
        origins.setdefault(origin, []).append(entry.name)
    sentences = [
        f"Lineages{f' of {_listed(names)}' if len(origins) > 1 else ''} were {origin}."
        for origin, names in origins.items()
    ]
    corrections = [e.provenance.corrections for e in entries]
    confirmed = np.average(
        [e.confirmed for e in entries], weights=[e.counts["cells"] + 1e-9 for e in entries]
    )
    if np.isfinite(corrections).any():
        sentences.append(f"Corrections made in proofreading: {np.nansum(corrections):,.0f}.")
    units = entries[0].units
    pixels = _listed(shown(e.units.pixel, units.length) for e in entries)
    steps = _listed(shown(60 * e.step, "min") for e in entries)
    limits = f", for {scope.describe()}" if scope.describe() else ""
    drift = "was not removed" if scope.keep_drift else "was estimated from the tracks and removed"
    sentences += [
        f"Of the cells analysed, {shown(confirmed)}% were confirmed.",
        f"Statistics were computed with napari-lineage {version('napari-lineage')}{limits}.",
        f"The pixel size was {pixels}." if units.has_pixel_size else "",
        "Doubling time comes from a least-squares fit to the logarithm of the cell count.",
        "Median cycle time is the Kaplan-Meier estimate over cells whose birth was seen; cycles "
        "cut short by the movie’s end, the border, loss or death were censored.",
        f"Speed is the mean over steps{f' of {steps}' if units.has_interval else ''}, without "
        f"interpolated positions and division steps, and corrected for errors of localisation. "
        f"Stage drift {drift}.",
        "Persistence comes from Fürth’s formula with a term for localisation noise, fitted to the "
        "mean squared displacement.",
    ]
    if len(entries) > 1:
        sentences.append("The movie was the replicate, and means have 95% t intervals.")
    if compared:
        sentences.append(
            "Differences, and changes in the geometric mean, have 95% Welch intervals without "
            "correction for multiple comparisons."
        )
    return " ".join(filter(None, sentences))


def _listed(names: Iterable[str]) -> str:
    *others, last = list(dict.fromkeys(names)) or [""]
    return f"{', '.join(others)} and {last}" if others else last
