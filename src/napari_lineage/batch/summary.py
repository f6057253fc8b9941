"""The batch's summary table and report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np

from napari_lineage.analysis.report import Entry, write_report
from napari_lineage.analysis.units import counted
from napari_lineage.errors import LineageError
from napari_lineage.formats.spreadsheet import write_table
from napari_lineage.monitor import Monitor
from napari_lineage.reporting.exports import DECIMALS, movie_row
from napari_lineage.reporting.finding import SUMMARY, kept_conditions

REPORT = "report.html"
_SIGNS = {SUMMARY: b"expected_errors", REPORT: b'content="napari-lineage"'}


class Status(StrEnum):
    TRACED = "traced"
    KEPT = "traced before"
    PROOFREAD = "proofread"
    FAILED = "failed"
    WAITING = "waiting"


@dataclass(eq=False)
class Outcome:
    """What became of one movie. `notes` end with the cause if it failed."""

    movie: Path
    project: Path
    condition: str = ""
    status: Status = Status.WAITING
    notes: list[str] = field(default_factory=list)
    entry: Entry | None = None
    pixels: int = 0  # in all frames

    @property
    def name(self) -> str:
        return self.project.stem

    @property
    def verdict(self) -> str:
        """In a few words, how much proofreading it needs."""
        errors = self.entry.provenance.expected_errors if self.entry else np.nan
        if np.isnan(errors):
            return self.status
        proofread = f"{self.status}, " * (self.status == Status.PROOFREAD)
        return f"{proofread}{counted(round(errors), 'error')} expected"


def conclusion(outcomes: Sequence[Outcome], folder: Path) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    tally = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    page = f" and {REPORT}" if any(outcome.entry for outcome in outcomes) else ""
    return f"Movies: {tally}. Wrote {SUMMARY}{page} in {folder}"


def check_replaceable(folder: Path) -> None:
    for name, sign in _SIGNS.items():
        if (path := folder / name).exists() and not (path.is_file() and sign in path.read_bytes()):
            raise LineageError(f"{path} is not from a batch. Move it, or choose another folder.")


def by_need(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Failed movies first, then those with the most errors expected."""
    return sorted(
        outcomes,
        key=lambda o: -np.nan_to_num(o.entry.provenance.expected_errors) if o.entry else -np.inf,
    )


def keep_conditions(outcomes: Sequence[Outcome], folder: Path) -> None:
    """In a first summary, so that they need not be given again if the batch is stopped."""
    kept = kept_conditions(folder)
    if any(kept.of(each.name) != each.condition for each in outcomes):
        write_summary(outcomes, folder)


def write_summary(outcomes: Sequence[Outcome], folder: Path) -> None:
    rows = [
        {
            "movie": o.name,
            "condition": o.condition,
            "status": str(o.status),
            "expected_errors": None,
        }
        | (movie_row(o.entry) if o.entry else {})
        for o in outcomes
    ]
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        columns[name] = np.array(
            values, float if any(isinstance(v, float) for v in values) else object
        )
    columns["notes"] = np.array([" ".join(o.notes) for o in outcomes], object)
    columns["project"] = np.array([o.project.name if o.entry else "" for o in outcomes], object)
    columns["path"] = np.array([str(o.movie) for o in outcomes], object)
    write_table(columns, folder / SUMMARY, decimals=DECIMALS)


def write_page(
    outcomes: Sequence[Outcome], folder: Path, control: str | None, monitor: Monitor
) -> None:
    """Of the movies in the commonest units, since pixels cannot be compared with µm."""
    entries = [outcome.entry for outcome in outcomes if outcome.entry]
    if not entries:
        return
    units = Counter(entry.units.names for entry in entries).most_common(1)[0][0]
    remarks = [f"{o.name} is left out. {o.notes[-1]}" for o in outcomes if not o.entry]
    for entry in entries:
        if entry.units.names != units:
            remarks.append(
                f"{entry.name} is left out of the report, since it is not measured in "
                f"{' and '.join(units)} like the others. Give the pixel size and the interval."
            )
            monitor.note(remarks[-1])
    entries = [entry for entry in entries if entry.units.names == units]
    if control not in {entry.condition for entry in entries}:
        control = None  # all its movies failed
    write_report(entries, folder / REPORT, control=control, remarks=remarks, monitor=monitor)
