from contextlib import suppress

import numpy as np
import pytest
from cultures import detect, true_lineage
from editing import assert_labels_are_right, do, random_edit, small_forest

import napari_lineage as nl
from napari_lineage.lineage import edits, marks
from napari_lineage.lineage.conversion import forest_of, lineage_of
from napari_lineage.lineage.forest import Basis, Forest
from napari_lineage.lineage.records import CHILDREN, KEPT, PARENT, REMOVED, blank_records
from napari_lineage.proofreading.planting import plant
from napari_lineage.proofreading.questions import question_at
from napari_lineage.proofreading.repair import Repairer
from napari_lineage.proofreading.retracing import retrace
from napari_lineage.proofreading.review import Review
from napari_lineage.proofreading.risk import Risk
from napari_lineage.proofreading.sketch import scene_of, sketch_of
from napari_lineage.settings import TRACERS


@pytest.fixture(scope="module")
def truth():
    return true_lineage(5, frames=30, side=260, coverage=0.15, speed=0.35)


@pytest.fixture(scope="module")
def result(truth):
    return nl.link(detect(truth, 5, lasting=3))


@pytest.fixture
def forest(result):
    return plant(result)


def decisions(forest):
    """All that a person has said, by place, so that it compares between tracings."""

    def place(row):
        return None if row < 0 else (int(forest.t[row]), *forest.yx(row).tolist())

    def pinned(bit):
        return np.flatnonzero(forest.pins & bit).tolist()

    assert forest.alive[pinned(KEPT)].all()
    assert not forest.alive[pinned(REMOVED)].any()
    return (
        {(place(r), forest.fate[r], forest.texts[forest.name[r]]) for r in pinned(KEPT)},
        {place(r): place(forest.parent[r]) for r in pinned(PARENT)},
        {place(r): {*map(place, forest.children_of(r))} for r in pinned(CHILDREN)},
        {*map(place, pinned(REMOVED))},
    )


def test_impossible_edits_are_explained_and_change_nothing():
    forest = small_forest()
    before = forest.records().tobytes()
    for cause, *edit in (
        ("third", edits.link, 2, 6),
        ("backwards", edits.link, 7, 2),
        ("outside", edits.add, 6, (1, 1)),
        ("divides later", marks.set_fate, 0, "died"),
    ):
        with pytest.raises(nl.LineageError, match=cause):
            do(forest, *edit)
    assert forest.records().tobytes() == before


def test_marks_survive_the_finished_lineage():
    forest = small_forest()
    do(forest, marks.set_text, 7, "tags", "treated")
    do(forest, marks.set_fate, 3, "left")
    do(forest, marks.confirm_track, 5)
    do(forest, edits.delete_track, 7)
    first = lineage_of(forest)
    assert first.columns["tags"].tolist() == [
        "treated",
        "",
        "treated",
        "",
        "treated",
        "",
        "treated",
        "",
    ]
    second = lineage_of(forest_of(first, Basis()))
    for name in ("tags", "fate", "confirmed"):
        assert np.array_equal(first.columns[name], second.columns[name])


def test_the_tracer_repairs_around_a_correction_within_the_same_step(forest):
    repair, sure, repaired = Repairer(forest), forest.link_probability > 0.99, 0
    for row in np.flatnonzero(sure & (forest.t == 12) & (forest.children[:, 1] < 0))[:12]:
        parent = forest.parent[row]
        sources = [
            r for r in forest.cells_in(11) if r != parent and len(forest.children_of(r)) == 1
        ]
        other = forest.nearest(np.array(sources), forest.yx(parent), np.inf)[0]
        orphan, before = forest.children[other, 0], forest.parent.copy()
        patch = do(forest, edits.set_children, other, [row], repair=repair)
        assert forest.parent[row] == other
        repaired += forest.alive[orphan] and forest.parent[orphan] >= 0
        assert np.abs(patch.new["t"] - 12).max() < 15
        forest.apply(patch.inverse())
        assert np.array_equal(forest.parent, before)
    assert repaired >= 6


@pytest.mark.parametrize("seed", range(3))
def test_repairs_respect_every_decision_and_the_risk_keeps_up(forest, seed):
    rng, repair, risk = np.random.default_rng(seed), Repairer(forest), Risk(forest)
    for _ in range(70):
        with suppress(nl.LineageError):
            edit = random_edit(forest, rng)
            unrepaired = forest.copy()
            do(unrepaired, *edit)
            risk.update(do(forest, *edit, repair=repair))
            assert decisions(forest) == decisions(unrepaired)
    assert_labels_are_right(forest)
    afresh = Risk(forest)
    afresh.setting = risk.setting
    afresh._assess(*[np.arange(forest.size)] * 2)
    assert risk.gain == pytest.approx(afresh.gain, abs=1e-3)


@pytest.mark.parametrize("tracer", TRACERS)
def test_tracing_again_on_other_detections_keeps_every_correction(forest, truth, tracer, monitor):
    rng, repair = np.random.default_rng(1), Repairer(forest)
    do(forest, edits.add, 4, (3.0, 3.0))
    for _ in range(40):
        with suppress(nl.LineageError):
            do(forest, *random_edit(forest, rng), repair=repair)
    new = retrace(
        forest, detect(truth, 6, duplicates=0), nl.TracingSettings(tracer), monitor=monitor
    )
    assert decisions(new) == decisions(forest)
    assert_labels_are_right(new)
    deleted = np.flatnonzero((forest.pins == REMOVED) & (forest.host < 0))
    alone = [
        r for r in deleted if not forest.nearest(forest.cells_in(forest.t[r]), forest.yx(r), 12)
    ]
    assert len(alone) > 10
    assert not any(new.nearest(new.cells_in(forest.t[r]), forest.yx(r), 3) for r in alone)


def test_the_queue_leads_to_errors_and_ends(forest, truth):
    review, repair = Review(forest), Repairer(forest)

    def errors():
        return nl.score(lineage_of(forest), truth).edits

    first, topics = errors(), set()
    assert first / 2 < review.errors_left < 2 * first
    for _ in range(len(forest.t)):
        if not (question := review.question()):
            break
        topics.add(question.text)
        outcomes = []
        for answer in question.answers:
            sketch_of(forest, scene_of(forest, question), question.row, answer)
            patch = do(forest, answer.edit)
            outcomes.append(errors())
            forest.apply(patch.inverse())
        review.risk.update(do(forest, question.answers[np.argmin(outcomes)].edit, repair=repair))
    assert question is None
    assert errors() < 0.85 * first
    assert len(topics) >= 6


def test_the_queue_can_be_limited_to_a_lineage(forest):
    review = Review(forest)
    worst = review.question().row
    others = np.flatnonzero(forest.alive & (forest.tree(slice(None)) != forest.tree(worst)))
    row = others[review.risk.gain[others].sum(1).argmax()]
    everywhere = review.errors_left
    review.limit_to(np.array([row]))
    assert 0 < review.errors_left < everywhere / 2
    while question := review.question():
        assert forest.tree(question.row) == forest.tree(row)
        review.pass_by(question.row)


def test_clicks_meet_the_detections_of_large_cells(monitor):
    forest = Forest(blank_records(0), Basis((1, 200, 200)))
    do(forest, edits.add, 0, (100, 100))
    found = nl.Detections([0], [[110, 108]], [1.0], cell_size=60)
    assert retrace(forest, found, nl.TracingSettings(), monitor=monitor).alive.sum() == 1


def test_the_queue_ends_also_when_places_are_skipped(forest):
    review, skipped = Review(forest), []
    for count in range(forest.size):
        if not (question := review.question()):
            break
        assert question.row not in skipped
        if count % 2:
            review.risk.update(patch := do(forest, question.answers[0].edit))
            assert len(patch.rows)
        else:
            review.pass_by(question.row)
            skipped.append(question.row)
    assert question is None
    review.recall_passed()
    assert review.question()


def test_a_confirmation_relinks_nothing(forest):
    repair = Repairer(forest)
    for row in np.argsort(np.where(forest.alive, forest.link_probability, 2))[:40]:
        patch = do(forest, marks.confirm_with_children, [row], repair=repair)
        assert not len(patch.changing("parent", "alive"))


def test_the_queue_learns_from_the_answers(forest):
    def estimate_after(answer, thorough=True):
        edited = forest.copy()
        review = Review(edited)
        review.thorough = thorough
        for _ in range(10):
            review.risk.update(do(edited, review.question().answers[answer].edit))
        review.question()
        return review.errors_left / review.risk.total

    assert estimate_after(0) < min(0.8, estimate_after(-1))
    assert estimate_after(0, thorough=False) == pytest.approx(1)


def test_skips_change_the_order_but_not_the_estimate(forest):
    review = Review(forest)
    before = review.errors_left
    for _ in range(10):
        review.pass_by(review.question().row)
    review.recall_passed()
    assert review.errors_left == pytest.approx(before)
    assert review._experience.interest.min() < 0.8


def test_asking_again_without_an_answer_changes_nothing(forest):
    review = Review(forest)
    before = review.errors_left
    assert len({review.question().row for _ in range(5)}) == 1
    assert review.errors_left == before


def test_an_answer_can_take_an_overlooked_detection_for_a_cell(forest):
    risk = Risk(forest)
    questions = (question_at(risk, row) for row in np.flatnonzero(forest.alive))
    answer = next(a for q in questions for a in q.answers if "further cell" in a.text)
    assert not forest.alive[answer.other]
    do(forest, answer.edit)
    assert forest.alive[answer.other]
