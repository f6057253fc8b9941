"""Tables and figures as files in a folder."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from napari_lineage.analysis.measures import MEASURES, Statistics
from napari_lineage.analysis.plots.chart import Chart
from napari_lineage.analysis.report import Entry
from napari_lineage.analysis.tidy import TABLES, Columns
from napari_lineage.analysis.units import Units
from napari_lineage.errors import LineageError
from napari_lineage.formats.spreadsheet import write_table
from napari_lineage.monitor import Monitor

DECIMALS = 6


class Tables:
    """Joins the tables of all movies. Those of cells are large, so each is a file of its own."""

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self._folder, self._alone = folder, len(names) == 1
        self._parts: dict[str, list[Columns]] = {kind: [] for kind in TABLES if kind != "cells"}
        joined = [folder / f"{kind}.csv" for kind in (*self._parts, "movies")]
        self.files = [*map(self._file_of_cells, names), *joined]

    def add(self, statistics: Statistics, entry: Entry, monitor: Monitor) -> None:
        make_folder(self._folder)
        for kind, tabulate in TABLES.items():
            monitor.check()
            table = tabulate(statistics)
            rows = len(next(iter(table.values())))
            for column, text in ("movie", entry.name), ("condition", entry.condition):
                table[column] = np.broadcast_to(np.array(text, object), rows)
            if kind in self._parts:
                self._parts[kind].append(table)
            else:
                write_table(
                    table, self._file_of_cells(entry.name), decimals=DECIMALS, monitor=monitor
                )

    def finish(self, entries: Sequence[Entry], monitor: Monitor) -> None:
        movies = [{k: np.array([v]) for k, v in movie_row(entry).items()} for entry in entries]
        for kind, parts in (self._parts | {"movies": movies}).items():
            write_table(
                _joined(parts), self._folder / f"{kind}.csv", decimals=DECIMALS, monitor=monitor
            )

    def _file_of_cells(self, name: str) -> Path:
        return self._folder / ("cells.csv" if self._alone else f"cells {name}.csv")


def movie_row(entry: Entry) -> dict[str, object]:
    made = entry.provenance
    return {
        "movie": entry.name,
        "condition": entry.condition,
        "expected_errors": round(made.expected_errors, 1),
        "corrections": made.corrections,
        "confirmed_percent": entry.confirmed,
        **{f"{name}_count": count for name, count in entry.counts.items()},
        **{_header(key, entry.units): value for key, value in entry.values.items()},
    }


def figure_files(names: Iterable[str], folder: Path, kind: str) -> dict[str, Path]:
    return {name: folder / f"{name}.{kind}" for name in names}


def write_figures(charts: Mapping[str, Chart], folder: Path, kind: str, monitor: Monitor) -> None:
    from napari_lineage.analysis.plots.figures import save_figure

    make_folder(folder)
    for done, (name, path) in enumerate(figure_files(charts, folder, kind).items()):
        monitor.step("Drawing the figures", done, len(charts))
        save_figure(charts[name], path)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LineageError(
            f"The folder {folder} could not be made ({error.strerror}). Choose another place."
        ) from error


def _header(key: str, units: Units) -> str:
    return units.column(key, MEASURES[key].unit)


def _joined(parts: Sequence[Columns]) -> Columns:
    import pandas as pd

    table = pd.concat(map(pd.DataFrame, parts))
    return {name: table[name].to_numpy() for name in table}
