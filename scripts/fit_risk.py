"""Fit the weights of proofreading/risk.py to simulated movies and simulated faulty detections."""

import argparse
import pickle
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

import napari_lineage as nl
from napari_lineage.optics.simulator import simulate
from napari_lineage.optics.simulator.variety import random_scene
from napari_lineage.proofreading.planting import plant
from napari_lineage.proofreading.risk import Risk, looks
from napari_lineage.proofreading.signs import signs

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("tests", "benchmarks")]
from cultures import detect, true_lineage
from mistakes import mistakes

WORST_TRA = 0.85  # nobody proofreads a worse result; they retrain


def filmed(seed):
    rng = np.random.default_rng(3_000_000 + seed)
    kind = "spread" if seed % 4 else "colonies"
    scene = random_scene(rng, frames=30, shape=(320, 320), kind=kind)
    # The detector is trained on scenes far harder than those that anyone would proofread.
    drawn = scene.behaviour
    behaviour = replace(
        drawn,
        coverage=min(drawn.coverage, 0.2),
        spacing=max(drawn.spacing, 0.5),
        colony_size=min(drawn.colony_size, 6),
    )
    frames, truth = simulate(replace(scene, behaviour=behaviour, interval=rng.uniform(3, 15)), rng)
    return nl.trace(frames), truth, max(scene.cell_size / scene.microscope.pixel * 0.6, 5)


def detected(seed, tracer="default"):
    rng = np.random.default_rng(seed)
    culture = {"coverage": rng.uniform(0.05, 0.3), "speed": rng.uniform(0.15, 0.5)}
    truth = true_lineage(seed, frames=50, side=400, **culture)
    faults = {
        "noise": rng.uniform(0.5, 2),
        "misses": rng.uniform(0.01, 0.1),
        "duplicates": rng.uniform(0, 0.25),
        "strays": rng.uniform(0, 0.1),
        "lasting": rng.uniform(1, 5),
        "dimness": rng.uniform(0, 1),
    }
    if tracer != "default":  # which could not reject them
        faults |= {"duplicates": 0.0, "strays": 0.01}
    return nl.link(detect(truth, seed, **faults), nl.TracingSettings(tracer)), truth, 10.0


def cases(count):
    for seed in range(count):
        with suppress(nl.LineageError):
            yield filmed(seed)
        if seed % 2:
            yield detected(seed, "default" if seed % 8 < 6 else "lap")


def observations(result, truth, radius):
    """Signs and errors, each summed over what one look takes in."""
    forest = plant(result)
    risk, rows = Risk(forest), np.arange(forest.size)
    found = signs(forest, np.arange(len(forest.t)), risk.setting, risk.hosted)
    seen = looks(forest, rows)
    summed = {name: seen @ (1.0 * values) for name, values in found.items()}
    return summed, seen @ mistakes(forest, truth, radius)


def fit(signs, errors, movie):
    """Poisson regression with no negative weights, by expectation-maximisation.

    Each movie has its own rate of errors that show no sign. Signs go together, so each also gets
    a few made-up observations, of one error in three.
    """
    # A movie's errors come in runs, so the worst movies must not outvote the others.
    say = np.minimum(1000 / (np.bincount(movie, errors) + 1), 1)[movie]
    weights, unseen, made_up = np.full(signs.shape[1], 0.1), np.full(movie.max() + 1, 0.1), 30
    for _ in range(300):
        surprise = errors / (signs @ weights + unseen[movie] + 1e-9)
        weights = (weights * (say * surprise @ signs) + made_up / 3) / (say @ signs + made_up)
        unseen *= np.bincount(movie, surprise) / np.bincount(movie)
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--movies", type=int, default=64)
    parser.add_argument("--cache", type=Path, help="a file that keeps the traced movies")
    options = parser.parse_args()
    if options.cache and options.cache.exists():
        traced = pickle.loads(options.cache.read_bytes())
    else:
        traced = list(cases(options.movies))
        if options.cache:
            options.cache.write_bytes(pickle.dumps(traced))
    seen = [
        observations(result, truth, radius)
        for result, truth, radius in traced
        if len(truth) and nl.score(result.lineage, truth, radius=radius).tra > WORST_TRA
    ]
    tables = [np.column_stack(list(found.values())) for found, _ in seen]
    movie = np.repeat(np.arange(len(seen)), [len(table) for table in tables])
    weights = fit(np.vstack(tables), np.concatenate([errors for _, errors in seen]), movie)
    for name, weight in zip(seen[0][0], weights, strict=True):
        print(f'    "{name}": {weight:.2g},')
    ratios = [y.sum() / (x @ weights).sum() for x, (_, y) in zip(tables, seen, strict=True)]
    quartiles = np.quantile(ratios, [0.25, 0.5, 0.75]).round(2)
    print(f"{len(seen)} movies; quartiles of all errors over those with a sign: {quartiles}")


if __name__ == "__main__":
    main()
