"""Fill the report's template."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from napari_lineage.analysis.comparison import effect_of, mean_of
from napari_lineage.analysis.measures import HEADLINES, MEASURES
from napari_lineage.analysis.plots import PLOTS
from napari_lineage.analysis.plots.chart import COLOURS, Chart
from napari_lineage.analysis.plots.groups import overlaid, replicates
from napari_lineage.analysis.report import wording
from napari_lineage.analysis.report.entry import Entry
from napari_lineage.analysis.scope import Scope
from napari_lineage.analysis.units import counted, shown
from napari_lineage.errors import LineageError
from napari_lineage.files import replacing
from napari_lineage.monitor import Monitor

_CONTROL = re.compile(r"control|ctrl|untreated|vehicle|dmso|mock|wild.?type|\bwt\b", re.IGNORECASE)


def write_report(
    entries: Sequence[Entry],
    path: Path,
    *,
    scope: Scope | None = None,
    control: str | None = None,
    remarks: Sequence[str] = (),
    monitor: Monitor | None = None,
) -> None:
    """Each condition is compared with `control`: by default one so named, or else the first."""
    from napari_lineage.analysis.plots.figures import rendered

    check_page(path)
    scope, monitor = scope or Scope(), monitor or Monitor()
    groups = _grouped(entries, control)
    values = {key: _values(groups, key) for key in MEASURES}
    control, *treatments = groups
    charts = {key: chart for key, chart in charts_for(entries, control).items() if key != "trees"}
    drawn: list[Chart] = []

    def picture(chart: Chart) -> str:
        monitor.step("Drawing the report", len(drawn), len(charts) + len(entries))
        drawn.append(chart)
        return base64.b64encode(rendered(chart, "svg", on_page=True)).decode()

    pages = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = pages.get_template("page.html").render(
        entries=[entry for group in groups.values() for entry in group],
        groups=groups,
        control=control,
        colours=COLOURS,
        units=entries[0].units,
        limits=scope.describe(),
        remarks=[*wording.cautions(entries), *remarks],
        measures=MEASURES,
        rows=_worth_a_row(entries),
        headlines=HEADLINES,
        means={
            name: {key: mean_of(m, values[key][name]) for key, m in MEASURES.items()}
            for name in groups
        },
        known={name: {k: np.isfinite(v[name]).sum() for k, v in values.items()} for name in groups},
        effects={
            name: {k: effect_of(MEASURES[k], v[name], v[control]) for k, v in values.items()}
            for name in treatments
        },
        charts=charts,
        methods=wording.methods(entries, scope, bool(treatments)),
        picture=picture,
        counted=counted,
        shown=shown,
        wording=wording,
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def check_page(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise LineageError(f"{path.name} is not the name of a web page. End it with .html.")


def check_units(entries: Sequence[Entry]) -> None:
    for entry in entries:
        if entry.units.names != entries[0].units.names:
            raise LineageError(
                f"{entries[0].name} is measured in {' and '.join(entries[0].units.names)}, but "
                f"{entry.name} in {' and '.join(entry.units.names)}. Give the pixel size and the "
                "interval."
            )


def charts_for(entries: Sequence[Entry], control: str | None = None) -> dict[str, Chart]:
    """One movie's own plots, or those that compare several."""
    groups = _grouped(entries, control)
    if len(entries) == 1:
        return entries[0].charts
    charts = {
        key.replace("_", "-"): replicates(MEASURES[key], _values(groups, key), entries[0].units)
        for key in HEADLINES
    }
    for key in PLOTS:
        found = {n: [e.charts[key] for e in es if key in e.charts] for n, es in groups.items()}
        if key != "trees" and any(found.values()):
            charts[key] = overlaid(found)
    return charts


def control_among(conditions: Sequence[str], control: str) -> str:
    """As the conditions spell it."""
    for name in conditions:
        if name.casefold() == control.casefold():
            return name
    choice = f"Choose {', '.join(conditions)}." if conditions else "Give the conditions."
    raise LineageError(f"No movie has the condition '{control}'. {choice}")


def _worth_a_row(entries: Sequence[Entry]) -> list[str]:
    """Not the measures that no movie shows, nor a second speed that equals the first."""
    keys = [key for key in MEASURES if any(np.isfinite(e.values[key]) for e in entries)]
    if not any(e.values["speed_without_jitter"] < e.values["mean_speed"] for e in entries):
        keys = [key for key in keys if key != "speed_without_jitter"]
    return keys


def _values(groups: dict[str, list[Entry]], key: str) -> dict[str, np.ndarray]:
    return {name: np.array([e.values[key] for e in group]) for name, group in groups.items()}


def _grouped(entries: Sequence[Entry], control: str | None) -> dict[str, list[Entry]]:
    """By condition, the control first."""
    check_units(entries)
    unnamed = "No condition" if any(entry.condition for entry in entries) else "All movies"
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.condition or unnamed, []).append(entry)
    if control is None:
        # The shortest, so that "DMSO" is taken before "drug in DMSO".
        likely = sorted(filter(_CONTROL.search, groups), key=len)
        control = next(iter(likely or sorted(groups, key=lambda name: name == unnamed)))
    control = control_among(list(groups), control)
    return {control: groups[control]} | groups
