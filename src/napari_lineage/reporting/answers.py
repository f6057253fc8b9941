"""`measure`, `report` and `film`, for both front ends and the Python API."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from napari_lineage.analysis.measures import Statistics
from napari_lineage.analysis.plots.chart import FIGURE_KINDS
from napari_lineage.analysis.report import Entry, charts_for, check_page, check_units, write_report
from napari_lineage.analysis.scope import Scope
from napari_lineage.errors import LineageError
from napari_lineage.exchange import PathLike
from napari_lineage.files import check_not_input, check_writable
from napari_lineage.formats.kinds import parts_of
from napari_lineage.lineage import Lineage
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie, MovieLike, open_movie
from napari_lineage.project.places import SUFFIX
from napari_lineage.project.project import read_facts
from napari_lineage.reporting.conditions import Conditions, ConditionsLike
from napari_lineage.reporting.exports import Tables, figure_files, write_figures
from napari_lineage.reporting.finding import find_lineages
from napari_lineage.reporting.subject import Subject
from napari_lineage.settings import Calibration


def measure(
    lineage: Lineage | PathLike,
    calibration: Calibration | None = None,
    *,
    scope: Scope | None = None,
) -> Statistics:
    """Measure a lineage, a lineage file or a project. The result's `values` has the measures."""
    source = lineage if isinstance(lineage, Lineage) else Path(lineage)
    return Subject.read(source, calibration).measure(scope)


def report(
    lineages: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    conditions: ConditionsLike = None,
    control: str | None = None,
    calibration: Calibration | None = None,
    scope: Scope | None = None,
    tables: PathLike | None = None,
    figures: PathLike | None = None,
    figure_kind: str = "svg",
    check: Callable[[Path], None] = lambda _: None,
    monitor: Monitor | None = None,
) -> list[Entry]:
    """Write one HTML page about projects, lineage files, or folders of them.

    Parameters
    ----------
    conditions : a table's path, or the condition for each movie, well, folder or pattern.
    control : the condition with which the others are compared.
    calibration : takes the place of the files' own.
    tables, figures : folders, to write those too.
    check : is told of each file before it is written, and may refuse by raising.
    """
    monitor, output, rules = monitor or Monitor(), Path(output), Conditions(conditions)
    inputs = [Path(conditions)] if isinstance(conditions, str | os.PathLike) else []
    found = find_lineages(as_paths(lineages), but=inputs)
    inputs += [part for each in found for part in parts_of(each.path)]
    if figure_kind not in FIGURE_KINDS:
        raise LineageError(f"There are no {figure_kind} figures. Choose svg, pdf or png.")
    check_page(output)
    writer = None if tables is None else Tables(Path(tables), [each.name for each in found])
    for path in [output, *(writer.files if writer else ())]:
        check_not_input(path, *inputs)
        check(path)
    check_writable(output)

    entries: list[Entry] = []
    for path, name, condition in found:
        monitor.step("Measuring", len(entries), len(found))
        subject = Subject.read(path, calibration, monitor, assess=True)
        movie = subject.movie.path if subject.movie else None
        condition = rules.of(name, path, movie, default=condition)
        statistics = subject.measure(scope, monitor)
        entries.append(Entry.of(statistics, name, condition, subject.provenance))
        check_units([entries[0], entries[-1]])
        if writer:
            writer.add(statistics, entries[-1], monitor)
        del subject, statistics  # or two movies would be in memory at once
    for remark in rules.mismatches():
        monitor.note(remark)
    if writer:
        writer.finish(entries, monitor)
    if figures is not None:
        charts = charts_for(entries, control)
        for path in figure_files(charts, Path(figures), figure_kind).values():
            check(path)
        write_figures(charts, Path(figures), figure_kind, monitor)
    write_report(entries, output, scope=scope, control=control, monitor=monitor)
    return entries


def film(
    lineage: PathLike,
    output: PathLike,
    movie: MovieLike | None = None,
    *,
    calibration: Calibration | None = None,
    scope: Scope | None = None,
    monitor: Monitor | None = None,
) -> None:
    """Write the movie with the tracks drawn on, as MP4. A project knows its own movie."""
    from napari_lineage.analysis.film import check_film, write_film

    path, monitor = Path(lineage), monitor or Monitor()
    reference = read_facts(path).movie if path.suffix.lower() == SUFFIX else None
    if reference and (movie is None or isinstance(movie, str | os.PathLike)):
        frames = reference.open(None if movie is None else Path(movie))
    elif movie is None:
        raise LineageError(f"{path.name} does not say which movie it is of. Name the movie.")
    else:
        frames = open_movie(movie)
    check_film(Path(output), frames)
    statistics = Subject.read(path, calibration, monitor, over=frames).measure(scope, monitor)
    write_film(frames, statistics, Path(output), monitor)


def refocused(movie: Movie, focus: float) -> Movie:
    """As the Refocused layer shows it. Its frames may be smaller than its shape says."""
    from napari_lineage.detection.survey import patched
    from napari_lineage.optics.view import refocused_view

    return replace(movie, read=lambda t: refocused_view(patched(movie.frame(t)), focus))


def as_paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    paths = [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))
    if not paths:
        raise LineageError("No file was given. Name at least one.")
    return paths
