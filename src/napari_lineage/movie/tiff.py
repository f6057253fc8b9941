"""TIFF stacks: plain, ImageJ's and OME."""

import struct
import threading
import weakref
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from napari_lineage.errors import LineageError
from napari_lineage.movie.axes import check_slices_are_time, chosen_channel, frame_index, one_colour
from napari_lineage.movie.frames import Movie, check_size, damaged
from napari_lineage.movie.tiff_metadata import describe

_KIND = "a TIFF file"
_MOST_CHANNELS = 7  # that ImageJ shows in one picture


def open_tiff(path: Path, channel: int | None = None) -> Movie:
    try:
        file = tifffile.TiffFile(path)
    except (OSError, ValueError, struct.error, tifffile.TiffFileError) as error:
        raise damaged(path, _KIND) from error
    try:
        movie = _movie(file, path, channel)
    except BaseException as error:
        file.close()
        if isinstance(error, Exception) and not isinstance(error, LineageError):
            raise damaged(path, _KIND) from error
        raise
    weakref.finalize(movie.read, file.close)
    return movie


def _movie(file: tifffile.TiffFile, path: Path, channel: int | None) -> Movie:
    if _is_cut_short(file):
        raise damaged(path, _KIND)
    series: Any = file.series[0]
    keyframe, lock, name = series.keyframe, threading.Lock(), path.name
    pages, axes, shape = series.pages, series.axes, series.shape
    if len(file.series) > 1:
        pages, axes, shape = file.pages, "T" + keyframe.axes, (len(file.pages), *keyframe.shape)
        _check_one_movie(file, path)
    # tifffile stores an array of three or four frames as planes of colour, and notes its shape.
    planes_are_frames = axes in ("SYX", "TYX") and keyframe.axes == "SYX" and file.is_shaped
    axes, shape = axes[: -len(keyframe.axes)], shape[: -len(keyframe.axes)]
    if axes == "C" and shape[0] > _MOST_CHANNELS:
        axes = "T"  # tifffile labels frames as channels unless it is told their axes
    lengths = dict(zip(axes, shape, strict=True))
    calibration, depth, labels = describe(file)
    colour, plane = (None, channel) if "C" in axes else (channel, None)
    labels = (labels + [""] * lengths.get("C", 1))[: lengths.get("C", 1)]
    count, index = frame_index(name, axes, shape, chosen_channel(name, labels, plane))
    if lengths.get("Z", 1) > 1:
        check_slices_are_time(name, depth, calibration)
    count = keyframe.shape[0] if planes_are_frames else count
    size = count, keyframe.imagelength, keyframe.imagewidth
    check_size(name, size)

    def read(t: int) -> np.ndarray:
        number = int(np.ravel_multi_index(index(t), shape)) if shape else 0
        with lock:
            if series.is_truncated:  # ImageJ lists only the first page of a file over 4 GB
                file.filehandle.seek(series.dataoffset + number * keyframe.nbytes)
                picture = file.filehandle.read_array(
                    file.byteorder + series.dtype.char, keyframe.size
                )
            else:
                picture = _decode(pages[number], name)
        picture = picture.reshape(keyframe.shape)
        if planes_are_frames:
            picture = picture[t]
        elif keyframe.axes[0] == "S":
            picture = np.moveaxis(picture, 0, -1)
        return one_colour(name, picture, colour)

    first = read(0)
    frames = read if count > 1 else lambda _: first.copy()  # as in a folder: decoded only once
    return Movie(
        frames, size, first.dtype, name, calibration.pixel_size, calibration.interval, path
    )


def _decode(page: Any, name: str) -> np.ndarray:
    if page is None:
        raise LineageError(f"{name} continues in a file that is missing. Copy them all together.")
    if not page.parent.filehandle.closed:
        return page.asarray()
    page.parent.filehandle.open()  # one of the further files of an OME-TIFF
    try:
        return page.asarray()
    finally:
        page.parent.filehandle.close()


def _check_one_movie(file: tifffile.TiffFile, path: Path) -> None:
    """Frames that were appended one or a few at a time form many series, but one movie."""
    frame = file.series[0].keyframe.shape
    if any(series.keyframe.shape != frame for series in file.series):
        raise LineageError(f"The frames of {path.name} differ in size. Crop them to one size.")
    if file.is_ome or any(len(series.shape) > len(frame) + 1 for series in file.series):
        raise LineageError(f"{path.name} holds several movies. Save each in a file of its own.")


def _is_cut_short(file: tifffile.TiffFile) -> bool:
    """tifffile reads what there is of such a file, and we would trace half a movie."""
    last, handle, series = file.pages[-1], file.filehandle, file.series[0]
    handle.seek(file.pages.next_page_offset or 0)
    links_onward = handle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize)
    ends = np.add(last.dataoffsets, last.databytecounts, dtype=np.int64).max()
    promised = (file.imagej_metadata or {}).get("images", 1) * series.keyframe.size
    return bool(
        links_onward
        or ends > handle.size
        or promised > series.size * series.keyframe.samplesperpixel
    )
