"""Frames and pixels, from columns in any units."""

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.formats.columns import Columns
from napari_lineage.formats.contents import Contents, preferring
from napari_lineage.formats.headings import UnclearColumns
from napari_lineage.lineage import Lineage
from napari_lineage.lineage.detections import MOST_FRAMES
from napari_lineage.movie.units import is_count, micrometres, minutes, plausible
from napari_lineage.settings import Calibration

_OFF_BEAT = 0.2  # of an interval, by which a time may miss its frame
_FURTHEST = 1e9  # pixels


def places_in(table: Columns, known: Calibration, first_frame: int | None = None) -> Contents:
    """The cells without their links. `known` converts physical units, and wins over the file."""
    t, interval = _frames(table, known.interval, first_frame)
    table.refuse(
        (t < 0) | (t >= MOST_FRAMES), f"needs a frame number from 0 to {MOST_FRAMES - 1:,} for t"
    )
    yx, pixel_size = _pixels(table, known.pixel_size)
    table.refuse(np.abs(yx).max(1, initial=0) > _FURTHEST, "has a position far outside any movie")
    calibration = preferring(known, plausible(pixel_size, interval))
    physical = not _in_pixels(table)
    columns = _area(table, calibration.pixel_size, table.unit("x_length") if physical else "")
    contents = Contents(
        Lineage(t, yx, np.full(len(t), -1), columns),
        calibration,
        unscaled=physical and not known.pixel_size,
    )
    if "z" in table and len(np.unique(table.numbers_or_nan("z"))) > 1:
        return contents.remarking(f"The cells of {table.name} differ in depth, which is left out.")
    return contents


def _in_pixels(table: Columns) -> bool:
    return "y" in table.headings and "x" in table.headings


def _pixels(table: Columns, pixel_size: float | None) -> tuple[np.ndarray, float | None]:
    units = [table.unit(role) for role in ("y_length", "x_length")]
    if _in_pixels(table):
        yx = np.column_stack([table.numbers("y"), table.numbers("x")])
        if "x_length" not in table:
            return yx, None
        return yx, _ratio(table.numbers_or_nan("x_length") * micrometres(units[1]), yx[:, 1])
    if not all(map(micrometres, units)):
        raise UnclearColumns(
            f"The x and y of {table.name} are in '{units[1] or 'pixels'}' and "
            f"'{units[0] or 'pixels'}'. Give both in pixels, or both in a length such as µm."
        )
    lengths = np.column_stack([table.numbers("y_length"), table.numbers("x_length")])
    return lengths * [*map(micrometres, units)] / (pixel_size or 1), pixel_size or 1


def _area(table: Columns, pixel_size: float | None, unit: str) -> dict[str, np.ndarray]:
    """Unless it has a unit of its own, it has that of the positions."""
    unit = table.unit("area").rstrip("^2²\ufffd") or unit
    side = 1 if is_count(unit) else micrometres(unit) / (pixel_size or np.inf)
    if "area" not in table or not side:
        return {}
    area = table.numbers_or_nan("area") * side**2
    return {"area": np.where((area > 0) & np.isfinite(area), area, np.nan)}


def _frames(
    table: Columns, interval: float | None, first_frame: int | None
) -> tuple[np.ndarray, float | None]:
    unit = table.unit("time")
    if "t" in table.headings:
        start = table.headings["t"].counts_from_one if first_frame is None else first_frame
        t = table.whole_numbers("t") - start
        if start and np.any(t == -1):
            raise UnclearColumns(
                f"{table.name} was taken to count from {start:d}, but has a frame {start - 1}. If "
                "it counts from 0, name that column 'frame'."
            )
        if "time" not in table or not minutes(unit):
            return t, None
        per_frame = _ratio(table.numbers_or_nan("time"), t)
        interval = per_frame and interval_of(per_frame, unit)
        return t, interval and float(f"{interval:.7g}")  # 5, and not the 5.00000001 of its hours
    times = table.numbers("time")
    steps = np.diff(np.unique(times))
    if not minutes(unit):
        if not (unit and is_count(unit)) and len(steps) and steps.min() != 1:
            raise UnclearColumns(
                f"The times in {table.name} may be frames, seconds or minutes. Put the unit in "
                "the heading, as in 'Time (min)'."
            )
        return table.whole_numbers("time") - (first_frame or 0), None
    if not interval and not len(steps):
        return np.zeros(len(times), int), None
    step = interval / minutes(unit) if interval else _beat(times, steps)
    frames = times / step
    table.refuse(
        np.abs(frames - np.rint(frames)) > _OFF_BEAT,
        f"has a time that lies between frames, if those are {step:.4g} {unit} apart",
        "Give the right interval, or add a column of frame numbers.",
    )
    if np.abs(frames).max(initial=0) > MOST_FRAMES:
        raise LineageError(
            f"The times in {table.name} do not count from the first frame. Make them."
        )
    return np.rint(frames).astype(int) - (first_frame or 0), float(f"{step * minutes(unit):.6g}")


def _beat(times: np.ndarray, steps: np.ndarray) -> float:
    """The time between frames. Times are rounded, so it is measured over the whole movie."""
    return float(np.ptp(times) / np.rint(steps / np.median(steps[steps < 1.5 * steps.min()])).sum())


def interval_of(value: float, unit: str) -> float | None:
    """In minutes. "1 sec" is what ImageJ says when it does not know."""
    return None if (value, unit) == (1, "sec") else value * minutes(unit) or None


def _ratio(physical: np.ndarray, counted: np.ndarray) -> float | None:
    """The one factor between two columns, if there is one."""
    if not counted.any() or not np.isfinite(physical).all():
        return None
    factor = float(physical @ counted / (counted @ counted))
    fits = np.abs(physical - factor * counted).max() <= 0.25 * factor
    return float(f"{factor:.9g}") if fits else None
