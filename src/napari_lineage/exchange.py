"""Lineages and detections to and from files of any kind, for both front ends.

A file counts frames and pixels in the whole movie, even if only a part of it was traced.
"""

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.files import explaining_refusals
from napari_lineage.formats import kinds
from napari_lineage.formats.contents import (
    Contents,
    Segments,
    needs_pixel_size,
    preferring,
    shifted,
)
from napari_lineage.formats.headings import ColumnMap
from napari_lineage.formats.parts import in_part, in_whole
from napari_lineage.lineage import Detections, Lineage
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.lineage.forest import Forest
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie, MovieLike, open_movie
from napari_lineage.movie.frames import origin_of
from napari_lineage.settings import Calibration, DetectionSettings, TracingSettings
from napari_lineage.tracing.result import Tracing

if TYPE_CHECKING:
    from napari_lineage.project import Facts

PathLike: TypeAlias = str | os.PathLike[str]


@explaining_refusals()
def load(
    path: PathLike,
    calibration: Calibration | None = None,
    movie: Movie | None = None,
    *,
    columns: ColumnMap | None = None,
    trust_movie: bool = False,
    monitor: Monitor | None = None,
) -> Contents:
    """Read a lineage of any format, with its calibration and remarks for the user.

    Parameters
    ----------
    calibration : converts physical units, and wins over the file's and the movie's.
    movie : that the lineage must lie over. Of a part of a movie, only its cells are kept.
    columns : for a table whose headings do not tell.
    trust_movie : take it to be the lineage's movie, whatever the file or the pictures say.
    """
    path, monitor, known = Path(path), monitor or Monitor(), _known(calibration, movie)
    if not path.exists():
        raise LineageError(f"{path} does not exist. Check the name.")
    kind = kinds.kind_to_read(path)
    if kind is None:
        raise LineageError(
            f"{path.name} is not a kind of lineage that can be opened. Choose a CSV table, GEFF, "
            "TrackMate XML, a Cell Tracking Challenge folder or a project."
        )
    monitor.step(f"Reading {path.name}", 0, 1)
    if kind is kinds.PROJECT:
        from napari_lineage.project import read_project

        forest, facts = read_project(path)
        trust_movie = trust_movie or bool(movie and facts.movie and facts.movie.matches(movie))
        contents = project_contents(forest, facts)
        contents = replace(contents, calibration=preferring(known, contents.calibration))
    else:
        further = (columns,) if kind is kinds.TABLE else ()
        contents = _module(kind).read(path, known, monitor, *further)
    if contents.unscaled and movie is not None:
        raise needs_pixel_size(path.name)
    if contents.unscaled:
        return contents.remarking(
            f"{path.name} has its positions in µm and no pixel size, so a pixel is taken to be "
            "1 µm. Give the pixel size to lay them over their movie."
        )
    return contents if movie is None else in_part(contents, movie, path.name, trusting=trust_movie)


@explaining_refusals()
def save(
    lineage: Lineage | Tracing | Detections,
    path: PathLike,
    *,
    pixel_size: float | None = None,
    interval: float | None = None,
    movie: Movie | None = None,
    segments: Segments | None = None,
    detection: DetectionSettings | None = None,
    tracing: TracingSettings | None = None,
    focus: float = 0.0,
    monitor: Monitor | None = None,
) -> None:
    """Write the format that the extension names: .csv, .geff, .ctc, .xml or .lineage.

    Parameters
    ----------
    lineage : or a tracer's whole result, all of which a project keeps, or cells without links.
    pixel_size, interval : µm and minutes; by default the movie's.
    movie : that was traced.
    segments : gives each frame's label image, for masks that are not discs. For a movie that is
        itself a label stack, it is ``movie.frame``.
    detection, tracing, focus : the settings and the focus that was found, which a project keeps.
    """
    path, calibration = Path(path), _known(Calibration(pixel_size, interval), movie)
    kind = kinds.kind_to_write(path)
    if isinstance(lineage, Detections):
        if kind is kinds.TABLE:
            from napari_lineage.formats.points_csv import write_detections

            write_detections(lineage, path, movie.origin if movie else (0, 0, 0))
            return
        lineage = Tracing(_unlinked(lineage), lineage, np.arange(len(lineage)))
    if kind is kinds.PROJECT:
        from napari_lineage.project import Facts, MovieReference, save_project

        reference = MovieReference.of(movie, labels=segments == movie.frame) if movie else None
        settings = detection or DetectionSettings(), tracing or TracingSettings()
        save_project(lineage, path, Facts(reference, calibration, *settings, focus))
        return
    shape = lineage.detections.shape if isinstance(lineage, Tracing) else None
    cells = lineage.lineage if isinstance(lineage, Tracing) else lineage
    contents = Contents(cells, calibration, shape, segments=segments)
    write(in_whole(contents, movie) if movie else contents, path, monitor)


def write(contents: Contents, path: Path, monitor: Monitor | None = None) -> None:
    """Write what `load` gave."""
    kind = kinds.kind_to_write(path)
    if kind is kinds.PROJECT:
        from napari_lineage.project import Facts, Project
        from napari_lineage.proofreading.planting import plant

        shape = contents.extent() if contents.shape and not contents.shape_is_guess else None
        facts = Facts(calibration=contents.calibration)
        Project.create(path, plant(contents.lineage, shape), facts).close()
    else:
        _module(kind).write(contents, path, monitor or Monitor())


def as_lineage(
    source: Lineage | PathLike,
    movie: Movie | None = None,
    monitor: Monitor | None = None,
    calibration: Calibration | None = None,
) -> Lineage:
    """As `load`, but the remarks go to the monitor."""
    if isinstance(source, Lineage):
        return source
    return noted(load(source, calibration, movie, monitor=monitor), monitor).lineage


def in_same_pixels(
    *sources: Lineage | PathLike, pixel_size: float | None = None, monitor: Monitor | None = None
) -> list[Lineage]:
    """Lineages of one movie, so that one's pixel size converts another's µm."""
    known = Calibration(pixel_size)
    loaded = [
        Contents(source) if isinstance(source, Lineage) else load(source, known, monitor=monitor)
        for source in sources
    ]
    sizes = [each.calibration.pixel_size for each in loaded if not each.unscaled]
    for number, source in enumerate(sources):
        if sizes and loaded[number].unscaled and not isinstance(source, Lineage):
            if not any(sizes):
                raise needs_pixel_size(Path(source).name)
            loaded[number] = load(source, Calibration(next(filter(None, sizes))), monitor=monitor)
    return [noted(each, monitor).lineage for each in loaded]


def as_detections(
    source: Detections | MovieLike, monitor: Monitor, calibration: Calibration | None = None
) -> Detections:
    """From a table, a stack of label images, or the cells of any lineage."""
    if isinstance(source, Detections):
        return source
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if path is None or not is_lineage(path):
        from napari_lineage.detection.labels import measure_labels

        return measure_labels(open_movie(source), monitor)
    if kinds.kind_to_read(path) is kinds.TABLE:
        from napari_lineage.formats.points_csv import read_detections

        return read_detections(path, calibration, monitor)
    contents = load(path, calibration, monitor=monitor)
    if contents.unscaled:
        raise needs_pixel_size(path.name)
    cells = contents.lineage
    area = cells.columns.get("area", np.zeros(1))
    return Detections(
        cells.t, cells.yx, np.ones(len(cells)), {"area": area} if np.all(area > 0) else {}
    )


def check_over(found: Detections, movie: Movie, name: str) -> None:
    """That they are of this movie."""
    in_part(Contents(_unlinked(found), shape=found.shape), movie, name)


def project_contents(forest: Forest, facts: "Facts") -> Contents:
    contents = Contents(lineage_of(forest), facts.calibration, forest.basis.shape)
    if not (movie := facts.movie):
        return replace(contents, shape_is_guess=True)
    origin = origin_of(movie.options)
    frames, height, width = np.add(movie.shape, origin).tolist()
    return replace(
        contents.of_movie(movie.whole_shape or (frames, height, width), movie.path),
        lineage=shifted(contents.lineage, origin),
        shape_is_guess="region" in movie.options and not movie.whole_shape,
    )


def is_lineage(path: Path) -> bool:
    """Going by its name, or by the names inside it."""
    return kinds.kind_to_read(path) is not None


def calibrated(movie: Movie, calibration: Calibration) -> Movie:
    """What the user gave wins over what the file says."""
    return replace(movie, **vars(_known(calibration, movie)))


def noted(contents: Contents, monitor: Monitor | None) -> Contents:
    for remark in contents.remarks:
        (monitor or Monitor()).note(remark)
    return contents


def _unlinked(found: Detections) -> Lineage:
    return Lineage(found.t, found.yx, np.full(len(found), -1), found.cues)


def _known(calibration: Calibration | None, movie: Movie | None) -> Calibration:
    stated = Calibration(movie.pixel_size, movie.interval) if movie else Calibration()
    return preferring(calibration or Calibration(), stated)


def _module(kind: kinds.Kind) -> Any:
    return import_module(f"napari_lineage.formats.{kind.module}")
