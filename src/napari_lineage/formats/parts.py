"""Between the frames and pixels of a whole movie and those of a part of it."""

from dataclasses import replace

import numpy as np

from napari_lineage.formats.belonging import Misfit, check_belongs
from napari_lineage.formats.contents import Contents, counted, shifted
from napari_lineage.movie import Movie

_MARGIN = 2  # pixels; a centre may be measured just outside the picture


def in_whole(contents: Contents, movie: Movie) -> Contents:
    (first, top, left), shape = movie.origin, movie.whole_shape or movie.shape
    segments = contents.segments

    def placed(t: int) -> np.ndarray:
        assert segments
        part = segments(t - first)
        whole = np.zeros(shape[1:], part.dtype)
        whole[top : top + part.shape[0], left : left + part.shape[1]] = part
        return whole

    return replace(
        contents.of_movie(shape, movie.path),
        lineage=shifted(contents.lineage, movie.origin),
        segments=placed if segments else None,
    )


def in_part(contents: Contents, movie: Movie, name: str, *, trusting: bool = False) -> Contents:
    """Cells that lie outside the movie are left out. Unless `trusting`, it must be their movie."""
    lineage = shifted(contents.lineage, -np.array(movie.origin))
    margin = 0.5 if movie.whole_shape else _MARGIN
    inside = (lineage.t >= 0) & (lineage.t < len(movie))
    inside &= np.all((lineage.yx >= -margin) & (lineage.yx < np.add(movie.shape[1:], margin)), 1)
    if inside.sum() < len(inside) / 2 and (not movie.whole_shape or not inside.any()):
        raise Misfit(
            f"Most cells of {name} lie outside {movie.name}. Check that they are of this movie, "
            "and their units."
        )
    fits = contents.shape and contents.shape[1:] == movie.shape[1:] and not any(movie.origin)
    segments = contents.segments if fits else None
    if outside := int(np.sum(~inside)):
        lineage = lineage.select(np.flatnonzero(inside))
        contents = contents.remarking(
            f"Left out {counted(outside, 'cell')} outside the movie's frames or picture."
        )
    contents = replace(contents, lineage=lineage, segments=segments)
    if not trusting:
        check_belongs(contents, movie, name)
    return contents.of_movie(movie.shape, movie.path)
