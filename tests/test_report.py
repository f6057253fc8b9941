import base64
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
import typer
from families import branching, walkers
from lxml import etree, html
from pytest import approx  # noqa: PT013
from test_unhappy_places import disk_with_room_for
from typer.testing import CliRunner

import napari_lineage as nl
from napari_lineage import LineageError
from napari_lineage.analysis.plots import charts_of, figures
from napari_lineage.analysis.scope import Scope
from napari_lineage.cli import report as command
from napari_lineage.errors import Cancelled
from napari_lineage.project import Facts, MovieReference, save_project
from napari_lineage.reporting import film, measure, report
from napari_lineage.reporting.conditions import Conditions
from napari_lineage.reporting.finding import find_lineages
from napari_lineage.reporting.names import distinct_names
from napari_lineage.settings import Calibration

KNOWN = Calibration(2, 30)


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a report's time."""
    monkeypatch.setattr(figures, "rendered", lambda *_, **__: b"")


def project(path, lineage, calibration=KNOWN):
    path = Path(path)
    path.parent.mkdir(exist_ok=True)
    save_project(lineage, path, Facts(calibration=calibration))
    return path


def words(path):
    return " ".join(html.parse(path).getroot().body.text_content().split())


@pytest.fixture
def dishes(tmp_path):
    for name, speed in ("slowed", 1), ("Control", 2):
        for seed in range(3):
            lineage = walkers(10 * speed + seed, cells=60, frames=20, speed=speed)
            project(tmp_path / name / f"dish {seed}.lineage", lineage)
    return [tmp_path / "slowed", tmp_path / "Control"]


def test_a_report_stands_alone_and_keeps_text_as_text(tmp_path):
    name = "<img src=x onerror=alert(1)> $a_{ & {{ 1 }}"
    paths = [project(tmp_path / f"{i}.lineage", branching(i, founders=8)) for i in range(2)]
    report(paths, tmp_path / "r.html", conditions={"0": name, "1": "=1+1"}, tables=tmp_path)
    page = html.parse(tmp_path / "r.html").getroot()
    assert name in page.findtext(".//h1")
    assert not page.xpath("//script | //link | //*[@href or @onerror]")
    sources = [s.removeprefix("data:image/svg+xml;base64,") for s in page.xpath("//@src")]
    pictures = [etree.fromstring(base64.b64decode(source, validate=True)) for source in sources]
    assert len(pictures) + len(page.xpath("//p/b")) == 3 + 13 + 2
    assert "<img src=x " in "".join(pictures[0].itertext())
    assert "Without replicates, this may be chance" in words(tmp_path / "r.html")
    assert pd.read_csv(tmp_path / "movies.csv").condition.tolist() == [name, "'=1+1"]


def test_folders_are_conditions_and_movies_are_replicates(dishes, tmp_path, undrawn):
    entries = report([*dishes, dishes[0]], tmp_path / "r.html", tables=tmp_path / "tables")
    assert [e.condition for e in entries] == ["slowed"] * 3 + ["Control"] * 3
    text = words(tmp_path / "r.html")
    found = re.search(
        r"Mean speed is (\S+)% lower than in Control: .*? against .*?: −(\S+) to −(\S+)%\)\.", text
    )
    change, most, least = map(float, found.groups())
    assert least < change == approx(50, abs=4)
    assert least < 50 < most
    assert "Some cultures do not grow" in text
    tracks = pd.read_csv(tmp_path / "tables/tracks.csv")
    assert tracks.groupby("movie").size().tolist() == [60] * 6
    assert len(pd.read_csv(tmp_path / "tables/cells slowed_dish 0.csv")) == 1200
    report(dishes, tmp_path / "r.html", control="SLOWED")
    assert "higher than in slowed" in words(tmp_path / "r.html")
    report(dishes, tmp_path / "r.html", conditions={e.name: e.name for e in entries})
    change = 100 * entries[0].values["mean_speed"] / entries[3].values["mean_speed"] - 100
    row = html.parse(tmp_path / "r.html").xpath("//tr[th='slowed_dish 0']")[0]
    assert float(row[3].text.replace("−", "-")) == approx(change, abs=0.1)


def test_the_methods_say_how_a_lineage_was_made(simulation, tmp_path, undrawn):
    truth = simulation.lineage
    found = nl.Detections(truth.t, truth.yx, np.full(len(truth), 0.9), calibrated=True)
    tracing = nl.TracingSettings(gap=2)
    facts = Facts(
        None, KNOWN, nl.DetectionSettings("folder/mine.safetensors", focus=310.0), tracing
    )
    save_project(nl.link(found, tracing), tmp_path / "a.lineage", facts)
    nl.save(truth, tmp_path / "b.csv")
    sources = [tmp_path / "a.lineage", tmp_path / "b.csv"]
    with pytest.raises(LineageError, match="b in px and frame"):
        report(sources, tmp_path / "r.html")
    report(sources, tmp_path / "r.html", calibration=KNOWN, scope=Scope(last=9))
    text = words(tmp_path / "r.html")
    assert (
        f"Lineages of a were traced with napari-lineage {facts.version}, using the detector "
        "“mine.safetensors” (focus 310) and the default tracer (longest gap 2 frames). "
        "Lineages of b were imported"
    ) in text
    assert "the time up to frame 9" in text


def test_the_report_warns_of_missing_units_and_removed_drift(tmp_path, undrawn):
    lineage = walkers(cells=20, frames=10)
    for shift, warned in (0, False), (3, True):
        moved = replace(lineage, yx=lineage.yx + shift * lineage.t[:, None])
        report(project(tmp_path / "a.lineage", moved, Calibration()), tmp_path / "r.html")
        assert ("share much of their movement" in words(tmp_path / "r.html")) == warned
    assert "Give the pixel size and interval" in words(tmp_path / "r.html")


def test_areas_reach_the_measures_plots_and_tables(tmp_path, undrawn):
    lineage = branching(founders=3, frames=70)
    area = np.where(lineage.child_count == 2, 50.0, 10.0)
    path = project(tmp_path / "a.lineage", replace(lineage, columns={"area": area}))
    (entry,) = report(path, tmp_path / "r.html", tables=tmp_path)
    assert entry.values["mean_area"] == approx(4 * area.mean())
    assert entry.charts["area"].marks[0].y.sum() == len(lineage)
    cells, tracks, lineages, frames = (
        pd.read_csv(tmp_path / f"{name}.csv") for name in ("cells", "tracks", "lineages", "frames")
    )
    assert cells.area_um2.sum() == 4 * area.sum()
    for table, key in (tracks, "track_id"), (lineages, "lineage_id"), (frames, "t"):
        assert table.mean_area_um2.tolist() == approx(cells.groupby(key).area_um2.mean().tolist())
    assert set(tracks.division_area_um2.dropna()) == {200}
    assert tracks.birth_area_um2.count() == 2 * len(lineage.mothers)
    assert "area" not in charts_of(measure(lineage))


@pytest.mark.parametrize(
    ("kind", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")]
)
def test_figures_are_of_their_kind(tmp_path, kind, start):
    figures.save_figure(charts_of(measure(walkers(cells=9)))["speed"], tmp_path / f"a.{kind}")
    assert (tmp_path / f"a.{kind}").read_bytes().startswith(start)


def test_a_video_has_the_frames_in_scope_and_marks_the_cells(simulation, movie_file, tmp_path):
    truth, path = simulation.lineage, tmp_path / "a.lineage"
    save_project(truth, path, Facts(MovieReference.of(nl.open_movie(movie_file))))
    film(path, tmp_path / "a.mp4", scope=Scope(first=4, last=9))
    with av.open(tmp_path / "a.mp4") as file:
        frames = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
    assert len(frames) == 6
    zoom = np.divide(frames[-1].shape[:2], simulation.frames.shape[1:])
    colourful = np.ptp(frames[-1], axis=2) > 60
    assert colourful[*((truth.yx[truth.t == 9] + 0.5) * zoom).astype(int).T].mean() > 0.85
    assert colourful.mean() < 0.05
    nl.save(truth.select(np.flatnonzero(truth.t < 6)), tmp_path / "a.csv")
    with pytest.raises(LineageError, match="is an input"):
        film(tmp_path / "a.csv", tmp_path / "a.mp4", tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("key", "fits"),
    [
        ("Plate1_B02_s1", True),
        ("plate1_b02_s1.ome.tif", True),
        (r"day 2\Plate1_B02_s1.ome.tif", True),
        ("b2", True),
        ("B/02", True),
        ("day 2", True),
        ("*_s1.tif", True),
        ("day*/plate1*", True),
        ("B20", False),
        ("E1", False),
        ("Plate1", False),
    ],
)
def test_a_rule_names_a_movie_a_well_a_folder_or_a_pattern(key, fits):
    rules = Conditions({key: "drug"})
    assert rules.of("Plate1_B02_s1", Path("day 2/Plate1_B02_s1.ome.tif")) == "drug" * fits
    assert len(list(rules.mismatches())) == 2 * (not fits)


def test_files_that_differ_in_their_endings_keep_their_conditions(tmp_path):
    paths = tmp_path / "a.csv", tmp_path / "a.lineage"
    rules = Conditions({str(paths[0]): "before", str(paths[1]): "after"})
    assert [rules.of("a", path) for path in paths] == ["before", "after"]


def test_conditions_that_look_the_same_are_one():
    rules = Conditions({"a": "5 µM drug", "b": "5\xa0\u03bcM  Drug"})
    assert rules.of("b") == "5 µM drug"


def test_an_accent_fits_however_it_is_stored():
    assert Conditions({"\u00e9t\u00e9": "drug"}).of("e\u0301te\u0301") == "drug"


def test_the_most_exact_rule_wins_and_a_tie_is_refused():
    rules = Conditions({"*": "Control", "A1": "drug", "x_A1": "control", "x*": "other"})
    assert [rules.of(name) for name in ("y", "y_A01", "x_A1")] == ["Control", "drug", "Control"]
    with pytest.raises(LineageError, match="different conditions"):
        rules.of("xy")


@pytest.mark.parametrize(
    "text",
    [
        "movie,condition\n007,None\nB2,0.10\n",
        "\ufeffPlate map\r\n\r\nTreatment;Notes;Well\r\nNone ;x;007\r\n;;\r\n0.10;;b02\r\n",
        "file\tgroup\n007.tif\tNone\nB2.tif\t0.10",
    ],
)
def test_conditions_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "c.csv").write_bytes(text.encode())
    rules = Conditions(tmp_path / "c.csv")
    assert [rules.of("007"), rules.of("B2")] == ["None", "0.10"]


def test_names_are_short_and_distinct():
    paths = "a/x.tif", "b/X.ome.tif", "b/0.5 uM.avi", "b/0.5 uM.tif", "p.ome.zarr/B/2/0"
    assert distinct_names(list(map(Path, paths))) == ["a_x", "b_X", "0.5 uM", "0.5 uM 2", "B_2_0"]


def test_a_folder_of_tables_leaves_out_what_is_no_lineage(tmp_path):
    nl.save(walkers(cells=2, frames=2), tmp_path / "a.csv")
    (tmp_path / "conditions.csv").write_text("movie,condition\na,control\n")
    found = find_lineages([tmp_path], but=[tmp_path / "conditions.csv"])
    assert [each.name for each in found] == ["a"]


def test_a_part_of_a_movie_is_tabulated_in_the_whole(simulation, movie_file, tmp_path, undrawn):
    part = nl.open_movie(movie_file, frames=(4, 9), region=(30, 10, 100, 100))
    lineage = walkers(cells=3, frames=6)
    nl.save(lineage, tmp_path / "a.lineage", movie=part)
    report(tmp_path / "a.lineage", tmp_path / "r.html", tables=tmp_path, scope=Scope(first=5))
    cells = pd.read_csv(tmp_path / "cells.csv")
    assert (cells.t.min(), cells.t.max(), cells.time_h.min()) == (5, 9, 1.25)
    assert cells.x.tolist() == approx(lineage.yx[3:, 1] + 30)


@pytest.mark.parametrize("ending", ["csv", "geff", "xml"])
def test_each_format_brings_its_calibration(tmp_path, ending):
    lineage = walkers(cells=6, frames=5)
    nl.save(lineage, tmp_path / f"a.{ending}", **vars(KNOWN))
    (found,) = find_lineages([tmp_path])
    speed = measure(lineage, KNOWN).values["mean_speed"]
    assert measure(found.path).values["mean_speed"] == approx(speed, rel=1e-3)


def test_the_command_writes_all_it_is_asked_for_and_replaces_nothing(dishes, tmp_path, undrawn):
    app, out = typer.Typer(), tmp_path / "out"
    app.command()(command.report)

    def run(*words):
        words = [*dishes[0].glob("*.lineage"), "-o", tmp_path / "r.html", *words]
        result = CliRunner().invoke(app, list(map(str, words)))
        return str(result.exception or result.output)

    groups = "--group", "a=b=dish 0, dish 1", "--group", "ctrl=dish 2"
    said = run(*groups, "--frames", "2-9", "--tables", out, "--figures", out)
    assert "dish 1 (a=b) – doubling time: no growth seen, median cycle: too few divisions, " in said
    assert set(pd.read_csv(out / "frames.csv").t) == set(range(2, 10))
    assert (out / "mean-speed.svg").exists()
    assert "exists already" in run()
    (tmp_path / "r.html").unlink()
    assert "exists already" in run("--tables", out)
    assert "exists already" in run("--figures", out)
    assert "is an input" in run("--tables", out, "--conditions", out / "movies.csv", "--force")
    assert "is not a group" in run("--group", "control")
    assert "one movie" in run("--video", tmp_path / "a.mp4")


@pytest.mark.parametrize("kind", ["page", "tables", "figures", "film"])
def test_a_full_disk_is_named_and_harms_no_earlier_file(simulation, movie_file, tmp_path, kind):
    path, out = tmp_path / "a.lineage", tmp_path / "résultats 1"
    save_project(simulation.lineage, path, Facts(MovieReference.of(nl.open_movie(movie_file))))
    out.mkdir()
    earlier = [out / name for name in ("a.html", "a.mp4", "cells.csv", "count.svg")]
    for file in earlier:
        file.write_text("earlier")
    write = partial(report, path, out / "a.html", **({kind: out} if kind != "page" else {}))
    if kind == "film":
        write = partial(film, path, out / "a.mp4")
    measure(path)  # which loads the libraries
    with disk_with_room_for(2000), pytest.raises(LineageError, match="Free some space"):
        write()
    assert {file: file.read_text() for file in out.iterdir()} == dict.fromkeys(earlier, "earlier")


@pytest.mark.parametrize("stage", ["Writing the video", "Drawing the report", "Writing cells.csv"])
def test_a_cancelled_export_leaves_nothing(simulation, movie_file, tmp_path, monitor, stage):
    path, out, monitor.cancel_at = tmp_path / "a.lineage", tmp_path / "out", stage
    save_project(simulation.lineage, path, Facts(MovieReference.of(nl.open_movie(movie_file))))
    out.mkdir()
    write = partial(report, path, out / "a.html", tables=out if "csv" in stage else None)
    if "video" in stage:
        write = partial(film, path, out / "a.mp4")
    with pytest.raises(Cancelled):
        write(monitor=monitor)
    assert not [file.name for file in out.iterdir() if file.name != "cells.csv"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frames", [0, 1, 2])
def test_next_to_no_cells_give_a_page_without_nonsense(tmp_path, frames, undrawn):
    lineage = walkers(cells=1, frames=2).select(np.arange(frames))
    paths = [project(tmp_path / f"{name}.lineage", lineage) for name in "abc"]
    for some in paths[:1], paths:
        report(some, tmp_path / "a.html", conditions={"a": "x", "*": "y"}, tables=tmp_path)
        assert not re.search(r"\bnan\b|\binf\b| (is|of|at|in) –", words(tmp_path / "a.html"))
