import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch
from pictures import fluorescence, phase_contrast, wandering_cells
from scipy.special import logit

import napari_lineage as nl
from napari_lineage.detection import inference, library
from napari_lineage.detection.inference import Predictor
from napari_lineage.detection.library import load_model
from napari_lineage.detection.model import Model
from napari_lineage.detection.networks import ARCHITECTURES
from napari_lineage.detection.peaks import find_peaks
from napari_lineage.detection.training.targets import gaussian_map
from napari_lineage.errors import Cancelled
from napari_lineage.movie import Movie
from napari_lineage.optics.autofocus import autofocus
from napari_lineage.optics.simulator import Behaviour, Morphology, simulate
from napari_lineage.optics.simulator.variety import random_scene


def f1(found, truth, radius=5):
    unlinked = nl.Lineage(found.t, found.yx, np.full(len(found), -1))
    return nl.score(unlinked, truth, radius=radius).f1


def test_peaks_are_found_to_a_fraction_of_a_pixel():
    centres = np.array([[5.3, 7.8], [14.5, 20.1]])
    heat = 0.9 * gaussian_map((24, 30), centres, np.array([1.0, 2.0])) + 1e-9
    assert np.allclose(find_peaks(logit(heat), -3.0, 1)[1], centres, atol=0.01)


@pytest.mark.parametrize("architecture", [name for name in ARCHITECTURES if name != "blobs"])
def test_tiles_and_fused_layers_change_nothing(architecture, monitor, monkeypatch):
    monkeypatch.setattr(inference, "reduced_precision", lambda _: torch.no_grad())
    torch.manual_seed(0)
    network = ARCHITECTURES[architecture]().double()
    shape = (network.stride * 2, 3 * network.context + 8 * network.stride)
    channels = torch.randn(1, 12 if network.refocuses else 1, *shape, dtype=torch.float64)
    channels[:, 9:] = 0.5
    for _ in range(10):  # give the batch normalisation something to fold
        network(channels)
    with torch.no_grad():
        whole = network.eval()(channels)[0].numpy()
    predict = Predictor(network, torch.device("cpu"))
    predict.tile = 2 * network.context + 4 * network.stride
    assert np.allclose(predict(channels[0].numpy(), monitor), whole, rtol=0, atol=1e-6)


def test_the_processor_takes_over_when_the_card_is_full(monitor, monkeypatch):
    def full(self, batch):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(Predictor, "_run_on_device", full)
    network, frame = ARCHITECTURES["cnn-4"](), np.ones((1, 30, 30), np.float32)
    logits = Predictor(network, torch.device("meta"))(frame, monitor)
    assert np.array_equal(logits, Predictor(network, torch.device("cpu"))(frame, monitor))
    assert "ran out of memory" in monitor.notes[0]


def test_the_default_detector_finds_cells_and_their_cues(simulation):
    found, truth = nl.detect(simulation.frames), simulation.lineage
    assert f1(found, truth) > 0.95
    nearest = np.linalg.norm(found.yx[:, None] - truth.yx, axis=2) + 1e3 * (
        found.t[:, None] != truth.t
    )
    cell = nearest.argmin(1)
    assert np.median(nearest.min(1)) < 1
    rounded = truth.columns["mitosis"][cell] > 0.9
    assert found.cues["mitosis"][rounded].mean() > 5 * found.cues["mitosis"][~rounded].mean()
    assert np.corrcoef(np.log(found.cues["mass"]), np.log(truth.columns["mass"][cell]))[0, 1] > 0.6


def test_a_single_frame_gives_cells_without_links(simulation):
    lineage, truth = nl.trace(simulation.frames[9]).lineage, simulation.lineage
    first = truth.select(np.flatnonzero(truth.t == 9))
    assert f1(replace(lineage, t=lineage.t + 9), first) > 0.9
    assert np.all(lineage.parent == -1)


@pytest.mark.parametrize(
    ("diameter", "side", "radius", "least"), [(7.5, 200, 2, 0.85), (55, 400, 10, 0.8)]
)
def test_small_and_large_cells_need_no_setting(scene, diameter, side, radius, least):
    behaviour = Behaviour(diameter=diameter, coverage=0.15, cycle=np.inf)
    look = Morphology(dome=0.5, elongation=1.1, taper=0, absorption=0.4, nucleus=0)
    frames, truth = simulate(
        replace(scene, frames=2, shape=(side, side), behaviour=behaviour, morphology=look)
    )
    assert f1(nl.detect(frames), truth, radius) > least


def test_the_shipped_resnet_works(simulation):
    assert (
        f1(nl.detect(simulation.frames, nl.DetectionSettings("resnet-23")), simulation.lineage, 10)
        > 0.5
    )


def test_bit_depth_does_not_matter(simulation):
    frames = simulation.frames[:3]
    assert np.allclose(nl.detect(frames).yx, nl.detect(frames * np.uint16(256)).yx, atol=0.05)


def test_a_black_margin_is_background(simulation):
    found = nl.detect(np.pad(simulation.frames, ((0, 0), (10, 0), (6, 14))))
    found = replace(found, yx=found.yx - [10, 6])
    # Cells behind the margin cast their rings into view, but the truth does not list them.
    assert f1(found[((found.yx > 0) & (found.yx < [200, 264])).all(1)], simulation.lineage) > 0.95


def test_a_clipped_movie_is_refused(simulation):
    with pytest.raises(nl.LineageError, match="cut off at black"):
        nl.detect(np.maximum(simulation.frames - np.median(simulation.frames), 0))


def test_nans_and_blank_frames_are_reported_and_bridged(simulation, monitor):
    frames = simulation.frames.astype(np.float32)
    frames[3, :4], frames[7] = np.nan, 0
    lineage = nl.trace(frames, monitor=monitor).lineage
    assert nl.score(lineage, simulation.lineage).tra > 0.88
    assert "first frame 3, had pixels that are not numbers" in monitor.notes[0]
    assert "first frame 7, had no picture" in monitor.notes[1]


@pytest.mark.parametrize("value", [0, np.nan])
def test_a_movie_without_any_picture_is_refused(value):
    with pytest.raises(nl.LineageError, match="blank"):
        nl.trace(np.full((3, 50, 50), value))


def test_an_empty_dish_is_no_hologram_and_has_no_cells(empty_dish):
    with pytest.raises(nl.LineageError, match="does not look like a lens-free hologram"):
        nl.trace(empty_dish)
    with pytest.raises(nl.LineageError, match="No cells were found"):
        nl.trace(empty_dish, nl.DetectionSettings(focus=250))


def test_haloes_that_pass_for_faint_rings_are_refused():
    size, spacing = np.random.default_rng(35).random(6)[4:] * (24, 1.4) + (6, 1.1)
    truth, shape = wandering_cells(size, frames=3, side=24, spacing=spacing, seed=35)
    frames = phase_contrast(truth, shape, size, 35)
    with pytest.raises(nl.LineageError, match="faint rings do not focus into cells"):
        nl.detect(frames)


def test_a_hologram_with_faint_rings_is_traced():
    rng = np.random.default_rng(9101)
    scene = random_scene(rng, frames=int(rng.choice([1, 3])), shape=(320, 320))
    frames, truth = simulate(scene, rng)
    assert not autofocus(frames).is_plainly_hologram
    assert f1(nl.detect(frames), truth) > 0.8


def test_cancel_stops_detection(simulation, monitor):
    monitor.cancel_at = "Finding cells"
    threads = torch.get_num_threads()
    with pytest.raises(Cancelled):
        nl.trace(simulation.frames, monitor=monitor)
    assert "Linking cells" not in monitor.stages
    assert torch.get_num_threads() == threads


def test_a_model_file_round_trips_and_a_damaged_one_is_refused(tmp_path, monitor):
    model, path = load_model("default", monitor), tmp_path / "mine.safetensors"
    replace(model, costs={"unit": 2}).save(path)
    again = load_model(str(path), monitor)
    assert (again.costs, again.provenance) == ({"unit": 2}, model.provenance)
    assert all(map(torch.equal, again.network.parameters(), model.network.parameters()))
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(nl.LineageError, match="damaged"):
        Model.load(path)


@pytest.mark.parametrize(
    ("size", "spacing", "noise"), [(6, 3, 15), (20, 1.15, 15), (12, 2, 100), (100, 1.3, 40)]
)
def test_nuclei_of_any_size_need_no_setting(size, spacing, noise):
    truth, shape = wandering_cells(size, frames=2, side=4, spacing=spacing)
    found = nl.detect(fluorescence(truth, shape, size, noise=noise), nl.DetectionSettings("blobs"))
    assert f1(found, truth, size / 3) > 0.95


def test_noise_holds_no_nuclei():
    noise = np.random.default_rng(0).normal(500, 20, (2, 200, 200))
    with pytest.raises(nl.LineageError, match=r"no bright nuclei|No cells"):
        nl.detect(noise, nl.DetectionSettings("blobs"))


def test_saved_models_are_found_by_name_and_never_replaced(tmp_path, monkeypatch, monitor):
    monkeypatch.setattr(library, "user_data_path", lambda *_, **__: tmp_path)
    assert library.saved_models() == {}
    for number, name in enumerate(("HeLa: day 1", "HeLa: day 1", "default")):
        model = replace(Model.untrained("cnn-4"), provenance={"number": number})
        model.save(library.new_model_path(name))
    assert list(library.saved_models()) == ["HeLa_ day 1", "HeLa_ day 1 2", "default 2"]
    assert load_model("HeLa_ day 1 2", monitor).provenance == {"number": 1}


def test_listing_the_models_leaves_torch_alone():
    code = "import sys, napari_lineage.detection.library; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_movie_too_large_to_link_is_refused_early(simulation, monitor, monkeypatch):
    frames = simulation.frames
    movie = Movie(lambda t: frames[t % len(frames)], (999_999, *frames.shape[1:]), frames.dtype)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=8e9))
    with pytest.raises(nl.LineageError, match="GB of memory"):
        nl.trace(movie, monitor=monitor)
    assert "Finding cells" not in monitor.stages
