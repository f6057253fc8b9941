"""What is known about the cells of one movie, wherever it came from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.formats.contents import counted
from napari_lineage.lineage import Lineage
from napari_lineage.movie import Movie, open_movie
from napari_lineage.settings import CELL_SIZE_RANGE, DetectionSettings

# A person vouches for the first two. An unchecked cell is only kept from being taught as none.
KINDS = ("cell", "not-cell", "tracked", "unchecked")
CELL, NOT_CELL, TRACKED, UNCHECKED = range(len(KINDS))
WEIGHTS = np.array([1.0, 1.0, 0.25, 0.0])
# In cell diameters. A touching cell's centre is a whole diameter away, and so stays masked.
REACHES = np.array([0.7, 0.5, 0.7, 0.35])


@dataclass(frozen=True, eq=False)
class Lesson:
    """
    Attributes
    ----------
    marks : places in the movie, and the links between them that a person vouches for.
    kinds : of each mark, indexing `KINDS`.
    complete : (n, 5) boxes (frame, top, left, bottom, right) in which every cell is marked.
    presumed : whether those are only a guess, because a table cannot say.
    settings : the detector that was in use, with any focus and cell size that were set.
    origin : who made the marks, for a model's provenance.
    stored : the frames that hold a picture, if not all do.
    """

    movie: Movie
    marks: Lineage
    kinds: np.ndarray
    complete: np.ndarray = field(default_factory=lambda: np.empty((0, 5)))
    presumed: bool = False
    settings: DetectionSettings = field(default_factory=DetectionSettings)
    stored: np.ndarray | None = None
    origin: str = "corrections"

    @cached_property
    def vouched(self) -> np.ndarray:
        return self.kinds <= NOT_CELL

    @property
    def is_cell(self) -> np.ndarray:
        return np.isin(self.kinds, (CELL, TRACKED))

    @cached_property
    def frames(self) -> np.ndarray:
        """Those that teach something."""
        return np.union1d(self.marks.t[self.kinds != UNCHECKED], self.complete[:, 0]).astype(int)

    @property
    def stored_frames(self) -> np.ndarray:
        return np.arange(len(self.movie)) if self.stored is None else self.stored

    @property
    def teaches(self) -> bool:
        """Tracks alone would only confirm the detector in its ways."""
        return bool(self.vouched.any() or len(self.complete))

    def summary(self) -> str:
        cells, false, tracked, _ = np.bincount(self.kinds, minlength=len(KINDS)).tolist()
        frames = len(np.unique(self.complete[:, 0]))
        parts = (
            (cells, counted(cells, "marked cell")),
            (false, counted(false, "false cell")),
            (tracked, f"{tracked:,} from confident tracks"),
            (frames, f"complete boxes in {counted(frames, 'frame')}"),
        )
        return ", ".join(text for count, text in parts if count) + "."

    def region(self, top: int, left: int, height: int, width: int) -> "Lesson":
        """The same for a part of the view. Marks just beyond it stay, since they may reach in."""
        (y, x), reach = self.marks.yx.T, CELL_SIZE_RANGE[1]
        near = (y > top - reach) & (y < top + height + reach)
        near &= (x > left - reach) & (x < left + width + reach)
        marks = self.marks.select(rows := np.flatnonzero(near))
        return replace(
            self,
            movie=open_movie(self.movie, region=(left, top, width, height)),
            marks=replace(marks, yx=marks.yx - [top, left]),
            kinds=self.kinds[rows],
            complete=self.complete - [0, top, left, top, left],
        )

    def check(self) -> "Lesson":
        name, (frames, height, width), marks = self.movie.name, self.movie.shape, self.marks
        if not self.teaches:
            raise LineageError(
                f"No cells are marked in {name}, so there is nothing to learn. Correct or confirm "
                "some, or mark all the cells in a box."
            )
        if (last := self.frames.max()) >= frames:
            raise LineageError(
                f"The annotations reach frame {last}, but {name} has the frames 0 to {frames - 1}. "
                "Check that they are of this movie, with frames counted from 0."
            )
        outside = ((marks.yx < -2) | (marks.yx > [height + 1, width + 1])).any(1) & self.vouched
        if outside.any():
            y, x = marks.yx[outside][0]
            raise LineageError(
                f"{outside.sum():,} of the annotated points lie outside {name}, which is {width} "
                f"pixels wide and {height} high; the first is at x = {x:g}, y = {y:g}. Check that "
                "they are of this movie, in pixels, and that x and y are not swapped."
            )
        return self


def whole_frames(frames: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Boxes that cover these frames."""
    box = [-0.5, -0.5, shape[-2] - 0.5, shape[-1] - 0.5]
    return np.column_stack([frames, np.tile(box, (len(frames), 1))])


def lesson_of_table(movie: Movie, cells: Lineage, *, complete: bool | None = None) -> Lesson:
    """`complete` says whether a frame with any cells lists them all. None leaves it to be seen."""
    frames = np.unique(cells.t) if complete is not False else np.empty(0)
    marks = Lineage(cells.t, cells.yx, cells.parent)
    boxes = whole_frames(frames, movie.shape)
    return Lesson(
        movie, marks, np.full(len(cells), CELL), boxes, complete is None, origin="table"
    ).check()
