"""The solve command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from napari_lineage.cli.options import Force, Output, check_output
from napari_lineage.settings import TracingSettings


def solve(
    folder: Annotated[Path, Argument(help="Holds nodes.csv and edges.csv.")],
    output: Output,
    birth: Annotated[float, Option(help="Cost for each node of a cell without a parent.")] = 5.0,
    termination: Annotated[float, Option(help="Cost for each node of one without children.")] = 5.0,
    solver: Annotated[
        str, Option(help="default (KLB), exact (HiGHS) or greedy (GLA).")
    ] = "default",
    time_limit: Annotated[
        float, Option(help="Seconds for the exact solver.")
    ] = TracingSettings.time_limit,
    force: Force = False,
) -> None:
    """Solve a bare moral lineage tracing problem, and write each edge's label: 1 for cut."""
    import time

    from napari_lineage.cli.progress import progress_bar
    from napari_lineage.formats.mltp import read_instance, write_labels
    from napari_lineage.tracing import mltp

    settings = TracingSettings(solver=solver, time_limit=time_limit)
    check_output(output, force, folder / "nodes.csv", folder / "edges.csv")
    instance, began = read_instance(folder, birth, termination), time.perf_counter()
    with progress_bar() as monitor:
        forest = mltp.solve(
            instance, settings.solver, time_limit=settings.time_limit, monitor=monitor
        )
    seconds = time.perf_counter() - began
    write_labels(instance.cut(forest), output)
    typer.echo(f"Objective {instance.objective(forest):.3f} in {seconds:.2f} s. Wrote {output}")
