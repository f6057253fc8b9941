"""Whole trainings. Their clock counts steps, so they do not depend on the machine's speed."""

import itertools
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tifffile
import torch
from pictures import fluorescence, phase_contrast, wandering_cells
from threads import one_thread  # noqa: F401
from typer.testing import CliRunner

import napari_lineage as nl
from napari_lineage import pipeline
from napari_lineage.cli.app import app
from napari_lineage.detection.detector import Detector
from napari_lineage.detection.library import load_model, saved_models
from napari_lineage.detection.model import Model
from napari_lineage.lineage import marks
from napari_lineage.lineage.draft import drafted
from napari_lineage.project import Facts, MovieReference, Project
from napari_lineage.proofreading.planting import plant
from napari_lineage.segmentation.dictionary import Dictionary
from napari_lineage.teaching import api
from napari_lineage.teaching.api import train
from napari_lineage.teaching.lesson import lesson_of_table
from napari_lineage.teaching.outcome import Outcome
from napari_lineage.teaching.retraining import Retraining
from napari_lineage.teaching.settings import TrainingSettings
from napari_lineage.teaching.sources import lessons_of

SIZE = 20
TRUTH, SHAPE = wandering_cells(SIZE, side=8, spacing=1.6)
FRAMES = phase_contrast(TRUTH, SHAPE, SIZE)


def retrained(lessons, steps, monitor, **more):
    settings = TrainingSettings(steps / 60)
    return Retraining(lessons, settings, monitor, clock=itertools.count().__next__, **more)


def scores(model, frames, truth, radius, monitor):
    found = Detector(nl.open_movie(frames), model, monitor).all_frames(monitor)
    found = found[found.probable]
    return nl.score(nl.Lineage(found.t, found.yx, np.full(len(found), -1)), truth, radius=radius)


@pytest.fixture(scope="module")
def taught():
    """From a table of the left half of two frames."""
    cells = TRUTH.select(np.flatnonzero((TRUTH.t < 2) & (TRUTH.yx[:, 1] < SHAPE[2] / 2)))
    monitor, notes = nl.Monitor(), []
    monitor.note = notes.append
    lesson = lesson_of_table(replace(nl.open_movie(FRAMES), pixel_size=1.0), cells)
    return retrained([lesson], 80, monitor).run(), notes


def test_another_microscope_is_learned_and_unmarked_cells_are_not_unlearned(taught, tmp_path):
    outcome, notes = taught
    assert "only a region" in notes[0]
    assert (outcome.before, outcome.improved) == (None, True)
    outcome.save(path := tmp_path / "mine.safetensors")
    model = Model.load(path)
    assert (model.imaging, model.provenance["data"][0]["annotations"]) == ("lens", "table")
    assert model.costs
    truth, shape = wandering_cells(SIZE, seed=5)
    frames = 1000 + 30 * phase_contrast(truth, shape, SIZE, seed=5).astype(np.uint16)
    traced = nl.trace(frames, nl.DetectionSettings(str(path))).lineage
    assert nl.score(traced, truth, radius=5).tra > 0.9


def test_a_model_follows_the_pixel_size_to_another_magnification(taught, monitor):
    truth, shape = wandering_cells(3 * SIZE, frames=1, side=4)
    movie = replace(nl.open_movie(phase_contrast(truth, shape, 3 * SIZE)), pixel_size=1 / 3)
    assert scores(taught[0].model, movie, truth, 15, monitor).f1 > 0.9


def test_three_corrections_do_no_harm(simulation, movie_file, tmp_path, monitor):
    movie = nl.open_movie(movie_file)
    forest = plant(nl.trace(movie))
    forest.apply(drafted(forest, lambda draft: marks.confirm(draft, forest.cells_in(3)[:3]))[0])
    Project.create(path := tmp_path / "a.lineage", forest, Facts(MovieReference.of(movie))).close()
    outcome = retrained(lessons_of([path], monitor), 20, monitor).run()
    old = load_model("default", monitor)
    before, after = (scores(m, *simulation, 5, monitor) for m in (old, outcome.trained))
    assert after.recall >= before.recall - 0.01
    assert "old one stays" in outcome.summary()
    assert all(map(torch.equal, outcome.model.network.parameters(), old.network.parameters()))
    sizes = [Detector(movie, model, monitor).cell_size for model in (old, outcome.trained)]
    assert sizes[0] == sizes[1]
    with pytest.raises(nl.LineageError, match="not the movie"):
        train(FRAMES, path)


def test_a_table_of_a_few_cells_of_a_hologram_teaches_no_background(simulation, monitor):
    few = simulation.lineage.select(np.flatnonzero(simulation.lineage.t == 15)[::8])
    outcome = retrained(lessons_of([simulation.frames, few], monitor), 10, monitor).run()
    assert "only some cells" in monitor.notes[0]
    assert scores(outcome.trained, *simulation, 5, monitor).recall > 0.93


def test_a_detector_for_nuclei_is_compared_on_whole_frames(monitor):
    frames = fluorescence(TRUTH, SHAPE, SIZE)
    lesson = lesson_of_table(nl.open_movie(frames), TRUTH, complete=True)
    lesson = replace(lesson, settings=nl.DetectionSettings("blobs"))
    outcome = retrained([lesson], 2, monitor).run()
    assert outcome.before.f1 > 0.95 > outcome.after.f1
    assert outcome.model.architecture == "blobs"


def test_an_old_detector_that_cannot_read_the_movie_is_no_rival(monitor, monkeypatch):
    def faintest(*_):
        raise nl.LineageError("It shows no bright nuclei.")

    monkeypatch.setattr("napari_lineage.detection.nuclei.faintest", faintest)
    lesson = lesson_of_table(nl.open_movie(FRAMES[:2]), TRUTH.select(np.arange(60)), complete=True)
    lesson = replace(lesson, settings=nl.DetectionSettings("blobs"))
    outcome = retrained([lesson], 2, monitor).run()
    assert (outcome.old, outcome.model.imaging) == (None, "lens")
    assert "That is weak" in outcome.summary()


def test_stop_keeps_the_best_weights_so_far(monitor):
    stop, epochs = threading.Event(), []
    lesson = lesson_of_table(nl.open_movie(FRAMES[:2]), TRUTH.select(np.arange(60)), complete=True)
    training = retrained([lesson], 120, monitor, stop=stop)
    outcome = training.run(lambda epoch: (epochs.append(epoch), stop.set()))
    assert len(epochs) == 1
    assert outcome.after == epochs[0].kept


@pytest.mark.parametrize(
    ("cells", "more", "message"),
    [
        (TRUTH.select(np.empty(0, int)), {}, "No cells are marked"),
        (replace(TRUTH, yx=TRUTH.yx * 1.2), {}, "points lie outside"),
        (replace(TRUTH, t=TRUTH.t + 1), {}, "reach frame 4"),
        (
            replace(TRUTH, yx=np.random.default_rng(0).random(TRUTH.yx.shape) * 260),
            {},
            "not lie on",
        ),
        (TRUTH, {"complete": False}, "Mark a box"),
        (TRUTH.select(np.arange(3)), {}, "Only 3 cells"),
        (TRUTH, {"model": __file__}, "damaged"),
        (TRUTH, {"patch": 7}, "from a label stack"),
        (TRUTH, {"minutes": 0}, "minutes must be"),
    ],
)
def test_bad_input_is_refused_before_any_training(cells, more, message, monitor):
    with pytest.raises(nl.LineageError, match=message):
        train(FRAMES, cells, monitor=monitor, **more)
    assert not {"Training", "Checking the annotations"} & set(monitor.stages)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    both = np.stack([FRAMES.astype(np.uint16), fluorescence(TRUTH, SHAPE, SIZE)], 1)
    tifffile.imwrite("both.tif", both, imagej=True, metadata={"axes": "TCYX"})
    tifffile.imwrite("movie.tif", FRAMES, photometric="minisblack")
    nl.save(TRUTH, "cells.csv")
    return lambda line: (
        CliRunner().invoke(app, ["train", *line.split()], catch_exceptions=False).output
    )


def test_the_command_exports_nuclei_and_trains_on_several_sources(run, tmp_path):
    pairs = "y,x,nuclei_y,nuclei_x\n0,0,0,0\n0,90,0,90\n90,0,90,0\n90,90,90,90\n"
    (tmp_path / "pairs.csv").write_text(pairs)
    nuclei = "both.tif --channel 0 --nuclei-channel 1 --pairs pairs.csv --frames 1-3"
    assert "4 pairs fit to 0.0 pixels" in run(f"{nuclei} --export -o set")
    assert "F1" in run("set movie.tif cells.csv --marked all --minutes 0.01 -o m.safetensors")
    first, second = Model.load(tmp_path / "m.safetensors").provenance["data"]
    assert "made by the program" in first["annotations"]
    assert (first["frames"], second["cell"]) == (3, len(TRUTH))
    with pytest.raises(nl.LineageError, match="exists already"):
        run("set -o m.safetensors")
    with pytest.raises(nl.LineageError, match="has no annotations"):
        run("movie.tif -o other.safetensors")


def test_a_model_that_cannot_be_written_is_kept_among_the_users_own(run, tmp_path, monkeypatch):
    def train(*_, **__):
        (tmp_path / "stick").rmdir()
        return Outcome(load_model("default", nl.Monitor()))

    (tmp_path / "stick").mkdir()
    monkeypatch.setattr(api, "train", train)
    with pytest.raises(nl.LineageError, match=r"could not be written.*saved as"):
        run("movie.tif cells.csv -o stick/mine.safetensors")
    assert Model.load(saved_models()["mine"]).imaging == "hologram"


def test_the_command_cross_validates_by_sequence(run):
    run("movie.tif cells.csv " * 2 + "--frames 0-1 --marked all --folds 2 --minutes 0.01 -o f.csv")
    table = pd.read_csv("f.csv")
    assert table[["fold", "frames"]].to_numpy().tolist() == [[1, 2], [2, 2]]
    assert table["f1_after"].between(0, 1).all()


def test_a_label_stack_gives_a_dictionary(run, tmp_path):
    labels = np.zeros(SHAPE, np.uint16)
    y, x = np.ogrid[: SHAPE[1], : SHAPE[2]]
    for number, (cy, cx) in enumerate(TRUTH.yx[TRUTH.t == 0], 1):
        labels[0][np.hypot(y - cy, x - cx) < SIZE / 2] = number
    tifffile.imwrite("labels.tif", labels, photometric="minisblack")
    run("movie.tif labels.tif --region 0,0,140,140 --patch 7 --shrink 1 -o d.safetensors")
    dictionary = Dictionary.load(tmp_path / "d.safetensors")
    assert (dictionary.atoms.side, dictionary.shrink) == (7, 1)
    assert pipeline.open_segments(FRAMES, nl.DetectionSettings("d.safetensors"))(1).max() > 30
