"""Round trips, and what other programs make of our files."""

import warnings
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from editing import do
from families import drawn
from forests import assert_same, counts, forests, marked, random_forest, rows_of, shapes
from hypothesis import given, settings

from napari_lineage import Lineage, LineageError, exchange, open_movie
from napari_lineage.converting import convert
from napari_lineage.errors import Cancelled
from napari_lineage.formats import contents as limits
from napari_lineage.formats.napari_tracks import from_tracks, to_tracks
from napari_lineage.lineage import edits
from napari_lineage.optics.simulator import Scene, simulate
from napari_lineage.project import Project, read_project
from napari_lineage.settings import Calibration

SUFFIXES = [".csv", ".geff", ".xml", ".lineage", ".ctc"]
FAMILY = drawn(
    (0, [(10, 10), (11, 12)], None),
    (2, [(20, 10), (21, 10)], 0),
    (2, [(8, 24)], 0),
    (5, [(9, 26), (9, 27)], 2),
    (1, [(30, 30)], None),
)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=10)
@given(forests)
def test_a_round_trip_keeps_the_forest(tmp_path_factory, suffix, lineage):
    path = tmp_path_factory.getbasetemp() / f"forest{suffix}"
    exchange.save(lineage, path)
    again = exchange.as_lineage(path)
    assert shapes(again) == shapes(lineage)
    if suffix != ".ctc":
        assert_same(lineage, again)


@given(forests)
def test_a_tracks_layer_keeps_the_forest(lineage):
    data, more = to_tracks(lineage)
    assert_same(lineage, from_tracks("Tracks", data, **more).lineage)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("calibration", [Calibration(), Calibration(0.0658, 1 / 3)])
def test_positions_and_calibration_come_back(tmp_path, suffix, calibration):
    exchange.save(FAMILY, tmp_path / f"a{suffix}", **vars(calibration))
    again = exchange.load(tmp_path / f"a{suffix}")
    assert_same(FAMILY, again.lineage)
    assert [value or 0 for value in vars(again.calibration).values()] == pytest.approx(
        [calibration.pixel_size or 0, calibration.interval or 0], rel=1e-6
    )
    assert not again.remarks


@pytest.mark.parametrize("suffix", [*SUFFIXES[:4], "layer"])
def test_what_people_said_comes_back(tmp_path, suffix):
    lineage = marked(random_forest(1, 80))
    if suffix == "layer":
        data, more = to_tracks(lineage)
        again = from_tracks("Tracks", data, **more).lineage
    else:
        exchange.save(lineage, tmp_path / f"a{suffix}", pixel_size=0.5)
        again = exchange.as_lineage(tmp_path / f"a{suffix}")
    rows, wanted = rows_of(lineage, again), lineage.columns
    for name in ("name", "tags", "fate", "confirmed", "area"):
        assert again.columns[name][rows].tolist() == wanted[name].tolist()
    runner_up = np.append(rows, -1)[wanted["runner_up_id"]]
    assert np.array_equal(again.columns["runner_up_id"][rows], runner_up)
    open_links = ~wanted["confirmed"] & (wanted["fate"] == 0)
    assert again.columns["link_probability"][rows][open_links] == pytest.approx(
        wanted["link_probability"][open_links], abs=1e-4, nan_ok=True
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_lineage_without_cells_round_trips(tmp_path, suffix):
    exchange.save(drawn(), tmp_path / f"a{suffix}", pixel_size=2)
    assert len(exchange.as_lineage(tmp_path / f"a{suffix}")) == 0


def test_other_programs_accept_our_challenge_folders(tmp_path):
    from ctc_metrics.scripts.validate import validate_sequence
    from traccuracy.loaders import load_ctc_data

    for seed, side in enumerate([3.0, 80.0]):
        lineage = random_forest(seed, 60, side)
        exchange.save(lineage, tmp_path / "01_RES", pixel_size=2)
        with warnings.catch_warnings(action="ignore"):  # of empty frames
            assert validate_sequence(str(tmp_path / "01_RES"), threads=1) == {"Valid": 1}
        graph = load_ctc_data(str(tmp_path / "01_RES")).graph
        assert (graph.number_of_nodes(), graph.number_of_edges()) == counts(lineage)[:2]
    assert tifffile.imread(tmp_path / "01_RES" / "mask000.tif").dtype == np.uint16


def test_geff_accepts_our_folders_and_converts_our_xml(tmp_path):
    from geff.convert import from_trackmate_xml_to_geff
    from geff.core_io import read_to_memory
    from geff.validate.data import ValidationConfig

    lineage = marked(random_forest(2, 60))
    for name in ("a.geff", "a.xml"):
        exchange.save(lineage, tmp_path / name, pixel_size=0.5, interval=5)
    checks = ValidationConfig(graph=True, lineage=True, tracklet=True)
    axes = read_to_memory(tmp_path / "a.geff", data_validation=checks)["metadata"].axes
    assert [(a.name, a.unit, a.scale, a.scaled_unit) for a in axes[:2]] == [
        ("t", "frame", 5, "minute"),
        ("y", "pixel", 0.5, "micrometer"),
    ]
    with warnings.catch_warnings(action="ignore"):  # that it names no movie
        from_trackmate_xml_to_geff(tmp_path / "a.xml", tmp_path / "b.geff")
    theirs = exchange.load(tmp_path / "b.geff", Calibration(0.5))
    assert_same(lineage, theirs.lineage)
    assert theirs.calibration.interval == 5
    assert "name" not in theirs.lineage.columns


def test_masks_take_their_outlines_from_segments(tmp_path):
    segments = np.zeros((30, 40), int)
    segments[2:8, 2:20], segments[20:25, 2:8] = 77, 5
    cells = drawn((0, [(4, 5)], None), (0, [(4, 16)], None), (0, [(20, 30)], None))
    movie = open_movie(np.zeros((2, 30, 40)))
    exchange.save(cells, tmp_path / "a.ctc", movie=movie, segments=lambda t: segments)
    mask = tifffile.imread(tmp_path / "a.ctc" / "mask000.tif")
    assert (mask[2:8, 2:11] == 1).all()
    assert (mask[2:8, 11:20] == 2).all()
    assert not mask[20:25, 2:8].any()
    assert (mask == 3).sum() == 69
    convert(tmp_path / "a.ctc", tmp_path / "b.ctc")
    assert np.array_equal(tifffile.imread(tmp_path / "b.ctc" / "mask000.tif"), mask)
    assert not tifffile.imread(tmp_path / "b.ctc" / "mask001.tif").any()


def test_cells_on_one_pixel_each_keep_a_label(tmp_path):
    crowd = Lineage(np.zeros(9, int), np.full((9, 2), 0.2), np.full(9, -1))
    exchange.save(crowd, tmp_path / "a.ctc", movie=open_movie(np.zeros((3, 3, 1))[..., 0]))
    assert len(exchange.as_lineage(tmp_path / "a.ctc")) == 9


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("1 0 1 0\n1 0 0 0", "Line 2 .* repeats a label"),
        ("1 0 0 0\n2 1 1 7", "Line 2 .* parent that is not in the list"),
        ("1 0 0 2\n2 1 1 1", "Line 1 .* cycle"),
        ("1 0 0 0\n2 1 x 1", "Line 2 .* no number"),
        ("1 0 0 0\n2 1 5 1", "Line 2 .* longer than the masks"),
        ("1 0 0 0", "man_track001.tif has the label 2"),
        ("1 0 0 0\n\n2 1 1 1\n3 1 1 1", "Line 4 .* none of the masks"),
    ],
)
def test_faults_of_a_challenge_folder_are_named(tmp_path, lines, cause):
    (tmp_path / "TRA").mkdir()
    for t in range(2):
        tifffile.imwrite(tmp_path / f"TRA/man_track00{t}.tif", np.full((5, 5), t + 1, np.uint16))
    (tmp_path / "TRA/man_track.txt").write_text(lines)
    with pytest.raises(LineageError, match=cause):
        exchange.load(tmp_path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_part_is_saved_in_the_whole_movies_frames_and_pixels(tmp_path, suffix):
    tifffile.imwrite(tmp_path / "movie.tif", np.zeros((12, 60, 70), np.uint8))
    part = open_movie(tmp_path / "movie.tif", frames=(3, 10), region=(20, 5, 40, 40))
    exchange.save(FAMILY, tmp_path / f"a{suffix}", movie=part)
    whole = replace(FAMILY, t=FAMILY.t + 3, yx=FAMILY.yx + np.array([5, 20]))
    assert_same(whole, exchange.as_lineage(tmp_path / f"a{suffix}"))
    assert_same(FAMILY, exchange.as_lineage(tmp_path / f"a{suffix}", part))
    early = exchange.load(tmp_path / f"a{suffix}", movie=open_movie(part.path, frames=(0, 4)))
    assert counts(early.lineage) == (3, 1, 0)
    assert "Left out 5 cells" in early.remarks[0]


def test_the_cells_of_another_movie_are_refused(tmp_path):
    exchange.save(FAMILY, tmp_path / "a.csv")
    with pytest.raises(LineageError, match="outside"):
        exchange.load(tmp_path / "a.csv", movie=open_movie(np.zeros((9, 6, 6))))


def test_a_project_takes_the_movie_and_calibration(tmp_path):
    movie_file, frames = tmp_path / "movie.tif", np.zeros((8, 40, 50), np.uint8)
    tifffile.imwrite(
        movie_file, frames, imagej=True, resolution=(0.5, 0.5), metadata={"unit": "um"}
    )
    exchange.save(FAMILY, tmp_path / "a.csv")
    convert(tmp_path / "a.csv", tmp_path / "a.lineage", movie=movie_file)
    convert(tmp_path / "a.lineage", tmp_path / "b.lineage", interval=3)
    facts = read_project(tmp_path / "b.lineage")[1]
    assert (facts.movie.path, facts.calibration) == (movie_file, Calibration(2, 3))
    convert(tmp_path / "b.lineage", tmp_path / "b.ctc")
    again = exchange.load(tmp_path / "b.ctc")
    assert (again.shape, again.calibration) == (facts.movie.shape, Calibration(2, 3))


def test_a_project_keeps_its_history_with_a_renamed_movie_and_its_size_without_one(tmp_path):
    tifffile.imwrite(tmp_path / "movie.tif", np.zeros((8, 40, 50), np.uint8))
    exchange.save(FAMILY, tmp_path / "a.lineage", movie=open_movie(tmp_path / "movie.tif"))
    with closing(Project(tmp_path / "a.lineage")) as project:
        do(project, edits.delete, 0)
    renamed = (tmp_path / "movie.tif").rename(tmp_path / "renamed.tif")
    convert(tmp_path / "a.lineage", tmp_path / "b.lineage", movie=renamed)
    facts = read_project(tmp_path / "b.lineage")[1]
    assert (facts.movie.path, facts.corrections) == (renamed, 1)
    convert(tmp_path / "b.lineage", tmp_path / "b.geff")
    convert(tmp_path / "b.geff", tmp_path / "c.lineage")
    assert read_project(tmp_path / "c.lineage")[0].basis.shape == (8, 40, 50)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_folder_of_other_things_is_never_replaced(tmp_path, suffix):
    (tmp_path / f"a{suffix}").mkdir()
    (tmp_path / f"a{suffix}" / "thesis.txt").write_text("precious")
    with pytest.raises(LineageError, match="folder"):
        exchange.save(FAMILY, tmp_path / f"a{suffix}")
    assert (tmp_path / f"a{suffix}" / "thesis.txt").read_text() == "precious"


@pytest.mark.parametrize("suffix", [".csv", ".geff", ".xml", ".ctc"])
def test_a_cancelled_export_leaves_the_old_one(tmp_path, monitor, suffix):
    exchange.save(FAMILY, tmp_path / f"a{suffix}")
    monitor.cancel()
    with pytest.raises(Cancelled):
        exchange.save(random_forest(0), tmp_path / f"a{suffix}", monitor=monitor)
    assert_same(FAMILY, exchange.as_lineage(tmp_path / f"a{suffix}"))
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("suffix", [".csv", ".geff", ".xml", ".ctc"])
def test_too_many_cells_are_refused(tmp_path, monkeypatch, suffix):
    exchange.save(FAMILY, tmp_path / f"a{suffix}")
    monkeypatch.setattr(limits, "MOST_CELLS", 5)
    with pytest.raises(LineageError, match="more than 5 cells"):
        exchange.load(tmp_path / f"a{suffix}")


def test_merges_and_threefold_divisions_keep_the_shortest_links():
    places = {1: (0, 0, 0), 2: (0, 0, 9), 3: (1, 0, 6), 4: (0, 50, 0)}
    places |= {5: (1, 50, 1), 6: (1, 50, -7), 7: (1, 50, 2), 8: (2, 0, 6)}
    data = np.array([(track, *place) for track, place in places.items()], float)
    found = from_tracks("Tracks", data, {3: [1, 2], 5: [4], 6: [4], 7: [4], 8: [3]})
    columns = found.lineage.columns
    assert found.lineage.parent.tolist() == [-1, -1, 1, -1, 3, -1, 3, 2]
    assert "1 merge and 1 threefold division" in found.remarks[0]
    for name in ("confidence", "link_probability"):
        assert np.flatnonzero(columns[name] == 0.5).tolist() == [2, 4, 5, 6]
    assert columns["runner_up_id"].tolist() == [-1, -1, 0, -1, -1, 3, -1, -1]
    assert np.flatnonzero(columns["runner_up_probability"] == 0.5).tolist() == [2, 5]


def test_a_mothers_track_may_go_on_beside_her_daughters():
    data = np.array([[1, t, 0, 0] for t in range(4)] + [[2, 2, 5, 5]], float)
    assert from_tracks("Tracks", data, {2: [1]}).lineage.parent.tolist() == [-1, 0, 1, 2, 1]
    with pytest.raises(LineageError, match=r"Track 1 .* cycle"):
        from_tracks("Tracks", data, {1: [2]})


@pytest.fixture(scope="module")
def wells(tmp_path_factory):
    """Two movies of one size, each with its cells."""
    scene, folder = Scene(frames=6, shape=(300, 400)), tmp_path_factory.mktemp("wells")
    cultures = {folder / f"A{seed}.tif": simulate(scene, seed) for seed in (1, 2)}
    for path, culture in cultures.items():
        tifffile.imwrite(path, culture.frames)
    return [(open_movie(path), culture.lineage) for path, culture in cultures.items()]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_lineage_of_the_next_well_is_refused(tmp_path, wells, suffix):
    (own, cells), (other, _) = wells
    exchange.save(cells, path := tmp_path / f"a{suffix}", movie=own)
    named = suffix not in (".csv", ".ctc")
    with pytest.raises(LineageError, match="on A1.tif, not on A2" if named else "on anything"):
        exchange.load(path, movie=other)
    assert len(exchange.load(path, movie=other, trust_movie=True).lineage) == len(cells)
    tifffile.imwrite(tmp_path / "renamed and cut.tif", 255 - own[:5, :280] // 2)
    for movie in (own, open_movie(tmp_path / "renamed and cut.tif")):
        assert len(exchange.load(path, movie=movie).lineage) > len(cells) / 2


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_where_the_pictures_do_not_tell_the_stated_size_does(tmp_path, suffix):
    tifffile.imwrite(tmp_path / "movie.tif", np.zeros((8, 40, 50), np.uint8))
    part = open_movie(tmp_path / "movie.tif", frames=(0, 6), region=(0, 0, 40, 35))
    larger = open_movie(np.zeros((8, 60, 50)))
    exchange.save(FAMILY, tmp_path / f"a{suffix}", movie=part)
    assert exchange.load(tmp_path / f"a{suffix}").shape == (8, 40, 50)
    with pytest.raises(LineageError, match=r"8 frames of 50 × 40 pixels, but .* 50 × 60"):
        exchange.load(tmp_path / f"a{suffix}", movie=larger)
    exchange.save(FAMILY, tmp_path / f"a{suffix}")  # which knows no movie
    assert_same(FAMILY, exchange.as_lineage(tmp_path / f"a{suffix}", larger))
