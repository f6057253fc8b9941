import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import phase_contrast
import psutil
import pytest
import tifffile
import typer
import zarr
from clusters import HERE, threaded_client
from distributed import Client, KilledWorker
from families import walkers
from typer.testing import CliRunner

from napari_lineage import (
    DetectionSettings,
    LineageError,
    Monitor,
    TracingSettings,
    open_movie,
    pipeline,
)
from napari_lineage.analysis.plots import figures
from napari_lineage.batch import Recipe, Status, cluster, dispatch, trace_batch
from napari_lineage.batch.apart import trace_batch_apart
from napari_lineage.batch.cluster import Machine
from napari_lineage.batch.finding import find_movies
from napari_lineage.cli import batch as command
from napari_lineage.detection.library import SHIPPED
from napari_lineage.detection.model import Model
from napari_lineage.errors import Cancelled
from napari_lineage.lineage.forest import Patch
from napari_lineage.lineage.records import CONFIRMED
from napari_lineage.project import Facts, MovieReference, Project, read_project, save_project
from napari_lineage.reporting import film, report
from napari_lineage.settings import Calibration


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    monkeypatch.setattr(figures, "rendered", lambda *_, **__: b"")


def stack(path, frames):
    path.parent.mkdir(exist_ok=True, parents=True)
    metadata = {"axes": "TYX", "unit": "um", "finterval": 900}
    tifffile.imwrite(path, frames, imagej=True, resolution=(0.5, 0.5), metadata=metadata)


@pytest.fixture
def plate(simulation, tmp_path):
    stack(tmp_path / "plate/A1.tif", simulation.frames[:5])
    stack(tmp_path / "plate/B1.tif", simulation.frames[8:13])
    return tmp_path / "plate"


@pytest.fixture(scope="module")
def client():
    with threaded_client() as client:
        yield client


@pytest.fixture
def run(plate, client, tmp_path):
    def run(recipe=None, movies=plate, **options):
        outcomes = trace_batch(movies, tmp_path / "out", recipe, scheduler=client, **options)
        return {each.name: each for each in outcomes}

    return run


def statuses(outcomes):
    return [outcomes[name].status for name in sorted(outcomes)]


def proofread(path, *, undo=False):
    with closing(Project(path)) as project:
        rows = project.forest.cells_in(0)[:1]
        old, new = project.forest.records(rows), project.forest.records(rows)
        new["pins"] = CONFIRMED
        project.edit("Confirm", Patch(rows, old, new))
        if undo:
            project.undo()


def wait_for(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    raise TimeoutError


def test_a_cluster_that_loses_a_worker_gives_the_lineages_of_a_local_run(
    plate, simulation, tmp_path, monkeypatch
):
    stack(plate / "C1.tif", simulation.frames[:, ::-1])
    recipe = Recipe(DetectionSettings(str(shutil.copy(SHIPPED / "default.safetensors", tmp_path))))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    file = tmp_path / "scheduler.json"
    with ExitStack() as running:

        def dask(*words):
            common = ["--host", HERE, "--no-dashboard", "--dashboard-address", f"{HERE}:0"]
            command = [sys.executable, "-m", "dask", *words, *common, "--scheduler-file", file]
            process = running.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            running.callback(process.kill)
            return process

        dask("scheduler", "--port", "0")
        alone = "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path
        workers = {name: dask("worker", "--name", name, *alone) for name in "ab"}
        watcher = running.enter_context(Client(scheduler_file=file, set_as_default=False))
        watcher.wait_for_workers(2, timeout=120)
        address = json.loads(file.read_text())["address"]

        class Killer(Monitor):
            def show(self, stage, done, total):
                if stage.startswith("Tracing") and len(workers) == 2:
                    busy = watcher.run(lambda dask_worker: len(dask_worker.state.executing))
                    known = watcher.scheduler_info()["workers"]
                    workers.pop(known[max(busy, key=busy.get)]["name"]).kill()
                    assert max(busy.values()) == 1

        remote = trace_batch(
            plate, tmp_path / "remote", recipe, scheduler=address, monitor=Killer()
        )
        assert len(watcher.nthreads()) == 1

    class Doorman(Monitor):
        def show(self, stage, done, total):
            if stage.startswith("Tracing") and not doors:
                family = [psutil.Process(), *psutil.Process().children(recursive=True)]
                ports = [port for process in family for port in process.net_connections()]
                limits.extend(p.environ().get("MKL_NUM_THREADS") for p in family[1:])
                assert os.environ.get("MKL_NUM_THREADS") is None
                doors.update(port.laddr.ip for port in ports if port.status == "LISTEN")

    doors, limits = set(), []
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    local = trace_batch(plate, tmp_path / "local", recipe, workers=1, monitor=Doorman())
    assert doors == {HERE}
    assert str(Machine.here().cores) in limits
    assert [each.status for each in (*remote, *local)] == [Status.TRACED] * 6
    for ours, theirs in zip(local, remote, strict=True):
        one, other = (read_project(each.project)[0] for each in (ours, theirs))
        assert one.alive.sum() > 30
        assert one.records().tobytes() == other.records().tobytes()


def test_each_movie_gives_a_project_and_a_bad_one_a_reason(run, plate, tmp_path, monitor):
    (plate / "A2.tif").write_bytes(b"II*\0 cut short")
    (tmp_path / "c.csv").write_text("well,condition\nA01,control\nA02,control\nB01,drug\nH9,drug")
    outcomes = run(conditions=tmp_path / "c.csv", monitor=monitor)
    assert statuses(outcomes) == [Status.TRACED, Status.FAILED, Status.TRACED]
    assert any("H9" in note for note in monitor.notes)
    forest, facts = read_project(tmp_path / "out/A1.lineage")
    assert forest.alive.sum() == len(pipeline.trace(facts.movie.open()).lineage)
    assert facts.calibration == Calibration(2, 15)
    table = pd.read_csv(tmp_path / "out/summary.csv")
    assert table.movie[0] == "A2"
    assert "damaged" in table.notes[0]
    assert table.expected_errors[1] >= table.expected_errors[2] >= 0
    assert table.mean_speed_um_per_h[1:].gt(0).all()
    assert table.growth_rate_percent_per_h.dtype == float
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "A2 is left out" in page
    assert "drug against control" in page
    again = report(tmp_path / "out", tmp_path / "again.html")
    assert [entry.condition for entry in again] == ["control", "drug"]
    assert run()["B1"].condition == "drug"


@pytest.mark.parametrize("undo", [False, True])
def test_a_second_run_resumes_and_keeps_what_was_proofread(run, tmp_path, undo):
    first = run()["A1"].project
    proofread(first, undo=undo)
    precious = first.read_bytes()
    assert statuses(run(Recipe(calibration=Calibration(3)))) == [Status.PROOFREAD, Status.KEPT]
    assert read_project(tmp_path / "out/B1.lineage")[1].calibration == Calibration(3, 15)
    assert statuses(run(Recipe(tracing=TracingSettings(gap=1)))) == [
        Status.PROOFREAD,
        Status.TRACED,
    ]
    assert first.read_bytes() == precious


def test_proofreading_during_a_run_is_kept(run, plate):
    project = run(movies=plate / "A1.tif")["A1"].project

    class Proofreader(Monitor):
        def show(self, stage, done, total):
            if stage == "Starting the workers":
                proofread(project)

    run(Recipe(tracing=TracingSettings(gap=1)), plate / "A1.tif", monitor=Proofreader())
    assert read_project(project)[1].corrections == 1


def test_corrections_made_beside_a_movie_are_taken_over(run, plate):
    for name in "A1", "B1":
        facts = Facts(MovieReference.of(open_movie(plate / f"{name}.tif")))
        save_project(walkers(cells=2, frames=2), plate / f"{name}.lineage", facts)
    proofread(plate / "A1.lineage")
    outcomes = run()
    assert statuses(outcomes) == [Status.PROOFREAD, Status.TRACED]
    assert outcomes["A1"].entry.provenance.corrections == 1


def family_at_work():
    return set(filter(is_running, psutil.Process().children(recursive=True)))


@pytest.mark.parametrize("ending", ["cancelled", "killed"])
def test_a_batch_apart_leaves_no_process_and_no_scrap(plate, tmp_path, ending):
    before, started = family_at_work(), set()

    class Stopper(Monitor):
        def show(self, stage, done, total):
            if stage.startswith("Tracing") and not started:
                started.update(family_at_work() - before)
                batch = next(p for p in started if p.ppid() == psutil.Process().pid)
                self.cancel() if ending == "cancelled" else batch.kill()

    with pytest.raises(Cancelled if ending == "cancelled" else LineageError):
        trace_batch_apart(
            plate, tmp_path / "out", conditions={"A1": "x"}, workers=1, monitor=Stopper()
        )
    assert len(started) > 1
    wait_for(lambda: not any(map(is_running, started)))
    assert [path.name for path in (tmp_path / "out").iterdir() if path.suffix != ".lock"] == [
        "summary.csv"
    ]
    assert pd.read_csv(tmp_path / "out/summary.csv").condition[0] == "x"


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != "zombie"
    return False


def test_projects_stay_with_their_movies(run, plate, simulation, tmp_path):
    run()
    stack(tmp_path / "other/A1.tif", simulation.frames[3:8])
    outcomes = run(movies=tmp_path / "other")
    assert sorted(outcomes) == ["A1", "A1 2", "B1"]
    assert statuses(outcomes) == [Status.KEPT, Status.TRACED, Status.KEPT]
    moved = plate.rename(tmp_path / "moved")
    stack(moved / "B1.tif", simulation.frames[1:6])
    outcomes = run(movies=moved)
    assert statuses(outcomes) == [Status.KEPT, Status.KEPT, Status.FAILED]
    assert "another movie" in outcomes["B1"].notes[0]
    assert read_project(outcomes["A1"].project)[1].movie.path == moved / "A1.tif"


def test_a_model_is_sent_and_kept_and_a_changed_one_traces_again(run, plate, tmp_path, monkeypatch):
    model, used, real = tmp_path / "mine.safetensors", [], pipeline.trace
    monkeypatch.setattr(pipeline, "trace", lambda *a, **k: used.append(a[1].model) or real(*a, **k))
    shutil.copy(SHIPPED / "default.safetensors", model)
    recipe = Recipe(DetectionSettings(str(model)))
    facts = read_project(run(recipe, plate / "A1.tif")["A1"].project)[1]
    assert facts.detection.model.startswith(str(tmp_path / "out/models/mine ("))
    assert not used[0].startswith(str(tmp_path))
    assert statuses(run(Recipe.like(facts), plate / "A1.tif")) == [Status.KEPT]
    replace(Model.load(model), threshold=0.4).save(model)
    assert statuses(run(recipe, plate / "A1.tif")) == [Status.TRACED]


def test_a_dictionary_and_a_clicked_mitosis_serve_for_other_movies(run, tmp_path):
    tuned, other = (phase_contrast.film(seed, frames=3, side=160, cycle=200) for seed in range(2))
    stack(tmp_path / "tuned.tif", tuned.frames)
    stack(tmp_path / "phase/other.tif", other.frames)
    model = Path(__file__).with_name("fixtures") / "dictionary-1.safetensors"
    click = ",".join(f"{value:.0f}" for value in phase_contrast.roundest(tuned.lineage))
    settings = DetectionSettings(str(model), mitosis=click)
    with pytest.raises(LineageError, match="A click belongs to one movie"):
        run(Recipe(settings), tmp_path / "phase")
    facts = Facts(MovieReference.of(open_movie(tmp_path / "tuned.tif")), detection=settings)
    outcome = run(Recipe.like(facts), tmp_path / "phase")["other"]
    true = pipeline.as_detections(other.labels, Monitor()).cues
    assert outcome.entry.values["mean_area"] == pytest.approx(4 * true["area"].mean(), rel=0.25)
    assert outcome.entry.values["mean_elongation"] > 1.1
    assert "mitosis filter Mitosis (" in outcome.entry.provenance.method
    assert "mitosis" in read_project(outcome.project)[0].basis.cues
    assert statuses(run(Recipe.like(facts), tmp_path / "phase")) == [Status.KEPT]


def test_cancel_stops_the_worker_and_a_later_run_goes_on(run, monkeypatch):
    real, stopped, monitor = pipeline.trace, threading.Event(), Monitor()

    def endless(*_, monitor, user=monitor, **__):
        user.cancel()
        try:
            wait_for(monitor.check)
        finally:
            stopped.set()

    monkeypatch.setattr(pipeline, "trace", endless)
    with pytest.raises(Cancelled):
        run(monitor=monitor)
    assert stopped.wait(60)
    monkeypatch.setattr(pipeline, "trace", real)
    assert statuses(run()) == [Status.TRACED] * 2


def test_a_movie_that_kills_workers_takes_no_other_with_it(run, monkeypatch):
    real, fetched = dispatch._fetch, []

    def fetch(future):
        """Dask blames both movies at first. Alone, only one of them fails again."""
        fetched.append(future)
        return real(future) if len(fetched) == 4 else KilledWorker("task", None, 3)

    monkeypatch.setattr(dispatch, "_fetch", fetch)
    failed, traced = run().values()
    assert (failed.status, traced.status) == (Status.FAILED, Status.TRACED)
    assert "worker died" in failed.notes[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"recipe": Recipe(DetectionSettings("nothing"))}, "no detector 'nothing'"),
        ({"control": "water", "conditions": {"*": "drug"}}, "Choose drug"),
        ({"workers": 2}, "without a scheduler"),
        ({"movies": "nowhere"}, "no movies"),
    ],
)
def test_mistakes_are_refused_before_any_tracing(run, tmp_path, options, cause):
    with pytest.raises(LineageError, match=cause):
        run(**options)
    assert not list(tmp_path.glob("out/*.lineage"))


def test_a_scheduler_that_does_not_answer_is_named(plate, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECTING", 0.2)
    with socket.socket() as silent:
        silent.bind((HERE, 0))
        for address in f"{HERE}:{silent.getsockname()[1]}", "nonsense://", str(plate / "A1.tif"):
            with pytest.raises(LineageError, match="No Dask scheduler answers"):
                trace_batch(plate, tmp_path / "out", scheduler=address)


def test_files_of_the_user_are_not_replaced(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/report.html").write_text("mine")
    with pytest.raises(LineageError, match="not from a batch"):
        run()
    (tmp_path / "out/report.html").rename(tmp_path / "out/A1.lineage")
    assert statuses(run()) == [Status.FAILED, Status.TRACED]
    assert (tmp_path / "out/A1.lineage").read_text() == "mine"


def test_movies_are_found_in_stacks_folders_and_plates(tmp_path, monitor):
    frames = np.zeros((3, 16, 16), np.uint8)
    for name in "10.tif", "2.tif", "day/1.tif", ".hidden/1.tif":
        stack(tmp_path / name, frames)
    for name in "overview.tif", "frames/t1.tif", "frames/t2.tif", "frames/t3.tif":
        stack(tmp_path / name, frames[:1])
    (tmp_path / "set").mkdir()
    (tmp_path / "set/training-set.json").touch()
    stack(tmp_path / "set/images.tif", frames)
    save_project(
        walkers(cells=2, frames=2),
        tmp_path / "2.lineage",
        Facts(MovieReference.of(open_movie(tmp_path / "2.tif"))),
    )
    film(tmp_path / "2.lineage", tmp_path / "2 tracks.mp4")
    wells = zarr.open_group(tmp_path / "plate.zarr", mode="w")
    for field in "B/2/0", "B/2/1", "C/1/0":
        wells.create_group(field, attributes={"ome": {"multiscales": []}}).create_group("0")
    found = [path.relative_to(tmp_path).as_posix() for path in find_movies([tmp_path], monitor)]
    fields = [f"plate.zarr/{field}" for field in ("B/2/0", "B/2/1", "C/1/0")]
    assert found == ["2.tif", "10.tif", "day/1.tif", "frames", *fields]
    assert monitor.notes == ["overview.tif is a single picture, so it is left out."]


@pytest.mark.parametrize(
    ("machine", "movies", "threads", "gpus"),
    [
        (Machine(8, 2**36), 96, [1] * 8, []),
        (Machine(8, 2**36), 3, [2] * 3, []),
        (Machine(8, 2**32), 96, [4] * 2, []),
        (Machine(8, 0), 96, [8], []),
        (Machine(8, 2**36, ("3", "5")), 96, [4] * 2, ["3", "5"]),
        (Machine(8, 2**36, ("",)), 96, [8], []),
    ],
)
def test_cores_memory_and_gpus_are_shared_out(machine, movies, threads, gpus):
    shares = machine.shares([10**6] * movies)
    assert [int(share["OMP_NUM_THREADS"]) for share in shares] == threads
    assert [s["CUDA_VISIBLE_DEVICES"] for s in shares if "CUDA_VISIBLE_DEVICES" in s] == gpus


def test_large_movies_get_fewer_workers():
    assert len(Machine(8, 2**35).shares([10**6] * 95 + [3 * 10**9])) == 2


def test_the_command_takes_the_settings_of_a_project(plate, client, tmp_path):
    tuned = Facts(None, Calibration(9, 9), tracing=TracingSettings(gap=1, reach=30.0))
    save_project(walkers(cells=2, frames=2), tmp_path / "tuned.lineage", tuned)
    app = typer.Typer()
    app.command()(command.batch)
    words = [plate / "A1.tif", tmp_path / "gone.tif", "-o", tmp_path / "out", "--frames", "0-3"]
    words += ["--like", tmp_path / "tuned.lineage", "--gap", 2, "--interval", 5]
    result = CliRunner().invoke(app, [*map(str, words), "--scheduler", client.scheduler.address])
    assert (result.exit_code, "1 traced, 1 failed" in result.output) == (1, True)
    facts = read_project(tmp_path / "out/A1.lineage")[1]
    assert facts.tracing == TracingSettings(gap=2, reach=30.0)
    assert (facts.calibration, facts.movie.shape[0]) == (Calibration(2, 5), 4)
    assert facts.focus > 0
