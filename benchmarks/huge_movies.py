"""Time the opening of 20 GB movies: python benchmarks/huge_movies.py SCRATCH_FOLDER movies"""

import os

import tifffile
import zarr
from common import row, run, timed

from napari_lineage import open_movie


def movies(options):
    """The files have their full size, but the system stores none of their zeros."""
    shape, folder = (2400, 2048, 2048), options.data
    flavours = {
        "plain.tif": {"bigtiff": True},
        "a.ome.tif": {"bigtiff": True, "metadata": {"axes": "TYX"}},
        "imagej.tif": {"imagej": True, "truncate": True, "metadata": {"axes": "TYX"}},
    }
    for name, flavour in flavours.items():
        tifffile.imwrite(folder / name, shape=shape, dtype="u2", **flavour)
    zarr.create_array(folder / "a.zarr", shape=shape, dtype="u2", chunks=(1, 1024, 1024))
    (folder / "frames").mkdir()
    tifffile.imwrite(folder / "frames/0.tif", shape=shape[1:], dtype="u2")
    for t in range(1, shape[0]):
        os.link(folder / "frames/0.tif", folder / f"frames/{t}.tif")
    row("movie", "GB", "open, and read the last frame (s)")
    for name in (*flavours, "a.zarr", "frames"):
        movie, opening = timed(open_movie, folder / name)
        row(name, movie.size * 2 / 1e9, opening + timed(movie.frame, len(movie) - 1)[1])


if __name__ == "__main__":
    run(__doc__, movies)
