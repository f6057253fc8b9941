"""What a lineage file holds, whatever its format."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.lineage import Lineage
from napari_lineage.settings import Calibration

Segments: TypeAlias = Callable[[int], np.ndarray]  # gives a frame's label image
Shape: TypeAlias = tuple[int, int, int]

MOST_CELLS = 20_000_000
_ALL = slice(None)
_RADIUS = 5.0  # pixels, of a cell that has no area


@dataclass(frozen=True, eq=False)
class Contents:
    """
    Attributes
    ----------
    shape : (frames, height, width) of the movie, where it is known.
    shape_is_guess : it only has room for the cells, and says nothing of their movie.
    movie_name, movie_path : of the movie's file, as far as they are known.
    segments : the cells' outlines, where there are any.
    remarks : what the user should know about how the file was read.
    unscaled : the file is in µm and no pixel size is known, so a pixel was taken to be 1 µm.
    """

    lineage: Lineage
    calibration: Calibration = field(default_factory=Calibration)
    shape: Shape | None = None
    movie_path: Path | None = None
    segments: Segments | None = None
    remarks: tuple[str, ...] = ()
    unscaled: bool = False
    shape_is_guess: bool = False
    movie_name: str = ""

    def remarking(self, *remarks: str) -> "Contents":
        return replace(self, remarks=(*self.remarks, *filter(None, remarks)))

    def of_movie(self, shape: Shape, path: Path | None) -> "Contents":
        name = path.name if path else ""
        return replace(self, shape=shape, shape_is_guess=False, movie_path=path, movie_name=name)

    def extent(self) -> Shape:
        """The movie's shape, or else one that has room for every cell."""
        lineage = self.lineage
        frames = int(lineage.t.max(initial=0)) + 1
        if self.shape:
            return max(frames, self.shape[0]), *self.shape[1:]
        height, width = (lineage.yx + self.radii()[:, None]).max(0, initial=0)
        return frames, int(height) + 2, int(width) + 2

    def radii(self, rows: np.ndarray | slice = _ALL) -> np.ndarray:
        area = self.lineage.columns.get("area", np.broadcast_to(0.0, len(self.lineage)))[rows]
        return np.sqrt(np.where(area > 0, area / np.pi, _RADIUS**2))


def shifted(lineage: Lineage, offset: Shape | np.ndarray) -> Lineage:
    """By (frames, y, x)."""
    if not np.any(offset):
        return lineage
    return replace(lineage, t=lineage.t + offset[0], yx=lineage.yx + offset[1:])


def preferring(first: Calibration, second: Calibration) -> Calibration:
    return Calibration(first.pixel_size or second.pixel_size, first.interval or second.interval)


def check_count(name: str, count: int) -> None:
    if count > MOST_CELLS:
        raise LineageError(
            f"{name} has more than {MOST_CELLS:,} cells or links, which is the limit. Split it."
        )


def check_bytes(path: Path, gigabytes: int) -> None:
    if path.stat().st_size > gigabytes * 10**9:
        raise LineageError(f"{path.name} is larger than the limit of {gigabytes} GB. Split it.")


class NeedsPixelSize(LineageError):
    """The window answers it by asking."""


def needs_pixel_size(name: str) -> LineageError:
    return NeedsPixelSize(
        f"{name} has its positions in µm, so they cannot be placed without the movie's pixel size. "
        "Give the pixel size."
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
