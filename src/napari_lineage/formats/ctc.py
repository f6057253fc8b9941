"""Cell Tracking Challenge folders: a list of tracks, and a label image for each frame."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from napari_lineage.errors import LineageError
from napari_lineage.files import replacing
from napari_lineage.formats.columns import Columns
from napari_lineage.formats.contents import (
    Contents,
    check_bytes,
    check_count,
    counted,
    preferring,
)
from napari_lineage.formats.kinds import TRACK_LISTS, track_list_in
from napari_lineage.formats.masks import draw_cells
from napari_lineage.formats.resolution import linked
from napari_lineage.lineage import Lineage
from napari_lineage.lineage.lineage import chain_starts
from napari_lineage.monitor import Monitor
from napari_lineage.movie.frames import check_size
from napari_lineage.movie.tiff import open_tiff
from napari_lineage.settings import Calibration

_MOST_MASKS, _MOST_LABELS = 100_000, 2**16 - 1
_FIELDS = ["id", "first", "last", "parent_id"]
_GUESSED_SIZE = "guessed_size=true"  # in masks that were written without their movie


def read(path: Path, known: Calibration, monitor: Monitor) -> Contents:
    track_list = track_list_in(path) or path
    tracks, masks = _read_list(track_list), _masks_beside(track_list)
    labels = pd.Index(tracks.whole_numbers("id"))
    first, last, mothers = map(tracks.whole_numbers, _FIELDS[1:])
    tracks.refuse(labels.duplicated(), "repeats a label")
    tracks.refuse((first < 0) | (last < first), "ends before it begins")
    tracks.refuse(last > max(masks), "lasts longer than the masks do")
    mother = np.where(mothers > 0, labels.get_indexer(mothers), -1)
    tracks.refuse((mother < 0) & (mothers > 0), "names a parent that is not in the list")
    tracks.refuse(
        (mother >= 0) & (last[mother] >= first),
        "names a parent that does not end before it begins, as in a cycle",
    )
    example = open_tiff(masks[min(masks)])
    shape = max(masks) + 1, *example.shape[1:]

    def segments(t: int) -> np.ndarray:
        return _mask(masks[t], shape[1:]) if t in masks else np.zeros(shape[1:], np.uint8)

    found = []
    for done, frame in enumerate(masks):
        monitor.step(f"Reading {path.name}", done, len(masks))
        found.append(_measured(segments(frame), frame))
    t, label, y, x, area = (np.concatenate(column) for column in zip(*found, strict=True))
    check_count(path.name, len(t))
    track = labels.get_indexer(label)
    listed = (t >= np.append(first, 0)[track]) & (t <= np.append(last, -1)[track])
    if len(strays := np.flatnonzero(~listed)):
        raise LineageError(
            f"{masks[t[strays[0]]].name} has the label {label[strays[0]]}, which {track_list.name} "
            "does not list for that frame. Correct the one or the other."
        )
    tracks.refuse(np.bincount(track, minlength=len(labels)) == 0, "is in none of the masks")
    cells = Contents(
        Lineage(t, np.column_stack([y, x]), np.full(len(t), -1), {"area": area}),
        preferring(known, Calibration(example.pixel_size, example.interval)),
        shape,
        segments=segments,
        shape_is_guess=_has_guessed_size(masks[min(masks)]),
    )
    return linked(cells, _links(track, mother))


def _read_list(path: Path) -> Columns:
    try:
        check_bytes(path, 1)
        rows = [line.split() for line in path.read_text("utf-8-sig", "replace").splitlines()]
    except OSError as error:
        raise LineageError(f"{path} could not be read ({error.strerror}). Check it.") from error
    lines = [number for number, row in enumerate(rows, 1) if row]
    cells = pd.DataFrame([(row + [""] * 3)[:4] for row in rows if row], lines, _FIELDS)
    return Columns(path.name, cells)


def _masks_beside(track_list: Path) -> dict[int, Path]:
    pattern = re.compile(
        rf"{'mask' if track_list.name == TRACK_LISTS[0] else 'man_track'}(\d+)\.tiff?"
    )
    named = (pattern.fullmatch(file.name.lower()) and file for file in track_list.parent.iterdir())
    masks = {int(re.sub(r"\D", "", file.stem)): file for file in named if file}
    if not masks:
        raise LineageError(f"There are no masks beside {track_list}. Copy the whole folder.")
    check_size(track_list.parent.name, (max(masks) + 1, 1, 1))
    return dict(sorted(masks.items()))


def _mask(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    picture = open_tiff(path)
    if len(picture) > 1:
        raise LineageError(f"{path.name} has several slices, but only 2D lineages can be read.")
    if picture.shape[1:] != shape:
        raise LineageError(f"{path.name} differs in size from the first mask. Correct it.")
    return picture.frame(0)


def _has_guessed_size(mask: Path) -> bool:
    with tifffile.TiffFile(mask) as file:
        return _GUESSED_SIZE in file.pages.first.description


def _measured(mask: np.ndarray, t: int) -> tuple[np.ndarray, ...]:
    inside = np.flatnonzero(mask)
    cell, labels = pd.factorize(mask.ravel()[inside].astype(int), sort=True)
    area = np.bincount(cell).astype(float)
    y, x = (np.bincount(cell, place) / area for place in np.divmod(inside, mask.shape[1]))
    return np.full(len(labels), t), labels, y, x, area


def _links(track: np.ndarray, mother: np.ndarray) -> np.ndarray:
    """The rows are in order of time."""
    order = np.argsort(track, kind="stable")
    begins = np.diff(track[order], prepend=-1) > 0
    first, last = order[begins], order[np.roll(begins, -1)]
    within = np.column_stack([np.roll(order, 1), order])[~begins]
    return np.vstack([within, np.column_stack([last[mother], first])[mother >= 0]])


def write(contents: Contents, path: Path, monitor: Monitor) -> None:
    lineage, radii = contents.lineage, contents.radii()
    frames, height, width = contents.extent()
    check_size(f"The movie of {path.name}", (frames, height, width))
    if frames > _MOST_MASKS or np.bincount(lineage.t, minlength=1).max() > height * width:
        raise LineageError(
            f"This format has room for {_MOST_MASKS:,} frames and a cell on each pixel, which is "
            "too little. Save the lineage as GEFF or CSV."
        )
    label, tracks = _labelled(lineage)
    kind = np.uint16 if len(tracks) <= _MOST_LABELS else np.uint32
    if kind is np.uint32:
        monitor.note(f"The masks have 32 bits, not 16, to hold {len(tracks):,} labels.")
    if outside := np.any((lineage.yx < -0.5) | (lineage.yx > (height, width)), axis=1).sum():
        monitor.note(f"Drew {counted(outside, 'cell')} from outside the picture at its edge.")
    order = np.argsort(lineage.t, kind="stable")
    by_frame = np.split(order, np.searchsorted(lineage.t[order], np.arange(1, frames)))
    with replacing(path) as scratch:
        scratch.mkdir()
        np.savetxt(scratch / TRACK_LISTS[0], tracks, "%d")
        for t, rows in enumerate(by_frame):
            monitor.step(f"Writing {path.name}", t, frames)
            segments = contents.segments(t) if contents.segments and len(rows) else None
            image = draw_cells((height, width), lineage.yx[rows], radii[rows], segments)
            _write_mask(
                scratch / f"mask{t:0{max(len(str(frames)), 3)}}.tif",
                np.append(0, label[rows]).astype(kind)[image],
                contents,
            )


def _labelled(lineage: Lineage) -> tuple[np.ndarray, np.ndarray]:
    """Each row's label, and the list. A label cannot skip a frame, so a gap begins a new one."""
    parent = lineage.parent
    goes_on = (parent >= 0) & (lineage.child_count[parent] == 1) & (lineage.skipped == 0)
    starts = np.flatnonzero(~goes_on)
    starts = starts[np.argsort(lineage.t[starts], kind="stable")]
    label = np.zeros(len(lineage), int)
    label[starts] = 1 + np.arange(len(starts))
    label = label[chain_starts(np.where(goes_on, parent, -1))]
    first, length = lineage.t[starts], np.bincount(label)[1:]
    mothers = np.where(parent[starts] >= 0, label[parent[starts]], 0)
    return label, np.column_stack([label[starts], first, first + length - 1, mothers])


def _write_mask(path: Path, image: np.ndarray, contents: Contents) -> None:
    """ImageJ's description keeps the calibration."""
    size, interval = contents.calibration.pixel_size, contents.calibration.interval
    description = "ImageJ=1.11a\n" + "unit=um\n" * bool(size)
    description += f"finterval={interval}\ntunit=min\n" * bool(interval)
    description += _GUESSED_SIZE * (not contents.shape or contents.shape_is_guess)
    tifffile.imwrite(
        path, image, compression="zlib", compressionargs={"level": 1}, metadata=None,
        description=description, resolution=(1 / size,) * 2 if size else None, resolutionunit=1,
    )  # fmt: skip
