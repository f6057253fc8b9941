"""Time and memory. Run one part at a time, on an idle machine."""

import multiprocessing
import runpy
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from common import peak_gigabytes, row, run, tiled, timed
from inputs import PAPER

import napari_lineage as nl
from napari_lineage import pipeline
from napari_lineage.formats.mltp import read_instance
from napari_lineage.formats.points_csv import read_detections
from napari_lineage.lineage import edits
from napari_lineage.lineage.draft import drafted
from napari_lineage.movie import Movie
from napari_lineage.optics.simulator import Scene, simulate
from napari_lineage.proofreading.planting import plant
from napari_lineage.proofreading.repair import ready_repairer
from napari_lineage.tracing import mltp


def _c2c12(options):
    found = read_detections(options.data / "linking/c2c12-5min.detections.csv")
    nl.link(found[found.t < 5])  # compile
    return found


def solvers(options):
    row("instance", "objective", "seconds")
    for name in ("hela-small", "hela-full", "flywing-epithelium", "flywing-wide"):
        instance = read_instance(options.data / "mltp" / name, 5, 5)
        runs = [timed(mltp.solve, instance) for _ in range(4)][1:]
        row(
            name, instance.objective(runs[0][0]), float(np.median([seconds for _, seconds in runs]))
        )


def exact(options):
    instance = read_instance(options.data / "mltp/hela-full", 5, 5)
    forest, seconds = timed(mltp.solve, instance, "exact")
    row("hela-full", instance.objective(forest), seconds)


def detectors(options):
    """From frames to peaks, once the movie is focused."""
    frames = simulate(replace(PAPER, frames=12), seed=11).frames
    row("model", "seconds a frame", "seconds to focus")
    for model in options.models:
        nl.detect(frames[:1], nl.DetectionSettings(model))
        detector, setting_up = timed(pipeline.prepare_detector, frames, nl.DetectionSettings(model))
        row(model, timed(detector.all_frames, nl.Monitor())[1] / len(frames), setting_up)


def _laptrack(peer, found):
    table = pd.DataFrame(
        {"t": found.t, "y": found.yx[:, 0], "x": found.yx[:, 1], "score": found.score}
    )
    runpy.run_path(str(peer))["link"]("laptrack", table, merge=8, reach=15, split=20, twig=8)


def whole_movie(options):
    """From a file to a file, on a folder that inputs.py made. With a peer, also the paper's way."""
    path = options.data / "movie.tif"
    with tempfile.TemporaryDirectory() as folder:
        lineage, seconds = timed(lambda: nl.trace(path).lineage)
        seconds += timed(nl.save, lineage, Path(folder, "movie.csv"))[1]
    gigabytes = peak_gigabytes()
    row("cells", "seconds", "GB", "TRA")
    row(len(lineage), seconds, gigabytes, nl.score(lineage, options.data / "truth.csv").tra)
    if not options.peer:
        return
    found, detecting = timed(nl.detect, path, nl.DetectionSettings("resnet-23"))
    # It takes very long, so it is stopped once the comparison is settled.
    peer = multiprocessing.get_context("spawn").Process(
        target=_laptrack, args=(options.peer, found)
    )
    peer.start()
    linking = timed(peer.join, 5.2 * seconds - detecting)[1]
    row("ResNet-23 seconds", "detections", "laptrack seconds", "finished", "ratio")
    row(detecting, len(found), linking, peer.exitcode == 0, (detecting + linking) / seconds)
    peer.kill()


def large_frames(options):
    """500 frames of 3840 × 2748 pixels, made on demand from a smaller movie."""
    small = simulate(Scene(10, (916, 1280))).frames
    movie = Movie(lambda t: np.tile(small[abs(t % 18 - 9)], (3, 3)), (500, 2748, 3840), small.dtype)
    found, seconds = timed(nl.detect, movie)
    row("detections", "seconds", "GB")
    row(len(found), seconds, peak_gigabytes())


def beside_laptrack(options):
    found = _c2c12(options)
    row("detections", "ours", "laptrack", "ratio")
    for side in (2, 4):
        many = tiled(found, side)
        ours, theirs = timed(nl.link, many)[1], timed(_laptrack, options.peer, many)[1]
        row(len(many), ours, theirs, theirs / ours)


def growth(options):
    found = _c2c12(options)
    there_and_back = nl.Detections.joined([found, replace(found, t=199 - found.t)])
    row("detections", "frames", "seconds", "GB")
    for base, side in ((found, 4), (there_and_back, 4), (there_and_back, 10)):
        many = tiled(base, side)
        row(len(many), many.frames, timed(nl.link, many)[1], peak_gigabytes())


def repair(options):
    forest, seconds = plant(nl.link(tiled(_c2c12(options), 5))), []
    repairer, cells = ready_repairer(forest), np.flatnonzero(forest.alive)
    for cell in np.random.default_rng(0).choice(cells, 100, replace=False):
        _, took = timed(drafted, forest, lambda d, c=cell: (edits.delete(d, c), repairer(d)))
        seconds.append(took)
    row("cells", "median seconds", "slowest")
    row(len(cells), float(np.median(seconds)), max(seconds))


if __name__ == "__main__":
    run(
        __doc__,
        solvers,
        exact,
        detectors,
        whole_movie,
        large_frames,
        beside_laptrack,
        growth,
        repair,
    )
