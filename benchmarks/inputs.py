"""Simulate the movies on which features are timed, each with its project and its truth."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import tifffile

import napari_lineage as nl
from napari_lineage.lineage.records import ROW_COLUMNS
from napari_lineage.optics.simulator import Behaviour, Scene, simulate

_GROWING = Behaviour(coverage=0.3, speed=0.2, cycle=1500, deaths_per_day=0.6)
SMALL, PAPER = Scene(60, (384, 512)), Scene(279, (847, 1007), behaviour=_GROWING)
_TILES = 2, 5  # of the paper's size, in the tenfold input


def write(folder, scene, frames, truth, result, tiles=(1, 1)):
    folder.mkdir(parents=True, exist_ok=True)
    shape = (len(frames), *np.multiply(frames.shape[1:], tiles).tolist())
    tiled = (np.tile(frame, tiles) for frame in frames)
    tifffile.imwrite(folder / "movie.tif", tiled, shape=shape, dtype=frames.dtype)
    known = {"pixel_size": scene.microscope.pixel, "interval": scene.interval}
    nl.save(truth, folder / "truth.csv", **known)
    nl.save(result, folder / "movie.lineage", movie=nl.open_movie(folder / "movie.tif"), **known)


def _repeated(rows, starts):
    """Row numbers in copies of a table, which begin at `starts`."""
    return np.concatenate([np.where(rows >= 0, rows + start, -1) for start in starts])


def side_by_side(lineage, corners):
    starts = len(lineage) * np.arange(len(corners))
    columns = {
        name: _repeated(values, starts) if name in ROW_COLUMNS else np.tile(values, len(starts))
        for name, values in lineage.columns.items()
    }
    yx = np.concatenate([lineage.yx + corner for corner in corners])
    t, parent = np.tile(lineage.t, len(starts)), _repeated(lineage.parent, starts)
    return nl.Lineage(t, yx, parent, columns)


def tenfold(result, corners):
    found, shape = result.detections, (PAPER.frames, *np.multiply(PAPER.shape, _TILES).tolist())
    return replace(
        result,
        lineage=side_by_side(result.lineage, corners),
        detections=nl.Detections.joined([replace(found, yx=found.yx + c) for c in corners], shape),
        cell=_repeated(result.cell, len(result.lineage) * np.arange(len(corners))),
        overlooked=np.tile(result.overlooked, len(corners)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    for name, scene in (("small", SMALL), ("paper", PAPER)):
        frames, truth = simulate(scene, options.seed)
        result = nl.trace(frames)
        write(options.folder / name, scene, frames, truth, result)
        print(name, len(truth), "cells, at most", np.bincount(truth.t).max(), "in a frame")
    corners = np.array(list(np.ndindex(_TILES))) * PAPER.shape
    truth, result = side_by_side(truth, corners), tenfold(result, corners)
    write(options.folder / "tenfold", PAPER, frames, truth, result, _TILES)


if __name__ == "__main__":
    main()
