"""Work on a movie's frames side by side."""

from collections.abc import Callable
from typing import TypeVar

from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie
from napari_lineage.parallel import in_parallel

Result = TypeVar("Result")
_PIXELS_AT_ONCE = 32_000_000  # which bounds the memory


def each_frame(
    movie: Movie, work: Callable[[int], Result], stage: str, monitor: Monitor
) -> list[Result]:
    fitting = _PIXELS_AT_ONCE // (movie.shape[1] * movie.shape[2])
    return in_parallel(work, range(len(movie)), monitor, stage=stage, at_once=fitting)
