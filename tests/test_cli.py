import io
import json
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from editing import do, small_forest

import napari_lineage as nl
from napari_lineage.cli import main, window
from napari_lineage.detection.model import Model
from napari_lineage.lineage import edits
from napari_lineage.project import Facts, Project, read_project
from napari_lineage.settings import Calibration


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Returns what was printed, or the message with which the command failed."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["napari-lineage", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or capsys.readouterr().out

    return run


def test_trace_then_score(run, movie_file, simulation, tmp_path):
    nl.save(simulation.lineage, "truth.csv")
    assert "divisions" in run(
        "trace", movie_file, "-o", "out.csv", "--interval", 6, "--save-model", "m.safetensors"
    )
    scores = json.loads(run("score", "out.csv", "truth.csv", "--json"))
    assert scores["tra"] > 0.93
    assert scores["division_f1"] > 0.7
    table = pd.read_csv("out.csv")
    assert (table.x_um / 2 - table.x).abs().max() < 1e-3
    assert table.time_h.max() == 1.5
    assert Model.load(tmp_path / "m.safetensors").costs
    assert "Wrote" in run("trace", movie_file, "-o", "again.csv", "--model", "m.safetensors")


def test_detect_then_link(run, movie_file, simulation):
    run("detect", movie_file, "-o", "found.csv")
    assert list(pd.read_csv("found.csv"))[:4] == ["t", "y", "x", "score"]
    run("link", "found.csv", "-o", "out.csv")
    assert nl.score("out.csv", simulation.lineage).tra > 0.9


def test_a_part_is_traced_into_a_project_that_converts(run, movie_file, simulation):
    run("trace", movie_file, "-o", "a.lineage", "--frames", "4-9", "--region", "64,0,200,200")
    forest, facts = read_project(Path("a.lineage"))
    assert (facts.movie.open().shape, facts.calibration) == ((6, 200, 200), Calibration(2, 15))
    assert forest.basis.fit
    assert np.isfinite(forest.score[forest.alive]).any()
    for name in ("a.geff", "a.xml", "01_RES"):
        assert "divisions" in run("convert", "a.lineage", "-o", name)
        assert json.loads(run("score", name, "a.lineage", "--json"))["tra"] == 1
    assert "--force" in run("convert", "a.xml", "a.geff")
    assert "Wrote" in run("convert", "a.xml", "a.geff", "--force")
    assert "is an input" in run("convert", "01_RES/res_track.txt", "01_RES", "--force")
    truth = simulation.lineage
    truth = truth.select(np.flatnonzero((truth.t >= 4) & (truth.t <= 9) & (truth.yx[:, 1] > 64)))
    assert nl.score("a.geff", truth).tra > 0.85


def test_linked_labels_keep_their_outlines(run):
    labels = np.zeros((3, 20, 30), np.uint8)
    for t in range(3):
        labels[t, 2:8, t : t + 12], labels[t, 12:18, 20:24] = 9 - t, 1 + t
    tifffile.imwrite("labels.tif", labels, imagej=True, metadata={"axes": "TYX"})
    assert "2 tracks" in run("link", "labels.tif", "-o", "a.ctc", "--tracer", "lap")
    masks = np.asarray(nl.open_movie("a.ctc"))
    assert np.array_equal(masks > 0, labels > 0)
    assert np.unique(masks).tolist() == [0, 1, 2]


def test_convert_takes_a_word_on_the_columns(run):
    Path("a.csv").write_text("Zelle;Bild;H;V\n1;1;2,5;4\n1;2;3;5")
    words = "--column t=Bild --column x=H --column y=V --column track=Zelle --length-unit um"
    run("convert", "a.csv", "b.csv", *words.split(), "--pixel-size", 0.5, "--first-frame", 1)
    assert pd.read_csv("b.csv").iloc[:, 1:5].to_numpy().tolist() == [[0, 8, 5, -1], [1, 10, 6, 0]]


@pytest.mark.parametrize("solver", ["default", "greedy", "exact"])
def test_solve(run, tmp_path, solver):
    (tmp_path / "nodes.csv").write_text("0 0 0 0 0\n0 1 0 0 0\n1 0 0 0 0\n")
    (tmp_path / "edges.csv").write_text("0 0 0 1 1.0\n1 0 0 1 0.1\n0 0 1 0 0.5\n")
    assert "Objective -3.537" in run(
        "solve", ".", "-o", "cut.txt", "--termination", 2, "--solver", solver
    )
    assert (tmp_path / "cut.txt").read_text().split() == ["1", "0", "1"]
    (tmp_path / "edges.csv").write_text("0 0 0 1 1.0\n0 0 1 7 0.5\n")
    assert "Row 2" in run("solve", ".", "-o", "other.txt")


def test_help_survives_the_encoding_of_a_pipe_on_windows(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
        run("trace", "--help")
    assert b"--focus" in pipe.buffer.getvalue()


def test_demo_without_a_display_writes_its_result(run, monkeypatch, tmp_path):
    monkeypatch.setattr(window, "_has_display", lambda: False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert pd.read_csv(run("demo").split("Wrote ")[1].strip()).parent_id.duplicated().any()
    assert "no display" in run("open", "movie.tif")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("trace missing.tif -o out.csv", "does not exist"),
        ("link in.csv -o out.xls", "End its name with .csv, .geff"),
        ("link in.csv -o in.csv --force", "is an input"),
        ("link in.csv -o old.csv", "--force"),
        ("link in.csv -o nowhere/out.csv", "folder nowhere does not exist"),
        ("link in.csv -o out.csv --tracer best", "Choose from default"),
        ("link in.csv -o out.csv --reach nan", "must be between"),
        ("convert in.csv in.csv --force", "is an input"),
        ("convert in.csv old.csv", "--force"),
        ("convert in.csv", "output is missing"),
        ("convert in.csv old.csv -o new.csv --force", "one file at a time"),
        ("convert in.csv . --force", "holds other things"),
        ("convert old.csv out.geff", "--column"),
        ("convert in.csv out.geff --column x=left", "no such column"),
        ("convert in.csv out.geff --column colour=x", "cannot hold 'colour'"),
        ("trace missing.tif -o out.csv --frames 3", "like 10-99"),
        ("trace missing.tif -o out.csv --region 1,2,3", "like 0,0,640,480"),
        ("solve . -o out.txt --birth -1", "not negative"),
    ],
)
def test_mistakes_get_a_sentence_and_change_nothing(run, tmp_path, words, cause):
    files = {"in.csv": "t,y,x\n0,1,1\n", "old.csv": "precious"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    message = run(*words.split())
    assert message.startswith("Error: ")
    assert cause in message
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_the_version_and_short_help(run):
    assert run("--version").startswith("napari-lineage 0.")
    assert "--output" in run("convert", "-h")


def test_an_output_that_cannot_be_written_is_refused_before_the_work(run, monkeypatch):
    def forbid(path, *_, **__):
        raise PermissionError(13, "Permission denied", str(path))

    with closing(Project.create(Path("a.lineage"), small_forest(), Facts())) as project:
        do(project, edits.delete, 9)
        assert "open in another window" in run("trace", "missing.tif", "-o", "a.lineage", "--force")
    assert "corrections (1)" in run("trace", "missing.tif", "-o", "a.lineage")
    assert "Error: " in run("trace", "missing.tif", "-o", "a" * 300 + ".csv")
    monkeypatch.setattr(Path, "mkdir", forbid)
    assert "Permission denied" in run("trace", "missing.tif", "-o", "a.csv")


def test_detections_are_not_linked_over_another_movie(run, movie_file, simulation):
    cells = simulation.lineage
    pd.DataFrame({"t": cells.t, "y": cells.yx[:, 0] + 300, "x": cells.yx[:, 1]}).to_csv("a.csv")
    assert "lie outside" in run("link", "a.csv", "-o", "a.lineage", "--movie", movie_file)


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("cli.app", "numpy"),
        ("pipeline", "torch numba napari qtpy"),
        ("gui.dock", "torch napari_lineage.compiled"),
    ],
)
def test_heavy_libraries_load_on_first_use(module, heavy):
    program = f"import sys, napari_lineage.{module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert not set(heavy.split()) & set(loaded.stdout.split())
