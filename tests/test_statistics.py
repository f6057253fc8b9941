from dataclasses import replace

import numpy as np
import pytest
from cultures import true_lineage
from families import branching, drawn, walkers
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats

from napari_lineage import Lineage, LineageError
from napari_lineage.analysis.comparison import effect_of, mean_of
from napari_lineage.analysis.cycles import Survival, median_of_frames
from napari_lineage.analysis.measures import MEASURES, Statistics
from napari_lineage.analysis.plots import charts_of
from napari_lineage.analysis.scope import Scope, rectangle
from napari_lineage.analysis.tidy import TABLES
from napari_lineage.analysis.tracks import FATE_NAMES
from napari_lineage.analysis.units import shown
from napari_lineage.lineage import edits
from napari_lineage.lineage.conversion import forest_of, lineage_of
from napari_lineage.lineage.draft import drafted
from napari_lineage.lineage.forest import Basis
from napari_lineage.settings import Calibration

FIELD = (8, 100, 100)


def family(**columns):
    """A mother; one daughter divides after 3 frames, and the other leaves. A loner vanishes."""
    return drawn(
        (0, [(50, 50), (50, 51)], None),
        (2, [(40, 51), (40, 52), (40, 53)], 0),
        (2, [(97, 51), (98, 51)], 0),
        (5, [(30, 53), (30, 54), (30, 55)], 1),
        (5, [(50, 53), (50, 54), (50, 55)], 1),
        (0, [(70, 20), (70, 21), (70, 22)], None),
        **columns,
    )


def fates(s):
    return FATE_NAMES[s.tracks.fate[s.tracks.seen]].tolist()


def test_a_small_family_has_the_values_that_one_counts_by_eye():
    s = Statistics(family(), Calibration(2, 30), shape=FIELD)
    assert s.growth.counts.tolist() == [2, 2, 3, 2, 1, 2, 2, 2]
    assert fates(s) == ["divided", "divided", "left", "stayed", "stayed", "lost"]
    assert s.values["mean_speed"] == approx(4)  # the leaps at the divisions do not count
    assert s.values["median_complete_cycle"] == 1.5
    assert s.values["divisions"] == approx(2 / 3.5)
    assert s.values["division_rate"] == approx(100 * 2 / 7)
    assert s.tracks.age[s.tracks.born].tolist() == [3, 1, 2, 2]
    assert (s.clones.sizes.tolist(), s.clones.whole.tolist()) == ([2, 0], [False, False])
    assert Statistics(family()).text("mean_speed") == "1.00 px/frame"


def test_marked_fates_count_and_debris_does_not():
    marks = np.zeros(16, int)
    marks[[15, 12]] = 1, 3
    s = Statistics(family(fate=marks), shape=FIELD)
    assert fates(s) == ["divided", "lost", "left", "stayed", "died"]
    assert s.growth.counts[-1] == 1
    assert s.values["death_rate"] > 0
    assert not s.tracks.complete.any()


def test_a_region_censors_and_hides_no_division():
    s = Statistics(family(), shape=FIELD, scope=Scope(region=(rectangle(35, 0, 60, 100),)))
    assert fates(s) == ["divided", "divided", "stayed"]
    assert s.tracks.age[s.tracks.complete].tolist() == [3]
    s = Statistics(family(), shape=FIELD, scope=Scope(region=(rectangle(0, 40, 100, 52.5),)))
    assert fates(s) == ["divided", "left", "left"]
    assert s.tracks.age[s.tracks.born].tolist() == [1, 1]


def test_a_time_range_is_like_a_shorter_movie():
    whole = branching(founders=20)
    cut = Statistics(whole.select(np.flatnonzero(whole.t <= 80))).values
    assert Statistics(whole, scope=Scope(last=80)).values == approx(cut, nan_ok=True)
    late = Statistics(whole, scope=Scope(first=40))
    assert len(late.clones.sizes) == np.sum(whole.t == 40)
    assert late.clones.sizes.sum() == np.sum(whole.t == 109)
    with pytest.raises(LineageError, match="ends before"):
        Scope(first=5, last=4)


def test_only_wholly_confirmed_lineages_are_confirmed():
    lineage = family(confirmed=np.arange(16) != 4)
    assert Statistics(lineage, scope=Scope(confirmed=True)).cells.inside.sum() == 3
    assert Statistics(lineage, scope=Scope(confirmed=True, last=3)).cells.inside.sum() == 9


def test_interpolated_cells_and_gaps_are_counted_but_do_not_move():
    places = [(0, 0), (0, 1), (0, 30), (0, 3), (0, 4)]
    marked = drawn((0, places, None), detected=[True, True, False, True, True])
    gapped = Lineage(np.array([0, 1, 3, 4]), marked.yx[[0, 1, 3, 4]], np.arange(4) - 1)
    for lineage in marked, gapped:
        s = Statistics(lineage)
        assert (s.motion.lengths.tolist(), s.growth.counts.tolist()) == ([1, 1], [1] * 5)
        assert np.isnan(s.values["doubling_time"])


def test_cells_marked_in_every_third_frame_keep_their_speed():
    lineage = walkers(cells=20)
    sparse = Statistics(replace(lineage, t=3 * lineage.t), Calibration(1, 5)).values
    dense = Statistics(lineage, Calibration(1, 15)).values
    for key in "mean_speed", "diffusion", "persistence":
        assert sparse[key] == approx(dense[key], rel=0.03)


def test_the_survival_curve_agrees_with_scipy():
    rng = np.random.default_rng(0)
    age, divided = rng.integers(1, 30, 200), rng.random(200) < 0.6
    ours = Survival.of(age, divided)
    theirs = stats.ecdf(stats.CensoredData.right_censored(age, ~divided)).sf
    assert ours.undivided == approx(theirs.evaluate(ours.ages))
    for edge, other in zip(ours.band, theirs.confidence_interval(method="log-log"), strict=True):
        assert edge == approx(other.evaluate(ours.ages), abs=1e-4)
    low, high = ours.median_interval
    assert low < ours.median < high


def test_censoring_is_allowed_for():
    values = Statistics(branching(founders=400, frames=80, spread=0.35, losses=0.01)).values
    assert values["median_cycle"] == approx(30, rel=0.03)
    assert values["median_complete_cycle"] < 27.5


def test_a_median_that_is_not_reached_is_unknown():
    assert np.isnan(Survival.of(np.array([3, 9, 9]), np.array([True, False, False])).median)
    last_one = Survival.of(np.array([3, 4, 5, 9]), np.array([True, False, False, True]))
    assert last_one.median == approx(9, abs=0.5)
    assert np.isnan(last_one.median_interval[1])


@pytest.mark.parametrize("heredity", [0, 0.7])
def test_correlations_are_those_of_the_model(heredity):
    values = Statistics(branching(founders=400, frames=130, heredity=heredity)).values
    for key, pearson in ("mother_daughter", heredity), ("sister", heredity**2):
        assert values[f"{key}_correlation"] == approx(6 / np.pi * np.arcsin(pearson / 2), abs=0.09)


def test_a_simulated_culture_gives_back_its_parameters():
    behaviour = {"cycle": 600, "coverage": 0.01, "deaths_per_day": 0, "persistence": 40}
    lineage = true_lineage(frames=110, side=1500, mitosis=1, **behaviour)
    values = Statistics(lineage, Calibration(1, 15)).values
    assert values["doubling_time"] == approx(10, rel=0.04)
    assert values["median_cycle"] == approx(10, rel=0.02)
    assert values["division_rate"] == approx(100 * np.log(2) / 10, rel=0.05)
    assert values["mean_clone_size"] == approx(2 ** (109 / 40), rel=0.1)
    assert values["persistence"] == approx(40 / 60, rel=0.15)
    assert values["diffusion"] == approx(15**2 * (40 / 60) / 2, rel=0.1)


@pytest.mark.parametrize(("persistence", "noise"), [(1, 0), (3, 0), (3, 0.7), (10, 0.3)])
def test_the_walk_is_recovered_despite_noise(persistence, noise):
    values = Statistics(walkers(cells=400, persistence=persistence, noise=noise)).values
    assert values["persistence"] == approx(persistence, rel=0.12)
    assert values["diffusion"] == approx(2 * persistence, rel=0.12)
    true = Statistics(walkers(cells=400, persistence=persistence)).values["mean_speed"]
    assert values["speed_without_jitter"] == approx(true, rel=0.03)


@pytest.mark.parametrize("resting", [0, 0.5])
def test_errors_of_position_do_not_speed_up_slow_cells(resting):
    true, rng = walkers(cells=200, speed=0.45), np.random.default_rng(1)
    true = replace(true, yx=true.yx * np.where(true.track <= 200 * resting, 0.3, 1)[:, None])
    errors = rng.normal(0, 0.12, true.yx.shape)
    errors[::2000] = 4  # onto a neighbour
    s, step = Statistics(replace(true, yx=true.yx + errors)), Statistics(true).values["mean_step"]
    assert s.values["mean_step"] > 1.15 * step
    assert s.values["mean_speed"] == approx(step, rel=0.05)
    assert np.nanmean(TABLES["cells"](s)["speed_px_per_frame"]) == approx(s.values["mean_speed"])


def test_jitter_beyond_a_detectors_errors_counts_as_movement():
    values = Statistics(walkers(noise=1)).values
    assert values["mean_speed"] == approx(values["mean_step"], rel=0.02)


@pytest.mark.parametrize(
    ("cells", "frames", "persistence"), [(5, 20, 30), (5, 3, 3), (20, 50, 0.1)]
)
def test_chance_is_taken_neither_for_drift_nor_for_jitter(cells, frames, persistence):
    for seed in range(5):
        lineage = walkers(seed, cells=cells, frames=frames, speed=0.5, persistence=persistence)
        steps = np.linalg.norm(lineage.yx[cells:] - lineage.yx[:-cells], axis=1)
        assert Statistics(lineage).values["mean_speed"] == approx(steps.mean(), rel=0.01)


@pytest.mark.parametrize(("first", "newcomers", "grows"), [(3, 2, False), (100, 100, True)])
def test_a_few_cells_that_wander_in_are_no_growth(first, newcomers, grows):
    starts = [0] * first + [1 + i % 9 for i in range(newcomers)]
    s = Statistics(drawn(*((t, [(5, 5)] * (10 - t), None) for t in starts)))
    assert s.values["growth_rate"] > 0
    assert (s.text("doubling_time") != "no growth seen") == grows


def test_a_doubling_time_from_few_cells_is_called_rough():
    few, many = (charts_of(Statistics(branching(founders=n, frames=50))) for n in (3, 60))
    assert ("rough" in few["count"].caption, "rough" in many["count"].caption) == (True, False)


def test_the_oldest_cell_alone_gives_no_median():
    age = np.append(np.arange(200) % 20, 21)
    assert np.isnan(Survival.of(age, age == 21).median)


def test_a_cell_marked_in_the_last_frame_is_not_in_its_clone():
    s = Statistics(drawn(*[(0, [(5, 5)] * 2, None)] * 3, fate=[0, 0, 0, 1, 0, 2]))
    assert (fates(s), s.clones.sizes.tolist()) == (["stayed", "died", "left"], [1, 0, 0])


def test_a_part_of_a_movie_keeps_the_clock_of_the_whole():
    s = Statistics(family(), Calibration(1, 30), origin=(10, 0, 0), scope=Scope(first=12))
    charts = charts_of(s, trees=True)
    assert charts["count"].marks[0].x.tolist() == [6, 6.5, 7, 7.5, 8, 8.5]
    for name in "divisions", "speed-over-time", "trees":
        assert np.nanmin(charts[name].marks[0].x) >= 5
    assert not Statistics(family(), origin=(10, 0, 0), scope=Scope(last=3)).cells.inside.any()


def test_the_correlation_agrees_with_scipy():
    s = Statistics(branching(heredity=0.5))
    assert s.daughters.correlation == approx(stats.spearmanr(*s.daughters.cycles.T).statistic)


@pytest.mark.parametrize("cells", [12, 200])
@pytest.mark.parametrize("kind", ["none", "steady", "jolts", "jitter", "wave"])
def test_stage_drift_is_not_movement(kind, cells):
    lineage, rng, t = walkers(cells=cells), np.random.default_rng(1), np.arange(90)[:, None]
    drift = {
        "none": 0 * t,
        "steady": t * [0.3, -1],
        "jolts": 40 * (t > 20) - 25 * (t > 60),
        "jitter": rng.normal(0, 2, (90, 2)),
        "wave": 15 * np.sin(t / 12),
    }[kind]
    true = Statistics(lineage, scope=Scope(keep_drift=True)).values
    found = Statistics(replace(lineage, yx=lineage.yx + drift[lineage.t])).values
    assert found["mean_speed"] == approx(true["mean_speed"], rel=0.6 / cells)
    assert found["diffusion"] == approx(true["diffusion"], rel=3 / cells)


def test_a_jolt_during_a_blank_frame_is_found():
    lineage = walkers()
    moved = replace(lineage, yx=lineage.yx + 50 * (lineage.t[:, None] > 30))
    found = Statistics(replace(moved, columns={"detected": lineage.t != 30})).values
    assert found["diffusion"] == approx(Statistics(lineage).values["diffusion"], rel=0.03)


def test_a_lone_cell_is_not_taken_for_the_stage():
    assert Statistics(drawn((0, [(0, x) for x in range(9)], None))).values["mean_speed"] == 1


def test_intervals_are_over_movies_and_agree_with_scipy():
    control, treated, speed = np.array([10, 12, 11.0]), np.array([6, 9, 7, 5.0]), "mean_speed"
    effect = effect_of(MEASURES[speed], treated, control)
    welch = stats.ttest_ind(treated, control, equal_var=False).confidence_interval()
    assert effect.difference == approx((-4.25, *welch))
    assert effect.change.value == approx(100 * (stats.gmean(treated) / stats.gmean(control) - 1))
    assert effect.clear
    alone = effect_of(MEASURES[speed], treated[:1], control)
    assert (alone.difference.value, alone.clear) == (-5, False)
    assert np.isnan(alone.difference.low)


def test_cultures_that_never_double_are_not_left_out_of_a_mean():
    values = np.array([20, 22, np.nan])
    assert np.isnan(mean_of(MEASURES["doubling_time"], values).value)
    assert mean_of(MEASURES["persistence"], values).value == 21


def test_the_tables_are_tidy_and_agree():
    names = np.array(["a"] * 13 + ["b"] * 3, object)
    s = Statistics(family(name=names), Calibration(2, 30), shape=FIELD)
    cells, tracks, lineages, frames = (table(s) for table in TABLES.values())
    assert np.nansum(cells["step_um"]) == tracks["path_um"].sum() == 20
    assert tracks["mother_track_id"].tolist() == [-1, 1, 1, 2, 2, -1]
    assert tracks["cycle_h"] == approx([np.nan, 1.5, *[np.nan] * 4], nan_ok=True)
    assert (lineages["name"].tolist(), lineages["divided"].tolist()) == (["a", "b"], [2, 0])
    assert frames["divisions"].tolist() == [0, 1, 0, 0, 1, 0, 0, 0]
    assert frames["mean_speed_um_per_h"][1] == 4


def test_a_click_on_a_mark_gives_its_cells():
    charts = charts_of(Statistics(family(), shape=FIELD))

    def clicked(plot, x, y):
        marks, i = charts[plot].pick(x, y, 100, 100)
        return sorted(marks.cells(i).tolist())

    assert clicked("count", 2, 3) == [2, 5, 15]
    assert clicked("fates", 3, 0.5) == [15]
    assert clicked("cycles", 3, 0.5) == [2, 3, 4]
    assert clicked("divisions", 1.5, 0.5) == [1]
    assert clicked("clones", 0, 0.5) == [13, 14, 15]
    assert charts["fates"].pick(1, 1, 100, 100) is None


@st.composite
def forests(draw):
    t = np.array(draw(st.lists(st.integers(0, 9), max_size=25)), int)
    parent = [draw(st.sampled_from([-1, *np.flatnonzero(t < frame)])) for frame in t]
    rng = np.random.default_rng(len(t))
    columns = {name: rng.random(len(t)) < 0.8 for name in ("detected", "confirmed")}
    columns["area"], columns["elongation"] = rng.choice([np.nan, 0, 2, 3], (2, len(t)))
    columns["fate"] = rng.integers(0, 4, len(t))
    return Lineage(t, rng.integers(0, 4, (len(t), 2)) * 1.0, np.array(parent, int), columns)


@pytest.mark.filterwarnings("error")
@given(
    forests(),
    st.builds(
        Scope,
        confirmed=st.booleans(),
        region=st.sampled_from([(), (rectangle(-1, -1, 2.5, 9),)]),
        first=st.none() | st.integers(0, 4),
        last=st.none() | st.integers(4, 12),
    ),
)
def test_any_forest_gives_plots_tables_and_cells_in_scope(lineage, scope):
    s = Statistics(lineage, scope=scope)
    assert not np.isinf(list(s.values.values())).any()
    for table in TABLES.values():
        assert len({len(column) for column in table(s).values()}) == 1
    for chart in charts_of(s, trees=True).values():
        for marks in chart.marks:
            assert len(marks.x) == len(marks.y)
            for i in range(len(marks.x) if marks.cells else 0):
                assert s.cells.inside[: len(lineage)][marks.cells(i)].all()


def test_numbers_are_shown_briefly():
    values = 1234.5, 12.345, 0.0012345, -0.0, -2, np.nan
    assert [shown(v) for v in values] == ["1,234", "12.3", "0.00123", "0", "−2", "–"]
    values = 11, 99.96, 0.1, 0, -9.999
    assert [shown(v, zeros=True) for v in values] == ["11.0", "100", "0.100", "0", "−10.0"]


@pytest.mark.parametrize(
    ("frames", "median"), [([3, 5], 4), ([3, 3, 10], 3.5), ([3, 4, 4, 4], 3.75)]
)
def test_a_median_of_whole_frames_is_interpolated(frames, median):
    assert median_of_frames(np.array(frames)) == median


def test_areas_follow_edits():
    forest = forest_of(family(area=np.full(16, 40.0)), Basis(FIELD))

    def areas_after(edit, *arguments):
        changed = forest.copy()
        changed.apply(drafted(changed, lambda draft: edit(draft, *arguments))[0])
        s = Statistics(lineage_of(changed))
        return sorted(s.area.values[s.area.rows])

    assert areas_after(edits.move, 0, (9, 9)) == [40] * 15
    assert areas_after(edits.add, 0, (9, 9)) == [40] * 16
    assert areas_after(edits.merge, 0, 1) == [40] * 14
    assert areas_after(edits.split, 0) == [20] + [40] * 15
