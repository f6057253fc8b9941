"""Turn whatever the user has into a `Movie`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.files import explaining_refusals
from napari_lineage.movie.arrays import from_array
from napari_lineage.movie.axes import SeveralChannels
from napari_lineage.movie.folder import open_folder, open_picture
from napari_lineage.movie.frame_names import PICTURE_SUFFIXES
from napari_lineage.movie.frames import Movie
from napari_lineage.movie.part import part_of

__all__ = ["MOVIE_SUFFIXES", "MovieLike", "from_array", "is_zarr", "open_channels", "open_movie"]

MovieLike: TypeAlias = Movie | str | os.PathLike[str] | np.ndarray

VIDEO_SUFFIXES = (".avi", ".mp4", ".m4v", ".mov")
MOVIE_SUFFIXES = (*PICTURE_SUFFIXES, *VIDEO_SUFFIXES)
COLOURS = {"All colours": None, "Red": 0, "Green": 1, "Blue": 2}


def open_movie(
    source: MovieLike,
    *,
    channel: int | None = None,
    frames: Sequence[int] | None = None,
    region: Sequence[int] | None = None,
) -> Movie:
    """Open a file, a folder or an array, without loading it.

    Parameters
    ----------
    channel : from 0. Without it, the colours of an RGB movie are mixed.
    frames : (first, last), from 0.
    region : (x, y, width, height) in pixels.
    """
    if isinstance(source, Movie):
        movie = source
    elif isinstance(source, str | os.PathLike):
        path = Path(source)
        movie = replace(_open(path, channel), path=path, options={"channel": channel})
    else:
        array = source if hasattr(source, "dtype") else np.asarray(source)
        movie = from_array(array, channel=channel)
    return part_of(movie, frames, region)


def open_channels(path: Path, *, colours: bool = False) -> dict[str, Movie]:
    """Each channel by a name of its own; a movie with just one has the name ''.

    With `colours`, those of an RGB movie count as channels.
    """
    try:
        movie = open_movie(path)
    except SeveralChannels as several:
        return {
            f"{channel} {label}".strip(): open_movie(path, channel=channel)
            for channel, label in enumerate(several.channels)
        }
    if colours:
        with suppress(LineageError):
            return {name: open_movie(path, channel=colour) for name, colour in COLOURS.items()}
    return {"": movie}


def is_zarr(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


@explaining_refusals()
def _open(path: Path, channel: int | None) -> Movie:
    if not path.exists():
        raise LineageError(f"{path} does not exist. Check the name.")
    if is_zarr(path):
        from napari_lineage.movie.ome_zarr import open_zarr

        return open_zarr(path, channel)
    if path.is_dir():
        return open_folder(path, channel)
    path.open("rb").close()  # or a decoder would take a forbidden file for a damaged one
    if path.suffix.lower() in VIDEO_SUFFIXES:
        from napari_lineage.movie.video import open_video

        return open_video(path, channel)
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return open_picture(path, channel)
    raise LineageError(
        f"{path.name} is not a kind of movie that can be opened. Save it as TIFF, OME-Zarr, AVI or "
        "MP4, or open it in napari with a plugin for its format."
    )
