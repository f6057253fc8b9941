"""The report command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from napari_lineage.cli.options import (
    Force,
    Frames,
    Output,
    Region,
    check_output,
    part_from,
    with_settings,
)
from napari_lineage.errors import LineageError
from napari_lineage.settings import Calibration

ConditionsTable = Annotated[
    Path | None, Option("--conditions", help="A CSV file with the columns movie and condition.")
]
Groups = Annotated[
    list[str] | None,
    Option(
        "--group",
        metavar="CONDITION=MOVIES",
        help="Names, wells or patterns, as in 'control=A1,A2,ctrl*'. Repeat it.",
    ),
]
Control = Annotated[
    str | None,
    Option(help="The condition to compare with. By default one named so, or else the first."),
]


@with_settings
def report(
    lineages: Annotated[
        list[Path],
        Argument(help="Projects, lineage files, a batch's folder, or a folder for each condition."),
    ],
    *,
    output: Output,
    calibration: Calibration,
    conditions: ConditionsTable = None,
    groups: Groups = None,
    control: Control = None,
    confirmed: Annotated[bool, Option("--confirmed", help="Only confirmed lineages.")] = False,
    frames: Frames = None,
    region: Region = None,
    keep_drift: Annotated[
        bool, Option("--keep-drift", help="Count the movement that all cells share.")
    ] = False,
    tables: Annotated[Path | None, Option(help="Also write tidy tables into this folder.")] = None,
    figures: Annotated[Path | None, Option(help="Also write each plot into this folder.")] = None,
    figure_kind: Annotated[str, Option(help="svg, pdf or png.")] = "svg",
    video: Annotated[
        Path | None, Option(help="Also write the movie with its tracks, as MP4.")
    ] = None,
    movie: Annotated[Path | None, Option(help="For --video, unless a project knows it.")] = None,
    force: Force = False,
) -> None:
    """Write statistics and plots as one HTML page, and compare conditions."""
    check_output(output, force)
    if video:
        check_output(video, force, movie)
        if len(lineages) > 1:
            raise LineageError("A video shows one movie. Give one lineage, or leave --video out.")
    from napari_lineage import reporting
    from napari_lineage.analysis.measures import HEADLINES, MEASURES
    from napari_lineage.analysis.scope import Scope
    from napari_lineage.cli.progress import progress_bar

    def check(path: Path) -> None:
        if path.parent.exists():
            check_output(path, force)

    scope = Scope.of(confirmed=confirmed, keep_drift=keep_drift, **part_from(frames, region))
    with progress_bar() as monitor:
        if video:
            reporting.film(
                lineages[0], video, movie, calibration=calibration, scope=scope, monitor=monitor
            )
        entries = reporting.report(
            lineages,
            output,
            conditions=conditions_from(conditions, groups),
            control=control,
            calibration=calibration,
            scope=scope,
            tables=tables,
            figures=figures,
            figure_kind=figure_kind,
            check=check,
            monitor=monitor,
        )
    for entry in entries:
        found = ", ".join(f"{MEASURES[key].label.lower()}: {entry.text(key)}" for key in HEADLINES)
        typer.echo(f"{entry.name}{f' ({entry.condition})' if entry.condition else ''} – {found}")
    typer.echo(f"Wrote {', '.join(map(str, filter(None, (output, tables, figures, video))))}")


def conditions_from(table: Path | None, groups: list[str] | None) -> Path | dict[str, str] | None:
    if not groups:
        return table
    if table:
        raise LineageError("Both --conditions and --group are given. Leave one out.")
    rules: dict[str, str] = {}
    for group in groups:
        condition, _, movies = (part.strip() for part in group.rpartition("="))
        if not (condition and movies):
            raise LineageError(f"'{group}' is not a group. Write it as in 'control=A1,A2'.")
        for movie in filter(None, map(str.strip, movies.split(","))):
            if rules.setdefault(movie, condition) != condition:
                raise LineageError(f"{movie} is in two groups. Take it out of one.")
    return rules
