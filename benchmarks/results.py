"""How well and how quickly lineages become answers. The data folder takes simulated movies."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import tifffile
from common import row, run, timed

import napari_lineage as nl
from napari_lineage.analysis.measures import HEADLINES, MEASURES
from napari_lineage.batch import trace_batch
from napari_lineage.optics.simulator import Behaviour, Scene, simulate
from napari_lineage.reporting import measure
from napari_lineage.settings import Calibration

SCENE = Scene(frames=130, shape=(512, 640), interval=20)
CALIBRATION = Calibration(SCENE.microscope.pixel, SCENE.interval)
CONDITIONS = {
    "control": Behaviour(cycle=900, speed=0.4, coverage=0.02),
    "inhibitor": Behaviour(cycle=1260, speed=0.2, coverage=0.02),
}
DISHES = 3


def plate(folder):
    """Each movie's true lineage, by name. The movies are simulated once, and kept."""
    truths = {}
    for number, (condition, behaviour) in enumerate(CONDITIONS.items()):
        for dish in range(DISHES):
            path = folder / condition / f"{condition} {dish + 1}.tif"
            truths[path.stem] = folder / f"{path.stem}.truth.csv"
            if not path.exists():
                frames, lineage = simulate(replace(SCENE, behaviour=behaviour), 100 * number + dish)
                path.parent.mkdir(parents=True, exist_ok=True)
                nl.save(lineage, truths[path.stem])
                metadata = {"axes": "TYX", "unit": "um", "finterval": 60 * SCENE.interval}
                resolution = (1 / CALIBRATION.pixel_size,) * 2
                tifffile.imwrite(
                    path, frames, imagej=True, resolution=resolution, metadata=metadata
                )
    return truths


def conditions(options):
    """Traced from the images by a batch, against the same measures of the true lineages."""
    truths = plate(options.data / "plate")
    outcomes = trace_batch(options.data / "plate", options.data / "batch")
    row("Movie", *(f"{MEASURES[key].label}: true, traced, error" for key in HEADLINES))
    for each in sorted(outcomes, key=lambda each: each.name):
        true, found = measure(truths[each.name], CALIBRATION).values, each.entry.values
        cells = (f"{true[k]:.2f}, {found[k]:.2f}, {found[k] / true[k] - 1:+.1%}" for k in HEADLINES)
        row(each.name, *cells)


def wall(options):
    """The batch's time, with its report, against that of tracing one by one. Of 40 frames."""

    def one_by_one():
        for movie in movies:
            command("trace", movie, "-o", Path(scratch, f"{movie.stem}.lineage"))

    def command(*words):
        subprocess.run(
            [sys.executable, "-m", "napari_lineage", *words, "--frames", "0-39"],
            check=True,
            stdout=subprocess.DEVNULL,
        )

    plate(options.data / "plate")
    movies = sorted(options.data.glob("plate/*/*.tif"))
    with tempfile.TemporaryDirectory() as scratch:
        row("One by one", timed(one_by_one)[1])
        row("Batch", timed(command, "batch", *movies, "-o", Path(scratch, "batch"))[1])


def jitter(options):
    """Cells that move less than a pixel in a frame, whose steps errors of position inflate."""
    row("Culture", "True step (px)", "Error of the mean step", "Error of the mean speed")
    cultures = {
        "Slow single cells": Behaviour(speed=0.08, coverage=0.03),
        "Nearly resting": Behaviour(speed=0.035, coverage=0.06),
        "Colonies": Behaviour(speed=0.15, coverage=0.08, colony_size=6, adhesion=0.5),
        "Crowded": Behaviour(speed=0.1, coverage=0.25),
        "Large cells": Behaviour(diameter=36, speed=0.12, coverage=0.15),
    }
    for seed, (name, behaviour) in enumerate(cultures.items(), 50):
        frames, truth = simulate(Scene(80, (320, 384), 10, behaviour=behaviour), seed)
        step, found = measure(truth).values["mean_step"], measure(nl.trace(frames).lineage).values
        row(name, step, *(f"{found[key] / step - 1:+.1%}" for key in ("mean_step", "mean_speed")))


if __name__ == "__main__":
    run(__doc__, conditions, wall, jitter)
