"""Learn a dictionary from paint, or from label images."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from napari_lineage.detection.labels import label_frame
from napari_lineage.errors import LineageError
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie
from napari_lineage.segmentation.atoms import CELL, KNOWN
from napari_lineage.segmentation.calibration import Example, calibrate
from napari_lineage.segmentation.clustering import cluster
from napari_lineage.segmentation.dictionary import Dictionary
from napari_lineage.segmentation.lighting import measures_light
from napari_lineage.segmentation.paint import BACKGROUND, Painted, paint_from_labels
from napari_lineage.segmentation.settings import DictionarySettings
from napari_lineage.segmentation.texture import channels_of, softened

PATCH = 9
_THIN, _WIDE = 12, 48  # pixels across a cell; between them, frames are halved
_PATCHES = 300_000
_MOST_FRAMES, _MOST_PIXELS = 32, 8_000_000  # taken from a label stack
_GAIN_SPREAD = 0.1
_SHADOW = 0.25  # how one-sided the cells' edges may be before turning a patch falsifies it


def learn_from_labels(
    movie: Movie,
    labels: Movie,
    settings: DictionarySettings | None = None,
    monitor: Monitor | None = None,
) -> Dictionary:
    """Every cell of a frame is labelled, or none, and then that frame is left out."""
    monitor = monitor or Monitor()
    if labels.shape != movie.shape:
        raise LineageError(
            f"{labels.name} has the shape {labels.shape}, but {movie.name} has {movie.shape}. Give "
            "a label image for each frame, and leave it empty where nothing is outlined."
        )
    labelled = []
    for t in range(len(labels)):
        monitor.step("Reading the labels", t, len(labels))
        if labels.frame(t).any():
            labelled.append(t)
    most = int(np.clip(_MOST_PIXELS // (movie.shape[1] * movie.shape[2]), 1, _MOST_FRAMES))
    if len(labelled) > most:
        monitor.note(f"Learning from {most} of the {len(labelled)} labelled frames, evenly spread.")
        labelled = [part[-1] for part in np.array_split(labelled, most)]
    paint = {int(t): paint_from_labels(label_frame(labels, int(t))) for t in labelled}
    return learn_from_paint(movie, paint, settings, monitor)


def learn_from_paint(
    movie: Movie,
    paint: Mapping[int, np.ndarray],
    settings: DictionarySettings | None = None,
    monitor: Monitor | None = None,
) -> Dictionary:
    """`paint` has a picture for some frames: 0 unpainted, 1 background, 2 or more a cell.

    Cells that touch need different numbers. The same paint always gives the same dictionary.
    """
    settings, monitor = settings or DictionarySettings(), monitor or Monitor()
    painted = _read_paint(movie, paint, monitor)
    areas = np.concatenate([frame.areas for frame in painted.values()])
    widths = np.concatenate([frame.widths for frame in painted.values()])
    width, area = (_typical(values, areas) for values in (widths, areas))
    side = settings.patch or PATCH
    shrink = settings.shrink or (1 if width < _THIN else max(2, round(2 * width / _WIDE)))
    relative = all(measures_light(movie.frame(t)) for t in painted)
    examples = []
    for done, (t, frame) in enumerate(painted.items()):
        monitor.step("Reading the frames", done, len(painted))
        picture = channels_of(movie.frame(t), shrink, relative=relative)
        examples.append(_example(picture, frame, shrink, side))
    in_cells = np.concatenate([e.picture[e.labels[..., CELL] > 0] for e in examples])
    if not all(contrast := np.abs(in_cells).mean(0).tolist()):
        raise LineageError(f"{movie.name} is blank where the cells are painted. Paint other cells.")
    examples = [e._replace(picture=softened(e.picture, contrast)) for e in examples]
    rng = np.random.default_rng(0)
    atoms = cluster(*_patches(examples, side, rng), rng, monitor)
    maps = [atoms.probabilities(example.picture, monitor) for example in examples]
    separation, dice = calibrate(examples, maps, monitor)
    provenance = {"movie": movie.name, "frames": list(painted), "cells": len(areas), "dice": dice}
    cell_size = 2 * (area / np.pi) ** 0.5
    return Dictionary(atoms, separation, shrink, relative, contrast, cell_size, provenance)


def _read_paint(
    movie: Movie, paint: Mapping[int, np.ndarray], monitor: Monitor
) -> dict[int, Painted]:
    painted = {}
    for done, t in enumerate(sorted(paint)):
        monitor.step("Reading the paint", done, len(paint))
        if not 0 <= t < len(movie) or paint[t].shape != movie.shape[1:]:
            raise LineageError(f"The paint of frame {t} does not fit {movie.name}. Paint it again.")
        if paint[t].any():
            painted[int(t)] = Painted.of(paint[t])
    if not any(frame.cells.any() for frame in painted.values()):
        raise LineageError("No cell is painted or labelled. Paint a few whole cells.")
    if not any((paint[t] == BACKGROUND).any() for t in painted):
        raise LineageError("No background is painted. Paint some between the cells, and on dirt.")
    return painted


def _typical(values: np.ndarray, areas: np.ndarray) -> float:
    """A median that stray dabs of paint do not move."""
    return float(np.quantile(values, 0.5, weights=areas, method="inverted_cdf"))


def _example(picture: np.ndarray, painted: Painted, shrink: int, side: int) -> Example:
    labels = painted.labels(shrink, side)
    (box,) = ndimage.find_objects((labels[..., KNOWN] > 0).astype(np.uint8))
    box = tuple(slice(max(part.start - 2 * side, 0), part.stop + 2 * side) for part in box)
    cells, known = (layer[::shrink, ::shrink] for layer in (painted.cells, painted.known))
    return Example(picture[box], labels[box], cells[box], known[box])


def _patches(
    examples: Sequence[Example], side: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Patches around painted pixels, each turned, mirrored and a little dimmed or brightened."""
    views = 1 if _casts_shadows(examples) else 8
    # Empty background is all alike, so it gets no more patches than the cells.
    known = [e.labels[..., KNOWN] > 0 for e in examples]
    near = [ndimage.maximum_filter(e.labels[..., CELL], side) > 0 for e in examples]
    far = [k & ~n for k, n in zip(known, near, strict=True)]
    shares = [_PATCHES / (2 * views * max(sum(m.sum() for m in kind), 1)) for kind in (near, far)]
    margin = [(side // 2, (side - 1) // 2)] * 2 + [(0, 0)]
    intensity, labels = list[np.ndarray](), list[np.ndarray]()
    for example, painted, close in zip(examples, known, near, strict=True):
        pictures, layers = (
            sliding_window_view(padded, (side, side, padded.shape[2]))[:, :, 0]
            for padded in (
                np.pad(example.picture, margin, "reflect"),
                np.pad(example.labels, margin),
            )
        )
        y, x = np.nonzero(painted)
        chance = np.where(close[y, x], *shares)
        for view in range(views):
            chosen = rng.random(len(y)) < chance
            for kept, patches in ((intensity, pictures), (labels, layers)):
                turned = np.rot90(patches[y[chosen], x[chosen]], view, (1, 2))
                kept.append(turned if view < 4 else turned[:, ::-1])
    stacked = np.concatenate(intensity)
    stacked *= rng.lognormal(0, _GAIN_SPREAD, (len(stacked), 1, 1, 1)).astype(np.float32)
    return stacked, np.concatenate(labels)


def _casts_shadows(examples: Sequence[Example]) -> bool:
    """Whether cells are bright on one side and dark on the other, as with DIC."""
    one_sided, whole = np.zeros(2), 0.0
    for example in examples:
        cell = example.labels[..., CELL].astype(np.float32)
        slope = np.array([ndimage.sobel(cell, axis) for axis in (0, 1)])
        one_sided += (slope * example.picture[..., 0]).sum((1, 2))
        whole += (np.hypot(*slope) * np.abs(example.picture[..., 0])).sum()
    return bool(np.hypot(*one_sided) > _SHADOW * whole)
