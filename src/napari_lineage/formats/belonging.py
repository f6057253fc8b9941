"""Whether a lineage is of a given movie, going by what its file says and by the pictures."""

from napari_lineage.errors import LineageError
from napari_lineage.formats.contents import Contents, Shape
from napari_lineage.movie import Movie
from napari_lineage.movie.likeness import Likeness, likeness


class Misfit(LineageError):
    """The lineage is of another movie."""


class OtherMovie(Misfit):
    """The cells would fit, so a person who knows better may overrule this."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.cause} Choose its own movie."


def check_belongs(contents: Contents, movie: Movie, name: str) -> None:
    """`contents` count in the movie's pixels, but have the shape and name that their file gave.

    The pictures come first, since movies get renamed and cut, and many are named alike.
    """
    cells = contents.lineage
    if not len(cells):
        return
    seen = likeness(movie, cells.t, cells.yx)
    if seen is Likeness.ON_SOMETHING:
        return
    shape = movie.whole_shape or movie.shape
    if contents.movie_name and movie.path and _stem(contents.movie_name) != _stem(movie.path.name):
        raise OtherMovie(f"{name} was made on {contents.movie_name}, not on {movie.path.name}.")
    if contents.shape and not contents.shape_is_guess and contents.shape != shape:
        raise OtherMovie(
            f"{name} was made on a movie with {_in_words(contents.shape)}, but {movie.name} has "
            f"{_in_words(shape)}."
        )
    if seen is Likeness.ON_NOTHING:
        raise OtherMovie(
            f"The cells of {name} do not lie on anything in {movie.name}, so they seem to be of "
            "another movie, or to have x and y swapped."
        )


def _stem(name: str) -> str:
    """A movie is the same in another container."""
    return name.casefold().rsplit(".", 1)[0].removesuffix(".ome")


def _in_words(shape: Shape) -> str:
    return f"{shape[0]:,} frames of {shape[2]} × {shape[1]} pixels"
