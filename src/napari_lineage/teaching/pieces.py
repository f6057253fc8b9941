"""Cut a lesson into the pictures to train on and those to validate on."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from napari_lineage.detection.preparation import Preparation
from napari_lineage.detection.survey import is_blank, patched
from napari_lineage.detection.training.examples import Example, within
from napari_lineage.errors import LineageError
from napari_lineage.teaching.holdout import Holdout
from napari_lineage.teaching.lesson import NOT_CELL, Lesson
from napari_lineage.teaching.masks import weight_map, zoomed

_SIDE, _MARGIN = 768, 64  # in the network's pixels


class Piece(NamedTuple):
    """A part of one frame."""

    lesson: Lesson
    t: int
    held_from: float  # x, in its own pixels


def pieces_of(lesson: Lesson, zoom: float, *, held_out: bool) -> Iterator[Piece]:
    """Complete boxes first, then corrections, and otherwise at random: any first few will do."""
    holdout, side = Holdout.of(lesson), _SIDE / zoom
    spans = [np.linspace(0, n, int(-(-n // side)) + 1).astype(int) for n in lesson.movie.shape[1:]]
    lesson = replace(lesson, movie=replace(lesson.movie, read=lru_cache(3)(lesson.movie.read)))
    ranked: list[tuple[float, Piece]] = []
    rng = np.random.default_rng(0)
    for (top, bottom), (left, right) in product(*map(pairwise, spans)):
        part = lesson.region(top, left, bottom - top, right - left)
        size, (t, *corners) = np.array(part.movie.shape[1:]), part.complete.T
        inside = ((part.marks.yx >= -1) & (part.marks.yx <= size)).all(1)
        overlap = (np.transpose(corners[:2]) < size - 1) & (np.transpose(corners[2:]) > 0)
        boxed = t[overlap.all(1)].astype(int)
        vouched = np.union1d(part.marks.t[inside & part.vouched], boxed)
        for frame in np.union1d(vouched, part.marks.t[inside & part.is_cell]).tolist():
            held_from = holdout.starts_at(frame) - left
            has_wanted_side = held_from < size[1] if held_out else held_from > 0
            if has_wanted_side:
                rank = rng.random() - (frame in vouched) - (frame in boxed)
                ranked.append((rank, Piece(part, frame, held_from)))
    return (piece for _, piece in sorted(ranked, key=lambda pair: pair[0]))


def annotated(piece: Piece, channels: np.ndarray, cell_size: float, *, held_out: bool) -> Example:
    """The piece's cells and weights, at the size of `channels`."""
    lesson, shape = piece.lesson, channels.shape[1:]
    zoom = shape[1] / lesson.movie.shape[2]
    weights = weight_map(lesson, piece.t, shape, cell_size)
    weights *= ((np.arange(shape[1]) + 0.5) / zoom - 0.5 >= piece.held_from) == held_out
    here = (lesson.marks.t == piece.t) & (lesson.kinds != NOT_CELL)
    places = zoomed(lesson, lesson.marks.yx[here], shape)
    cells = np.column_stack([places, np.tile([cell_size * zoom, *[np.nan] * 3], (len(places), 1))])
    return Example(channels, within(cells, shape), weights)


def examples_of(
    lesson: Lesson,
    preparation: Preparation,
    cell_size: float,
    *,
    held_out: bool,
    enough: Callable[[list[Example]], bool],
) -> list[Example]:
    examples: list[Example] = []
    channels_of = lru_cache(8)(partial(_channels, preparation))
    for piece in pieces_of(lesson, preparation.zoom, held_out=held_out):
        if enough(examples):
            break
        if (own := channels_of(piece.lesson, piece.t)) is None:
            continue
        before, after = (channels_of(piece.lesson, piece.t + step) for step in (-1, 1))
        example = annotated(
            piece, preparation.joined(own, before, after), cell_size, held_out=held_out
        )
        if example.weights.any():
            examples.append(_trimmed(example))
    if not (examples or held_out):
        raise LineageError(
            f"The annotated frames of {lesson.movie.name} are blank. Check that the annotations "
            "are of this movie."
        )
    return examples


def _channels(preparation: Preparation, lesson: Lesson, t: int) -> np.ndarray | None:
    if not 0 <= t < len(lesson.movie) or is_blank(frame := patched(lesson.movie.frame(t))):
        return None
    return preparation.channels(frame).astype(np.float16)


def _trimmed(example: Example) -> Example:
    """To the surest annotations and what the network sees around them, which saves memory."""
    surest = example.weights == example.weights.max()
    rows, columns = (np.flatnonzero(surest.any(axis)) for axis in (1, 0))
    corner = np.maximum([rows[0] - _MARGIN, columns[0] - _MARGIN], 0)
    where = slice(corner[0], rows[-1] + _MARGIN), slice(corner[1], columns[-1] + _MARGIN)
    cells, weights = example.cells.copy(), example.weights[where].copy()
    cells[:, :2] -= corner
    return Example(example.channels[:, *where].copy(), within(cells, weights.shape), weights)
