"""The layer that a project's lineage is shown on: its movie, or a blank in its place."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from napari.layers import Image, Layer

from napari_lineage.errors import LineageError
from napari_lineage.formats.belonging import check_belongs
from napari_lineage.formats.contents import Contents
from napari_lineage.gui.sources import BLANK, image_arguments, movie_of
from napari_lineage.lineage import Lineage
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie, open_movie
from napari_lineage.project import Project


def source_of(project: Project, layers: list[Layer], monitor: Monitor) -> Layer:
    """The one of these layers that shows the project's movie, or else a new one."""
    known, forest = project.facts.movie, project.forest
    if known:
        for layer in layers:
            with suppress(LineageError):
                if BLANK not in layer.metadata and known.matches(movie_of(layer)):
                    return layer
        try:
            movie = known.open()
        except LineageError as error:
            monitor.note(f"{error} Press Find movie.")
        else:
            if known.labels:
                return Layer.create(movie, {"name": movie.name, "multiscale": False}, "labels")
            return Image(movie, **image_arguments(movie))
    extent = [int(values.max()) + 2 for values in (forest.t - 1, forest.y, forest.x)]
    blank = np.broadcast_to(np.uint8(0), forest.basis.shape or extent)
    name = project.path.stem
    return Image(blank, name=name, contrast_limits=(0, 1), rgb=False, metadata={BLANK: True})


def open_own_movie(project: Project, path: Path) -> Movie:
    """Refuses a movie that the project is not of."""
    if known := project.facts.movie:
        return known.open(path)
    movie, lineage = open_movie(path), lineage_of(project.forest)
    if not fits(lineage, movie):
        raise LineageError(f"The lineage does not fit into {path.name}. Choose its own movie.")
    check_belongs(Contents(lineage), movie, project.path.name)
    return movie


def fill_blank(layer: Image, movie: Movie) -> None:
    arguments = image_arguments(movie)
    layer.data, layer.name, layer.translate = movie, arguments["name"], arguments["translate"]
    layer.contrast_limits_range = layer.contrast_limits = arguments["contrast_limits"]
    del layer.metadata[BLANK]


def fits(lineage: Lineage, movie: Movie) -> bool:
    """A little slack is for trackers that follow a cell over the border."""
    inside = lineage.yx < 1.05 * np.array(movie.shape[1:])
    return bool(np.all(lineage.t < len(movie)) and inside.all())
