"""Where a frame was checked, as a picture."""

import numpy as np
from scipy import ndimage

from napari_lineage.teaching.lesson import (
    CELL,
    NOT_CELL,
    REACHES,
    TRACKED,
    UNCHECKED,
    WEIGHTS,
    Lesson,
)

_RIM = 0.25  # of a box, in cell diameters, where a cell that is cut may not have been marked


def complete_mask(lesson: Lesson, t: int, shape: tuple[int, ...]) -> np.ndarray:
    """`shape` is that to which the frame is resized."""
    mask, zoom = np.zeros(shape, bool), np.tile(np.divide(shape, lesson.movie.shape[1:]), 2)
    boxes = (lesson.complete[lesson.complete[:, 0] == t, 1:] + 0.5) * zoom
    for top, left, bottom, right in np.rint(boxes).clip(0).astype(int).tolist():
        mask[top:bottom, left:right] = True
    return mask


def boxes_of(mask: np.ndarray, t: int) -> np.ndarray:
    """Boxes that make up the mask: one for each run of pixels in each run of equal rows."""
    tops = np.flatnonzero(np.append(True, (mask[1:] != mask[:-1]).any(1)))
    bottoms = np.append(tops[1:], len(mask))
    rows, edges = np.nonzero(np.diff(mask[tops], axis=1, prepend=False, append=False))
    corners = [tops[rows[::2]], edges[::2], bottoms[rows[::2]], edges[1::2]]
    return np.column_stack([np.full(len(rows) // 2, t), np.transpose(corners) - 0.5])


def zoomed(lesson: Lesson, yx: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return (yx + 0.5) * np.divide(shape, lesson.movie.shape[1:]) - 0.5


def weight_map(lesson: Lesson, t: int, shape: tuple[int, ...], cell_size: float) -> np.ndarray:
    """How much each pixel teaches. It is 0 wherever nobody looked."""
    diameter = cell_size * shape[1] / lesson.movie.shape[2]
    rim = 2 * round(_RIM * diameter) + 1
    weights = ndimage.minimum_filter(complete_mask(lesson, t, shape), rim).astype(np.float32)
    here = lesson.marks.t == t
    places, kinds = zoomed(lesson, lesson.marks.yx[here], shape), lesson.kinds[here]
    in_reach = ((places > -diameter) & (places < np.add(shape, diameter))).all(1)

    def paint(kind: int, share: float = 1.0) -> None:
        radius = max(share * REACHES[kind] * diameter, 1)
        pixels = _in_discs(places[in_reach & (kinds == kind)], radius, shape)
        weights[pixels] = 0 if kind == UNCHECKED else np.maximum(weights[pixels], WEIGHTS[kind])

    for kind in (TRACKED, CELL, NOT_CELL, UNCHECKED):
        paint(kind)
    for kind in (TRACKED, CELL):  # an unchecked neighbour must not hide a cell's own centre
        paint(kind, 0.3)
    return weights


def _in_discs(places: np.ndarray, radius: float, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    """The pixels of all the discs at once, since a frame may have tens of thousands."""
    steps = np.arange(-int(radius), int(radius) + 2)
    y, x = (np.floor(places[:, [axis]]).astype(int) + steps for axis in (0, 1))
    down, across = (
        np.where((at >= 0) & (at < length), (at - centre[:, None]) ** 2, np.inf)
        for at, centre, length in zip((y, x), places.T, shape, strict=True)
    )
    disc, row, column = np.nonzero(down[:, :, None] < radius**2 - across[:, None, :])
    return y[disc, row], x[disc, column]
