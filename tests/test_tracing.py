import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from cultures import detect, points, true_lineage
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

import napari_lineage as nl
from napari_lineage import parallel
from napari_lineage.matching import match_points
from napari_lineage.tracing.joint import beliefs
from napari_lineage.tracing.joint.grid import Grid, nearest
from napari_lineage.tracing.joint.tracer import JointTracer
from napari_lineage.tracing.pins import Pins


@pytest.fixture(scope="module")
def truth():
    return true_lineage()


@pytest.fixture(scope="module")
def found(truth):
    return detect(truth)


@pytest.fixture(scope="module")
def traced(found):
    return nl.link(found)


def parents(tracing):
    """For each detection that stands for a cell, the detection that stands for its parent."""
    lineage, found = tracing.lineage, tracing.detections
    rows = np.flatnonzero((tracing.cell >= 0) & (lineage.yx[tracing.cell] == found.yx).all(1))
    detection = dict(zip(tracing.cell[rows].tolist(), rows.tolist(), strict=True))
    result = {}
    for cell, row in detection.items():
        above = lineage.parent[cell]
        while above >= 0 and above not in detection:
            above = lineage.parent[above]
        result[row] = detection.get(above, -1)
    return result


def assert_is_forest(lineage):
    linked = lineage.parent >= 0
    assert np.all(lineage.t[linked] == lineage.t[lineage.parent[linked]] + 1)
    assert lineage.child_count.max(initial=0) <= 2
    assert np.isfinite(lineage.yx).all()
    for name, values in lineage.columns.items():
        assert "probability" not in name or np.all((values >= 0) & (values <= 1)), name


@pytest.mark.parametrize(
    ("faults", "tra"),
    [
        ({"misses": 0, "duplicates": 0, "strays": 0, "scores": False}, 0.998),
        ({}, 0.98),
        ({"scores": False}, 0.975),
        ({"dimness": 1.5}, 0.965),
        ({"lasting": 5}, 0.965),
        ({"misses": 0.15, "duplicates": 0.5, "strays": 0.3}, 0.95),
    ],
)
def test_any_detectors_faults_need_no_tuning(truth, faults, tra):
    lineage = nl.link(detect(truth, **faults)).lineage
    assert_is_forest(lineage)
    scores = nl.score(lineage, truth)
    assert scores.tra > tra
    assert scores.division_f1 > 0.7


@pytest.mark.parametrize("scale", [0.013, 70])
def test_scale_origin_and_row_order_do_not_matter(found, traced, scale):
    order = np.random.default_rng(0).permutation(len(found))
    moved = nl.link(replace(found, yx=found.yx * scale - 1000, score=found.score * 9)[order])
    assert np.array_equal(moved.lineage.parent, traced.lineage.parent)
    assert np.array_equal(moved.cell, traced.cell[order])


@pytest.mark.parametrize(("first", "step"), [(1, 1), (500, 5)])
def test_frames_may_start_late_or_come_in_steps(found, traced, first, step):
    lineage = nl.link(replace(found, t=first + step * found.t)).lineage
    assert np.array_equal(lineage.parent, traced.lineage.parent)
    assert np.array_equal(lineage.t, first + step * traced.lineage.t)


def test_repeated_rows_count_once(found, traced):
    assert np.array_equal(
        nl.link(nl.Detections.joined([found, found])).cell, np.tile(traced.cell, 2)
    )


@pytest.mark.parametrize("far", [1e5, 1e9])
def test_a_wild_coordinate_spoils_nothing(truth, found, far):
    lineage = nl.link(nl.Detections.joined([found, points([(5, far, far)])])).lineage
    assert nl.score(lineage, truth).tra > 0.98


def test_annotations_may_skip_frames():
    found = points([(t, 40 * i, t) for t in range(10) for i in range(4)])
    ends = nl.Lineage(np.array([0, 9]), np.array([[0, 0], [0, 9.0]]), np.array([-1, 0]))
    assert nl.link(found, annotations=ends).lineage.summary() == "4 lineages, 4 tracks, 0 divisions"


def test_a_picture_is_no_label_image(simulation):
    dark_cell = np.pad(np.zeros((2, 3, 3)), ((0, 0), (9, 9), (9, 9)), constant_values=255)
    for picture in (simulation.frames, dark_cell):
        with pytest.raises(nl.LineageError, match="not a label image"):
            nl.link(picture)


def test_drift_and_jumps_are_followed(truth, found):
    shift = np.arange(40)[:, None] * [2.0, -1.0]
    shift[15:] += [60, 45]
    shift[27] += [-35, 20]
    lineage = nl.link(replace(found, yx=found.yx + shift[found.t])).lineage
    assert nl.score(replace(lineage, yx=lineage.yx - shift[lineage.t]), truth).tra > 0.965


def test_blank_frames_use_up_no_gap(truth, found):
    lineage = nl.link(found[(found.t < 20) | (found.t > 21)], nl.TracingSettings(gap=0)).lineage
    assert np.mean(lineage.parent[lineage.t == 22] >= 0) > 0.85
    assert nl.score(nl.link(found[found.t != 20]).lineage, truth).tra > 0.97


def test_lasting_debris_is_rejected_by_a_calibrated_score(truth):
    cells = nl.Detections(truth.t, truth.yx, np.full(len(truth), 0.95), calibrated=True)
    debris = nl.Detections(np.arange(40), np.full((40, 2), 430.0), np.full(40, 0.3))
    cell = nl.link(nl.Detections.joined([cells, debris])).cell
    assert np.mean(cell[:-40] >= 0) > 0.995
    assert np.all(cell[-40:] == -1)


def test_the_mitosis_score_helps_to_find_divisions():
    truth = true_lineage(speed=0.7)
    plain = nl.Detections(truth.t, truth.yx, np.ones(len(truth)))
    cued = replace(plain, cues={"mitosis": np.where(truth.child_count == 2, 0.9, 0.01)})
    without, with_ = (nl.score(nl.link(d).lineage, truth).division_f1 for d in (plain, cued))
    assert with_ > max(without, 0.8)


def test_a_division_is_dated_by_the_rounding_up():
    """The sisters are born after frame 5, but seen as one cell until frame 9."""
    found = points(
        [(t, 50, 50) for t in range(9)]
        + [(t, 50, 50 + s * (t - 5)) for t in range(9, 30) for s in (-1, 1)]
        + [(t, y, x) for t in range(30) for y in (20, 80) for x in (20, 50, 80)]
    )
    mitosis = np.where(np.arange(len(found)) == 5, 0.9, 0.01)
    lineage = nl.link(replace(found, cues={"mitosis": mitosis})).lineage
    assert lineage.t[lineage.mothers].tolist() == [5]
    assert np.bincount(lineage.t).tolist() == [7] * 6 + [8] * 24


def test_size_tells_fast_cells_apart():
    truth = true_lineage(speed=1.0, cycle=np.inf)
    plain = nl.Detections(truth.t, truth.yx, np.ones(len(truth)))
    area = np.random.default_rng(0).lognormal(5, 0.3, truth.track.max() + 1)[truth.track]
    without, with_ = (
        nl.score(nl.link(d).lineage, truth).edits
        for d in (plain, replace(plain, cues={"area": area}))
    )
    assert with_ < 0.5 * without


def test_label_values_mean_nothing():
    labels = np.zeros((6, 40, 60), np.uint8)
    for t in range(6):
        labels[t, 5:9, 5 + t : 15 + t], labels[t, 25:35, 40 - t : 44 - t] = 1 + t % 2, 2 - t % 2
    lineage = nl.link(labels).lineage
    assert sorted(np.unique(lineage.yx[lineage.track == k, 0]).tolist() for k in (1, 2)) == [
        [6.5],
        [29.5],
    ]
    red_and_blue = np.array([[0, 0, 0], [255, 0, 0], [0, 0, 255]], np.uint8)[labels]
    assert np.array_equal(nl.link(red_and_blue).lineage.yx, lineage.yx)
    assert np.array_equal(nl.link(labels > 0).lineage.yx, lineage.yx)


def test_confidence_is_calibrated_and_offers_the_runner_up():
    truth = true_lineage(speed=0.6, side=750)
    lineage = nl.link(detect(truth)).lineage
    match = np.append(match_points(lineage.t, lineage.yx, truth.t, truth.yx, 10), -1)
    right = (match[:-1] >= 0) & (match[lineage.parent] == truth.parent[match[:-1]])
    chance, seen = lineage.columns["link_probability"], lineage.columns["detected"]
    for low, high in ((0, 0.8), (0.8, 0.97), (0.97, 1.1)):
        rows = seen & (chance >= low) & (chance < high)
        assert right[rows].mean() == pytest.approx(chance[rows].mean(), abs=0.1)
    rival, chance = lineage.columns["runner_up_id"], lineage.columns["runner_up_probability"]
    rows = seen & (chance > 0.1)
    track = np.append(truth.track, 0)
    rival_right = track[match[rival]] == track[truth.parent[match[:-1]]]
    assert rival_right[rows].mean() == pytest.approx(chance[rows].mean(), abs=0.1)


rows = st.tuples(st.integers(0, 6), st.integers(0, 9), st.integers(0, 9))


@given(st.lists(rows, min_size=1, max_size=25))
def test_any_points_give_a_forest(places):
    assert_is_forest(JointTracer(points(places)).result().lineage)


@given(st.lists(rows, min_size=2, max_size=14), st.data())
def test_pins_are_kept_or_refused(places, data):
    found = points([(t, y + i / 100, x) for i, (t, y, x) in enumerate(places)])
    row = st.integers(0, len(found) - 1)
    forward = st.tuples(row, row).map(lambda pair: sorted(pair, key=lambda i: found.t[i]))
    kinds = {"links": forward, "not_links": forward} | dict.fromkeys(
        ("cells", "not_cells", "not_divisions", "starts", "ends"), row
    )
    pins = Pins(**{kind: data.draw(st.lists(values, max_size=2)) for kind, values in kinds.items()})
    try:
        pins.check(found.t)
    except nl.LineageError:
        return
    result = JointTracer(found, pins=pins).result()
    assert_is_forest(result.lineage)
    parent = parents(result)
    assert set(pins.required_cells) <= parent.keys()
    assert not set(pins.not_cells) & parent.keys()
    assert all(parent[child] == mother for mother, child in pins.links)
    assert all(parent.get(child) != mother for mother, child in pins.not_links)
    assert all(parent[cell] == -1 for cell in pins.starts)
    assert all(list(parent.values()).count(cell) < 2 for cell in pins.not_divisions)
    assert not set(pins.ends) & set(parent.values())


@pytest.mark.parametrize(
    ("pins", "cause"),
    [
        (Pins(links=[(1, 0)]), "not in an earlier frame"),
        (Pins(links=[(0, 4), (1, 4)]), "two parents"),
        (Pins(divisions=[(0, 1, 2)], links=[(0, 3)]), "more than two"),
        (Pins(cells=[2], not_cells=[2]), "both a cell and not"),
        (Pins(cells=[9]), "does not exist"),
    ],
)
def test_impossible_pins_are_explained(pins, cause):
    with pytest.raises(nl.LineageError, match=cause):
        JointTracer(points([(0, 0, 0), (1, 0, 0), (1, 5, 0), (1, 9, 0), (2, 0, 0)]), pins=pins)


def test_annotations_are_kept_and_their_costs_carry_over():
    def case(seed, frames):
        truth = true_lineage(seed, speed=0.9, frames=frames)
        return truth, detect(truth, seed)

    truth, found = case(0, 40)
    taught = nl.link(found, annotations=truth)
    assert (
        nl.score(taught.lineage, truth).edits < 0.5 * nl.score(nl.link(found).lineage, truth).edits
    )
    truth, found = case(1, 12)
    costs, first_guess = json.loads(json.dumps(taught.costs)), nl.TracingSettings(solver="greedy")
    with_, without = (
        nl.score(nl.link(found, first_guess, costs=c).lineage, truth) for c in (costs, None)
    )
    assert with_.edits < without.edits


@pytest.mark.parametrize("tracer", ["default", "lap"])
def test_annotations_of_another_movie_are_refused(found, truth, tracer):
    with pytest.raises(nl.LineageError, match="not near a detection"):
        nl.link(found, nl.TracingSettings(tracer), annotations=replace(truth, yx=truth.yx + 1000))


def test_the_exact_solver_proves_the_default_model(monitor):
    truth = true_lineage(frames=12, side=250)
    lineage = nl.link(detect(truth), nl.TracingSettings(solver="exact"), monitor=monitor).lineage
    assert monitor.notes == ["The result is proven optimal."]
    assert_is_forest(lineage)
    assert nl.score(lineage, truth).tra > 0.93


@given(st.integers(0, 10**6), st.integers(1, 60), st.sampled_from([0, 0.01, 1, 30]))
def test_the_grid_agrees_with_a_kd_tree(seed, count, stretch):
    rng = np.random.default_rng(seed)
    places, asked = (
        (rng.normal(size=(count, 2)) ** 3 * [1, stretch]).astype(np.float32),
        rng.normal(0, 3, (20, 2)).astype(np.float32),
    )
    apart = nearest(Grid.of(np.ones(count, int), places, 3), np.ones(20, int), asked, 4)[1]
    assert np.allclose(apart, KDTree(places).query(asked, 4)[0], rtol=1e-4, atol=1e-4)


def test_the_result_does_not_depend_on_the_number_of_cores(monkeypatch):
    truth = true_lineage(frames=60)
    found, whole = detect(truth), nl.link(detect(truth)).lineage
    monkeypatch.setattr(beliefs, "_NODES_AT_ONCE", 100)
    results = []
    for threads in (1, 4):
        monkeypatch.setattr(parallel, "_THREADS", threads)
        results.append(nl.link(found).lineage)
    assert np.array_equal(results[0].parent, results[1].parent)
    assert np.array_equal(results[0].columns["confidence"], results[1].columns["confidence"])
    assert nl.score(results[0], truth).tra == pytest.approx(nl.score(whole, truth).tra, abs=0.003)


def test_more_detections_than_the_memory_holds_are_refused_at_once(monkeypatch, monitor):
    found = detect(true_lineage())
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=100 * len(found)))
    with pytest.raises(nl.LineageError, match="GB of memory"):
        nl.link(found, monitor=monitor)
    assert "Linking cells" not in monitor.stages


def test_the_progress_of_linking_never_goes_back():
    shares = []

    class Watching(nl.Monitor):
        def show(self, stage, done, total):
            assert stage == "Linking cells"
            shares.append(done / total)

    nl.link(detect(true_lineage()), monitor=Watching())
    assert len(set(shares)) > 20
    assert shares == sorted(shares)
    assert shares[-1] < 1
