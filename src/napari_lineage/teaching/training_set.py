"""A lesson as a folder that stands on its own. docs/training.md describes it."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from napari_lineage.errors import LineageError
from napari_lineage.files import replacing
from napari_lineage.formats.spreadsheet import write_table
from napari_lineage.formats.tables import Table
from napari_lineage.lineage import Lineage
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie, open_movie
from napari_lineage.settings import Calibration, DetectionSettings
from napari_lineage.teaching.lesson import CELL, KINDS, Lesson
from napari_lineage.teaching.masks import boxes_of, complete_mask, weight_map
from napari_lineage.teaching.sizes import estimate_size

FORMAT_VERSION = 1
INDEX = "training-set.json"
_NEAR_A_MARK, _COMPLETE = 128, 255
_PARTS = {INDEX, "points.csv", "images", "checked"}


def is_training_set(path: Path) -> bool:
    return (path / INDEX).is_file() or path.name == INDEX


def check_replaceable(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise LineageError(f"{folder} is a file. Give the name of a folder.")
    names = {path.name for path in folder.glob("[!.]*")}
    if names and not (INDEX in names and names <= _PARTS):
        raise LineageError(
            f"{folder} holds other things, so it is not replaced. Choose a new name."
        )


def write_training_set(lesson: Lesson, folder: Path, monitor: Monitor) -> None:
    """Each annotated frame comes with its neighbours, which the network also sees."""
    if lesson.presumed:
        raise LineageError(
            "A training set says where every cell is marked, and a table does not. Add --marked "
            "all or --marked some."
        )
    check_replaceable(folder)
    movie, frames = lesson.check().movie, lesson.frames
    stored = np.intersect1d(frames[:, None] + [-1, 0, 1], lesson.stored_frames)
    marks = lesson.marks.select(rows := np.flatnonzero(np.isin(lesson.marks.t, frames)))
    cell_size = lesson.settings.cell_size or estimate_size(lesson)
    with replacing(folder) as scratch:
        for part in ("images", "checked"):
            (scratch / part).mkdir(parents=True)
        for done, t in enumerate(stored.tolist()):
            monitor.step("Writing the training set", done, len(stored))
            tifffile.imwrite(_picture(scratch, "images", t), movie.frame(t), compression="zlib")
            if t in frames:
                near = weight_map(lesson, t, movie.shape[1:], cell_size) > 0
                mask = np.uint8(_NEAR_A_MARK) * near
                mask[complete_mask(lesson, t, movie.shape[1:])] = _COMPLETE
                tifffile.imwrite(_picture(scratch, "checked", t), mask, compression="zlib")
        y, x = marks.yx.T
        columns = {"id": np.arange(len(marks)), "t": marks.t, "y": y, "x": x}
        columns |= {"parent_id": marks.parent, "kind": np.array(KINDS, object)[lesson.kinds[rows]]}
        write_table(columns, scratch / "points.csv")
        index = {
            "format": FORMAT_VERSION,
            "movie": movie.name,
            "annotations": lesson.origin,
            "shape": list(map(int, movie.shape)),
            "frames": stored.tolist(),
            "pixel_size_um": movie.pixel_size,
            "interval_min": movie.interval,
            "focus": lesson.settings.focus,
            "cell_size_px": lesson.settings.cell_size,
        }
        (scratch / INDEX).write_text(json.dumps(index, indent=1), encoding="utf-8")


def read_training_set(folder: Path) -> Lesson:
    folder = folder.parent if folder.name == INDEX else folder
    try:
        index = json.loads((folder / INDEX).read_bytes())
        newer = index["format"] > FORMAT_VERSION
        if not newer:
            stored = np.unique(np.array(index["frames"], int))
            movie = _movie(folder, index, stored)
            settings = DetectionSettings(
                focus=index.get("focus"), cell_size=index.get("cell_size_px")
            )
    except LineageError:
        raise
    except (OSError, ValueError, TypeError, LookupError) as error:
        raise LineageError(
            f"{folder} is not a training set, or its {INDEX} is damaged. Export it again."
        ) from error
    if newer:
        raise LineageError(f"{folder.name} comes from a newer napari-lineage. Please upgrade.")
    marks, kinds = _points(folder / "points.csv", stored)
    boxes = [np.empty((0, 5))]
    for t in stored.tolist():
        if (path := _picture(folder, "checked", t)).exists():
            boxes.append(boxes_of(~np.isin(_frame(path, movie.shape), (0, _NEAR_A_MARK)), t))
    origin = str(index.get("annotations", "training set"))
    return Lesson(movie, marks, kinds, np.vstack(boxes), False, settings, stored, origin).check()


def _picture(folder: Path, part: str, t: int) -> Path:
    return folder / part / f"t{t:05d}.tif"


def _frame(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    if (picture := open_movie(path)).shape[1:] != shape[1:]:
        raise LineageError(f"{path} has another size than the set's frames. Export the set again.")
    return picture.frame(0)


def _movie(folder: Path, index: dict[str, Any], stored: np.ndarray) -> Movie:
    """The frames that were left out are blank."""
    frames, height, width = map(int, index["shape"])
    shape, paths = (
        (frames, height, width),
        {t: _picture(folder, "images", t) for t in stored.tolist()},
    )
    if not 0 <= stored[0] <= stored[-1] < frames:
        raise ValueError(stored)
    if missing := [path for path in paths.values() if not path.exists()]:
        raise LineageError(f"{missing[0]} is missing. Copy the whole training set again.")
    kind = _frame(paths[int(stored[0])], shape).dtype

    def read(t: int) -> np.ndarray:
        return _frame(paths[t], shape) if t in paths else np.zeros(shape[1:], kind)

    calibration = Calibration(index.get("pixel_size_um"), index.get("interval_min"))
    movie = Movie(read, shape, kind, str(index.get("movie", folder.name)))
    return replace(movie, **vars(calibration))


def _points(path: Path, stored: np.ndarray) -> tuple[Lineage, np.ndarray]:
    table = Table(path, ("t", "y", "x"), ("id", "parent_id", "kind"))
    t, yx = table.whole_numbers("t"), np.column_stack([table.numbers("y"), table.numbers("x")])
    table.refuse(~np.isin(t, stored), "names a frame that the training set does not hold")
    kinds, parent = np.full(len(t), CELL), np.full(len(t), -1)
    if "kind" in table:
        numbers = {name: kind for kind, name in enumerate(KINDS)}
        kinds = np.array([numbers.get(text.lower(), -1) for text in table.texts("kind")], int)
        table.refuse(kinds < 0, f"needs one of {', '.join(KINDS)} for its kind")
    if "id" in table and "parent_id" in table:
        ids = table.keys("id")
        table.refuse(ids.duplicated(), "repeats an id")
        parent = ids.get_indexer(table.keys("parent_id"))
        table.refuse(
            (parent >= 0) & (t[parent] >= t), "names a parent that is not in an earlier frame"
        )
    return Lineage(t, yx, parent), kinds
