"""The commands that find and link cells."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from napari_lineage.cli.options import (
    Annotations,
    Channel,
    Force,
    Frames,
    LineageOutput,
    OverMovie,
    Region,
    check_lineage_output,
    check_output,
    chosen_movie,
    with_settings,
)
from napari_lineage.errors import LineageError
from napari_lineage.settings import Calibration, DetectionSettings, TracingSettings

if TYPE_CHECKING:
    from napari_lineage.lineage import Lineage
    from napari_lineage.monitor import Monitor
    from napari_lineage.movie import Movie

MoviePath = Annotated[
    Path, Argument(help="A TIFF stack, an OME-Zarr, an AVI or MP4 file, or a folder of frames.")
]


@with_settings
def trace(
    movie: MoviePath,
    *,
    output: LineageOutput,
    detection: DetectionSettings,
    tracing: TracingSettings,
    calibration: Calibration,
    channel: Channel = None,
    frames: Frames = None,
    region: Region = None,
    annotations: Annotations = None,
    save_model: Annotated[
        Path | None, Option(help="Also save the detector with the tracing costs fitted here.")
    ] = None,
    force: Force = False,
) -> None:
    """Find the cells of a movie and link them into lineage trees."""
    inputs = movie, annotations, Path(detection.model)
    check_lineage_output(output, force, *inputs)
    if save_model:
        check_output(save_model, force, *inputs)
        if save_model.resolve() == output.resolve():
            raise LineageError(f"The lineage and the model cannot both be {output}. Rename one.")
    from napari_lineage import exchange, pipeline
    from napari_lineage.cli.progress import progress_bar

    opened = exchange.calibrated(chosen_movie(movie, channel, frames, region), calibration)
    with progress_bar() as monitor:
        annotated = _annotated(annotations, calibration, opened, monitor)
        detector = pipeline.prepare_detector(opened, detection, monitor=monitor)
        result = pipeline.trace(
            opened, detection, tracing, annotations=annotated, detector=detector, monitor=monitor
        )
        exchange.save(
            result,
            output,
            movie=opened,
            segments=getattr(detector, "segments", None),
            detection=detection,
            tracing=tracing,
            focus=detector.focus,
            monitor=monitor,
        )
        if save_model:
            model: Any = detector.model
            replace(model, costs=result.costs).save(save_model)
    typer.echo(f"{result.lineage.summary()}. Wrote {output}")


@with_settings
def detect(
    movie: MoviePath,
    *,
    output: LineageOutput,
    detection: DetectionSettings,
    channel: Channel = None,
    frames: Frames = None,
    region: Region = None,
    force: Force = False,
) -> None:
    """Write the detections that are taken for cells: t,y,x,score."""
    check_lineage_output(output, force, movie, Path(detection.model))
    from napari_lineage import exchange, pipeline
    from napari_lineage.cli.progress import progress_bar

    opened = chosen_movie(movie, channel, frames, region)
    with progress_bar() as monitor:
        found = pipeline.detect(opened, detection, monitor=monitor)
        exchange.save(
            found,
            output,
            movie=opened,
            segments=pipeline.open_segments(opened, detection),
            detection=detection,
            monitor=monitor,
        )
    typer.echo(f"Wrote {len(found):,} detections to {output}")


@with_settings
def link(
    detections: Annotated[
        Path, Argument(help="A CSV with t,y,x and perhaps score, or a label stack.")
    ],
    *,
    output: LineageOutput,
    tracing: TracingSettings,
    calibration: Calibration,
    movie: OverMovie = None,
    channel: Channel = None,
    annotations: Annotations = None,
    force: Force = False,
) -> None:
    """Link detections into lineage trees."""
    check_lineage_output(output, force, detections, annotations, movie)
    from napari_lineage import exchange, pipeline
    from napari_lineage.cli.progress import progress_bar

    labels = None
    if not exchange.is_lineage(detections):
        labels = chosen_movie(detections, None if movie else channel)
    if (opened := chosen_movie(movie, channel) if movie else labels) is not None:
        opened = exchange.calibrated(opened, calibration)
        calibration = Calibration(opened.pixel_size, opened.interval)
        labels = labels if movie else opened
    with progress_bar() as monitor:
        found = exchange.as_detections(labels or detections, monitor, calibration)
        if movie and opened:
            exchange.check_over(found, opened, detections.name)
        annotated = _annotated(annotations, calibration, opened, monitor)
        result = pipeline.link(found, tracing, annotations=annotated, monitor=monitor)
        exchange.save(
            result,
            output,
            **asdict(calibration),
            movie=opened,
            segments=labels.frame if labels else None,
            tracing=tracing,
            monitor=monitor,
        )
    typer.echo(f"{result.lineage.summary()}. Wrote {output}")


def _annotated(
    path: Path | None, calibration: Calibration, movie: "Movie | None", monitor: "Monitor"
) -> "Lineage | None":
    from napari_lineage import exchange

    return exchange.as_lineage(path, movie, monitor, calibration) if path else None
