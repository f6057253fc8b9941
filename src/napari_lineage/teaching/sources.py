"""Make lessons of whatever the user names: projects, training sets, and movies with annotations."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from napari_lineage import exchange
from napari_lineage.errors import LineageError
from napari_lineage.formats.contents import needs_pixel_size
from napari_lineage.lineage import Lineage
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie, MovieLike, open_movie
from napari_lineage.project import read_project
from napari_lineage.project.places import SUFFIX
from napari_lineage.settings import Calibration
from napari_lineage.teaching.corrections import lesson_of_forest
from napari_lineage.teaching.fluorescence import Nuclei, lesson_of_nuclei
from napari_lineage.teaching.lesson import Lesson, lesson_of_table
from napari_lineage.teaching.training_set import is_training_set, read_training_set

Source: TypeAlias = MovieLike | Lineage | Nuclei | Lesson


def lessons_of(
    sources: Sequence[Source],
    monitor: Monitor,
    *,
    complete: bool | None = None,
    opener: Callable[[Path], Movie] = open_movie,
) -> list[Lesson]:
    """Each movie is followed by its annotations. `complete` is as for `lesson_of_table`."""
    lessons, waiting = [], list(sources)
    if not waiting:
        raise LineageError("There is nothing to learn from. Give a movie and its annotations.")
    while waiting:
        source = waiting.pop(0)
        path = _path(source)
        if isinstance(source, Lesson):
            lessons.append(source)
        elif path and is_training_set(path):
            lessons.append(read_training_set(path))
        elif path and _is_project(path):
            lessons.append(_lesson_of_project(path, None))
        elif isinstance(source, Lineage | Nuclei) or (path and exchange.is_lineage(path)):
            name = path.name if path else "the annotations"
            raise LineageError(
                f"No movie comes before {name}. Name each movie, then its annotations."
            )
        else:
            movie = opener(path) if path else open_movie(source)
            if not waiting:
                raise _unannotated(movie)
            lessons.append(_lesson_of_pair(movie, waiting.pop(0), complete, monitor))
    return lessons


def are_movie_and_labels(sources: Sequence[Source]) -> bool:
    """Going by their kinds: pictures in the place of annotations can only be labels."""
    return len(sources) == 2 and all(map(_holds_pictures, sources))


def _holds_pictures(source: Source) -> bool:
    if path := _path(source):
        return not (exchange.is_lineage(path) or is_training_set(path))
    return not isinstance(source, Lineage | Nuclei | Lesson)


def _path(source: Source) -> Path | None:
    if not isinstance(source, str | os.PathLike):
        return None
    if not Path(source).exists():
        raise LineageError(f"{source} does not exist. Check the name.")
    return Path(source)


def _is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def _lesson_of_pair(
    movie: Movie, source: Source, complete: bool | None, monitor: Monitor
) -> Lesson:
    if isinstance(source, Nuclei):
        return lesson_of_nuclei(movie, source, monitor)
    if isinstance(source, Lineage):
        return lesson_of_table(movie, source, complete=complete)
    if not (path := _path(source)) or not exchange.is_lineage(path):
        raise _unannotated(movie)
    if _is_project(path):
        return _lesson_of_project(path, movie)
    # Over a whole movie, a point outside is a sign of a mistake, and must not be dropped.
    calibration = Calibration(movie.pixel_size, movie.interval)
    part, is_trusted = movie if movie.whole_shape else None, complete is not None
    contents = exchange.load(path, calibration, part, trust_movie=is_trusted, monitor=monitor)
    if contents.unscaled:
        raise needs_pixel_size(path.name)
    return lesson_of_table(movie, exchange.noted(contents, monitor).lineage, complete=complete)


def _lesson_of_project(path: Path, movie: Movie | None) -> Lesson:
    forest, facts = read_project(path)
    if movie is None:
        if not (facts.movie and facts.movie.path and facts.movie.path.exists()):
            raise LineageError(f"The movie of {path.name} is missing. Name it before the project.")
        movie = facts.movie.open()
    elif facts.movie and not facts.movie.matches(movie):
        if movie.path is None:
            raise LineageError(f"{movie.name} is not the movie that {path.name} was traced on.")
        movie = facts.movie.open(movie.path)  # the project may be of a part of it
    movie = exchange.calibrated(movie, facts.calibration)
    return replace(
        lesson_of_forest(forest, movie, facts), origin=f"corrections in {path.name}"
    ).check()


def _unannotated(movie: Movie) -> LineageError:
    return LineageError(
        f"{movie.name} has no annotations. Follow it with a table of its cells or a project; a "
        "label stack can only be given for a single movie."
    )
