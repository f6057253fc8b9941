"""The score command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option


def score(
    result: Annotated[Path, Argument(help="A lineage in any format, or detections.")],
    truth: Annotated[Path, Argument(help="A lineage in any format.")],
    radius: Annotated[float, Option(help="Pixels within which two cells match.")] = 10.0,
    pixel_size: Annotated[
        float | None, Option(help="In µm, for a file that has its positions in µm.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score a lineage against the truth."""
    import json

    from napari_lineage import exchange, pipeline
    from napari_lineage.cli.progress import progress_bar

    with progress_bar() as monitor:
        both = exchange.in_same_pixels(result, truth, pixel_size=pixel_size, monitor=monitor)
    scores = {k: round(v, 4) for k, v in asdict(pipeline.score(*both, radius=radius)).items()}
    typer.echo(
        json.dumps(scores) if as_json else "\n".join(f"{k:<15}{v}" for k, v in scores.items())
    )
