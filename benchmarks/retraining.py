"""Retraining: other microscopes (real data), and corrections of holograms (simulated).

Training is timed in CPU seconds, so that other work on the machine does not change the result.
With OMP_NUM_THREADS=1 that is the time on one core.
"""

import time
from dataclasses import replace
from functools import partial

import numpy as np
from common import row, run, unlinked

import napari_lineage as nl
from napari_lineage import pipeline
from napari_lineage.detection.detector import Detector
from napari_lineage.exchange import as_lineage
from napari_lineage.lineage import edits
from napari_lineage.lineage.draft import Draft, drafted
from napari_lineage.lineage.records import KEPT
from napari_lineage.matching import match_points
from napari_lineage.optics.simulator import Behaviour, Microscope, Morphology, Scene, simulate
from napari_lineage.optics.simulator.dirt import Dirt
from napari_lineage.project import Facts
from napari_lineage.proofreading.planting import plant
from napari_lineage.teaching.corrections import cells_in_box, lesson_of_forest
from napari_lineage.teaching.fluorescence import Nuclei
from napari_lineage.teaching.retraining import Retraining
from napari_lineage.teaching.settings import TrainingSettings
from napari_lineage.teaching.sources import lessons_of
from napari_lineage.teaching.suggestions import suggest_boxes

MONITOR = nl.Monitor()
CORRECTED, TESTED = (0, 11), (14, 19)  # frames of the simulated movies
culture = partial(Scene, frames=20, shape=(448, 448), interval=20)
# Each lies outside what the shipped detector was trained on.
WEAK = {
    "large debris": culture(
        behaviour=Behaviour(diameter=24, coverage=0.15, speed=0.25),
        morphology=Morphology(phase=0.4, absorption=0.02),
        dirt=Dirt(debris=250, debris_size=0.6),
    ),
    "very thick cells": culture(
        behaviour=Behaviour(diameter=36, coverage=0.3, colony_size=6, adhesion=0.6, speed=0.15),
        morphology=Morphology(phase=11, round_phase=14, grain=0.3, elongation=1.5),
    ),
    "hollow cells": culture(
        behaviour=Behaviour(diameter=38, coverage=0.3, speed=0.25),
        morphology=Morphology(
            phase=2.5,
            dome=0.3,
            nucleus=-0.95,
            nucleus_size=0.75,
            elongation=1.3,
            taper=0,
            absorption=0.5,
        ),
    ),
    "grainy rods, blurred optics": culture(
        behaviour=Behaviour(diameter=22, coverage=0.12, speed=0.25),
        morphology=Morphology(
            elongation=7, taper=0, dome=0.4, nucleus=0, grain=0.5, absorption=0.4
        ),
        microscope=Microscope(source_blur=1.8, noise=0.06),
    ),
    "three depths": culture(
        depth_spread=0.5, behaviour=Behaviour(diameter=20, coverage=0.12, speed=0.25)
    ),
}


def trained(*sources, minutes=TrainingSettings.minutes):
    lessons = lessons_of(sources, MONITOR)
    return Retraining(lessons, TrainingSettings(minutes), MONITOR, clock=time.process_time).run()


def between(lineage, first, last):
    part = lineage.select(np.flatnonzero((lineage.t >= first) & (lineage.t <= last)))
    return replace(part, t=part.t - first)


def detected_and_traced(model, movie):
    found = pipeline.find_candidates(Detector(nl.open_movie(movie), model, MONITOR), MONITOR)
    return unlinked(found[found.probable]), nl.link(found, costs=model.costs).lineage


def report(name, outcome, movie, truth):
    scores = [nl.score(result, truth) for result in detected_and_traced(outcome.model, movie)]
    row(name, "F1 detected", scores[0].f1, "traced", scores[1].f1, "TRA", scores[1].tra)


def c2c12(options):
    movie = nl.open_movie(options.data / "label-free/c2c12")
    truth = as_lineage(options.data / "label-free/c2c12.truth.csv")
    outcome = trained(nl.open_movie(movie, frames=(0, 1)), between(truth, 0, 1))
    report("c2c12", outcome, nl.open_movie(movie, frames=(7, 9)), between(truth, 7, 9))


def yeast(options):
    folder = options.data / "label-free"
    outcome = trained(folder / "yeast-3.tif", folder / "yeast-3.truth.csv")
    report("yeast-1", outcome, folder / "yeast-1.tif", as_lineage(folder / "yeast-1.truth.csv"))


def hacat(options):
    """The reference is made by the program, from the nuclear channel."""
    part = partial(nl.open_movie, options.data / "label-free/hacat.tif")
    early, late = (0, 139), (140, 205)
    outcome = trained(part(channel=0, frames=early), Nuclei(part(channel=1, frames=early)))
    reference = nl.trace(part(channel=1, frames=late), nl.DetectionSettings("blobs")).lineage
    report("hacat", outcome, part(channel=0, frames=late), reference)


def corrected(movie, truth, count, *, in_boxes):
    """Add or delete one cell at a time: at random, or all through the suggested boxes."""
    forest = plant(nl.trace(movie))
    rows = np.flatnonzero(forest.alive)
    match = match_points(forest.t[rows], forest.yx(rows), truth.t, truth.yx, 10)
    false, missed = rows[match < 0], np.setdiff1d(range(len(truth)), match)
    t, yx = (
        np.append(forest.t[false], truth.t[missed]),
        np.vstack([forest.yx(false), truth.yx[missed]]),
    )
    chosen, boxes = list(np.random.default_rng(0).permutation(len(t))[: count * (not in_boxes)]), []
    for box in suggest_boxes(forest, np.empty((0, 5)), 50 * in_boxes):
        errors = np.flatnonzero((t == box[0]) & ((yx >= box[1:3]) & (yx <= box[3:])).all(1))
        if len(chosen) + len(errors) <= count:
            chosen, boxes = [*chosen, *errors], [*boxes, tuple(box)]
    for i in chosen:
        if i >= len(false):
            forest.apply(drafted(forest, partial(edits.add, t=t[i], yx=yx[i]))[0])
        elif forest.alive[false[i]]:
            forest.apply(drafted(forest, partial(edits.delete, row=false[i]))[0])
    for box in boxes:
        forest.apply(
            drafted(forest, partial(Draft.pin, rows=cells_in_box(forest, box), bits=KEPT))[0]
        )
    return lesson_of_forest(forest, movie, Facts(complete=tuple(boxes)))


def before_and_after(scene, count, *, in_boxes):
    """Scores on later frames, of the shipped and the new weights: detected, then traced."""
    frames, truth = simulate(scene, 2)
    movie, later = nl.open_movie(frames, frames=CORRECTED), nl.open_movie(frames, frames=TESTED)
    lesson = corrected(movie, between(truth, *CORRECTED), count, in_boxes=in_boxes)
    outcome, truth = trained(lesson, minutes=0.5), between(truth, *TESTED)
    models = replace(outcome.old, costs=None), outcome.trained
    results = zip(*(detected_and_traced(model, later) for model in models), strict=True)
    return (
        outcome.improved,
        len(truth),
        [nl.score(each, truth) for pair in results for each in pair],
    )


def corrections(options, *, in_boxes=False):
    headings = "errors detected: before", "after", "traced: before", "after"
    row("scene", "cells", *headings, "recall traced: before", "after", "taken")
    for name, scene in WEAK.items():
        improved, cells, scores = before_and_after(scene, 100, in_boxes=in_boxes)
        errors = [round(cells * (1 - 2 * s.recall + s.recall / s.precision)) for s in scores]
        row(name, cells, *errors, scores[2].recall, scores[3].recall, improved)


def boxes(options):
    corrections(options, in_boxes=True)


def three(options):
    """Three corrections in a movie of about 100 cells a frame."""
    row("scene", "cells", "recall detected: before", "after", "traced: before", "after", "taken")
    usual = culture(behaviour=Behaviour(coverage=0.04))
    debris = replace(WEAK["large debris"], behaviour=Behaviour(diameter=24, coverage=0.07))
    for name, scene in (("usual", usual), ("large debris", debris)):
        improved, cells, scores = before_and_after(scene, 3, in_boxes=False)
        row(name, cells, *(each.recall for each in scores), improved)


if __name__ == "__main__":
    run(__doc__, c2c12, yeast, hacat, corrections, boxes, three)
