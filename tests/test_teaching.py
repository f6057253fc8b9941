"""What is taught: lessons, masks, training sets and registration. Nothing here trains."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
import torch
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from pictures import fluorescence, phase_contrast, wandering_cells

import napari_lineage as nl
from napari_lineage.detection.training.augmentation import view_around
from napari_lineage.detection.training.examples import Example
from napari_lineage.detection.training.recipes import PaperRecipe, RefocusRecipe
from napari_lineage.lineage import edits, marks
from napari_lineage.lineage.draft import Draft, drafted
from napari_lineage.lineage.records import KEPT
from napari_lineage.project import Facts
from napari_lineage.proofreading.planting import plant
from napari_lineage.teaching.corrections import cells_in_box, lesson_of_forest
from napari_lineage.teaching.cross_validation import folds_of
from napari_lineage.teaching.curriculum import Curriculum
from napari_lineage.teaching.fluorescence import Nuclei, lesson_of_nuclei
from napari_lineage.teaching.holdout import Holdout
from napari_lineage.teaching.lesson import CELL, NOT_CELL, TRACKED, UNCHECKED, lesson_of_table
from napari_lineage.teaching.masks import boxes_of, complete_mask, weight_map
from napari_lineage.teaching.pieces import annotated, pieces_of
from napari_lineage.teaching.registration import Registration
from napari_lineage.teaching.sizes import estimate_size
from napari_lineage.teaching.suggestions import suggest_boxes
from napari_lineage.teaching.training_set import INDEX, read_training_set, write_training_set

SIZE = 12
TRUTH, SHAPE = wandering_cells(SIZE, frames=10)
MOVIE = nl.open_movie(phase_contrast(TRUTH, SHAPE, SIZE))
BOX = (2, 20, 20, 90, 100)


def edit(forest, function, *arguments):
    forest.apply(drafted(forest, lambda draft: function(draft, *arguments))[0])


@pytest.fixture
def forest():
    """Confidently traced, but for the second track."""
    sure = np.where(TRUTH.track == 2, 0.6, 0.99)
    columns = {"cell_probability": sure, "link_probability": sure}
    return plant(replace(TRUTH, columns=columns), SHAPE)


@pytest.fixture
def lesson(forest):
    edit(forest, edits.delete, forest.cells_in(4)[0])
    edit(forest, edits.add, 4, [3.0, 140.0])
    edit(forest, marks.confirm, forest.cells_in(5)[5:7])
    edit(forest, Draft.pin, cells_in_box(forest, BOX), KEPT)
    return lesson_of_forest(forest, MOVIE, Facts(complete=(BOX,)))


def kind_at(lesson, t, yx):
    here = lesson.marks.t == t
    return lesson.kinds[here][np.linalg.norm(lesson.marks.yx[here] - yx, axis=1).argmin()]


def test_each_correction_teaches_what_it_says(lesson):
    first, doubtful, third = (TRUTH.yx[TRUTH.track == track] for track in (1, 2, 3))
    assert kind_at(lesson, 4, [3, 140]) == CELL
    assert kind_at(lesson, 4, first[4]) == NOT_CELL
    assert kind_at(lesson, 9, first[9]) != TRACKED  # its track was refuted
    assert kind_at(lesson, 9, doubtful[9]) == UNCHECKED
    assert kind_at(lesson, 9, third[9]) == TRACKED
    assert (lesson.marks.parent >= 0).sum() == 2


@pytest.mark.parametrize(
    ("step", "vouched", "expected"),
    [(0.1, False, NOT_CELL), (1.5, False, UNCHECKED), (0.1, True, UNCHECKED)],
)
def test_a_deletion_holds_for_as_long_as_the_object_lies_still(step, vouched, expected):
    t, sure = np.arange(10), np.full(10, 0.99)
    yx = np.column_stack([np.full(10, 50), 50 + step * t])
    columns = {"cell_probability": sure, "link_probability": sure}
    forest = plant(nl.Lineage(t, yx, t - 1, columns), SHAPE)
    edit(forest, edits.delete, 1)
    if vouched:
        edit(forest, Draft.pin, 5, KEPT)
    assert kind_at(lesson_of_forest(forest, MOVIE, Facts()), 9, yx[9]) == expected


def test_only_what_was_looked_at_has_weight(lesson):
    weights = weight_map(lesson, 4, SHAPE[1:], SIZE)
    pixels = np.rint(lesson.marks.yx[here := lesson.marks.t == 4]).astype(int)
    expected = np.array([1, 1, 0.25, 0])[lesson.kinds[here]]
    assert np.array_equal(weights[*pixels.T], expected)
    apart = np.linalg.norm(np.argwhere(weights)[:, None] - pixels, axis=2).min(1)
    assert apart.max() < 0.7 * SIZE + 1
    assert weight_map(lesson, 2, SHAPE[1:], SIZE)[25:85, 25:95].min() == 1


def test_false_cells_of_a_later_tracing_are_not_taught_in_a_box_of_empty_dish(forest):
    lesson = lesson_of_forest(forest, MOVIE, Facts(complete=(BOX,)))
    inside = forest.yx(cells_in_box(forest, BOX))
    assert {kind_at(lesson, 2, yx) for yx in inside} == {UNCHECKED}


def test_debris_is_no_cell_and_a_later_tracing_cannot_change_a_complete_box(forest):
    inside = cells_in_box(forest, BOX)
    edit(forest, lambda draft: draft.pin(inside[1:], KEPT))
    edit(forest, marks.set_fate, debris := forest.cells_in(0)[-1], "debris")
    lesson = lesson_of_forest(forest, MOVIE, Facts(complete=(BOX,)))
    assert kind_at(lesson, 2, forest.yx(inside[0])) == UNCHECKED
    assert kind_at(lesson, 2, forest.yx(inside[1])) == CELL
    assert kind_at(lesson, 0, forest.yx(debris)) == NOT_CELL


@pytest.mark.parametrize(("recipe", "outputs"), [(RefocusRecipe(), 5), (PaperRecipe(), 1)])
def test_the_loss_never_touches_a_masked_pixel(recipe, outputs):
    weights = np.zeros((48, 48), np.float32)
    weights[18:24, 18:24] = 1
    cells = np.array([[20, 20, 8, 0, 3, 3], [28, 28, 8, 0, 3, 3]], float)
    logits = torch.randn(1, outputs, 48, 48, requires_grad=True)
    recipe.loss(logits, [Example(np.zeros((1, 48, 48)), cells, weights)]).backward()
    assert np.array_equal(logits.grad[0].abs().sum(0).numpy() > 0, weights > 0)


def test_augmentation_moves_picture_cells_and_mask_together():
    picture = np.zeros((1, 80, 90), np.float16)
    picture[0, 28:33, 58:63] = 1
    example = Example(picture, np.array([[30, 60, 5, 0, 0, 0]], float), picture[0].astype("f"))
    rng = np.random.default_rng(0)
    for _ in range(30):
        channels, cells, weights = view_around(example, np.array([30, 60]), 48, rng, lens=True)
        for plane in (channels[0], weights):
            centre = np.average(np.argwhere(plane), axis=0, weights=plane[plane != 0])
            assert np.abs(centre - cells[0, :2]).max() < 0.5


def test_small_and_large_sets_are_sampled_evenly():
    def pictures(count, value):
        cells = np.array([[20, 20, 8, 0, 0, 0]], float)
        return [Example(np.full((1, 40, 40), value), cells, np.ones((40, 40), "f"))] * count

    draw, rng = (
        Curriculum([pictures(1, -1.0), pictures(40, 1.0)], lens=False),
        np.random.default_rng(0),
    )
    assert 0.4 < np.mean([draw(16, rng).channels.sum() > 0 for _ in range(300)]) < 0.6


@pytest.mark.parametrize("frames", [1, 10])
@pytest.mark.parametrize("zoom", [1, 12])  # the second cuts each frame into pieces
def test_held_out_cells_are_never_trained_on(frames, zoom):
    cells = TRUTH.select(np.flatnonzero(TRUTH.t < frames))
    lesson, counts = lesson_of_table(MOVIE, cells, complete=True), []
    for held_out in (False, True):
        examples = [
            annotated(piece, np.empty((0, *piece.lesson.movie.shape[1:])), SIZE, held_out=held_out)
            for piece in pieces_of(lesson, zoom, held_out=held_out)
        ]
        counts.append(sum(each.weights_at(each.cells[:, :2]).sum() for each in examples))
    assert sum(counts) == len(cells)
    assert counts[1] == pytest.approx(0.15 * len(cells), abs=1)


def test_every_box_is_tested_on_whatever_its_frame():
    cells = TRUTH.select(np.flatnonzero(np.isin(TRUTH.t, (1, 6))))
    holdout = Holdout.of(lesson_of_table(MOVIE, cells, complete=True))
    held = cells.yx[:, 1] >= [holdout.starts_at(t) for t in cells.t]
    assert np.bincount(cells.t[held])[[1, 6]].tolist() == [round(0.15 * len(cells) / 2)] * 2


def test_a_region_carries_only_the_marks_that_can_reach_it():
    truth, shape = wandering_cells(SIZE, frames=1, side=60)
    lesson = lesson_of_table(nl.open_movie(np.zeros(shape, np.uint8)), truth, complete=False)
    part = lesson.region(300, 500, 100, 120)
    assert len(part.marks) < len(truth) / 5
    whole = weight_map(lesson, 0, shape[1:], SIZE)
    assert np.array_equal(weight_map(part, 0, (100, 120), SIZE), whole[300:400, 500:620])


@pytest.mark.parametrize(("size", "spacing"), [(6, 1.2), (6, 6), (30, 4), (120, 1.2), (120, 2.5)])
def test_the_cell_size_comes_from_the_clicks(size, spacing):
    truth, shape = wandering_cells(size, frames=1, side=3, spacing=spacing)
    lesson = lesson_of_table(nl.open_movie(phase_contrast(truth, shape, size)), truth)
    assert estimate_size(lesson) == pytest.approx(size, rel=0.2)


def test_the_most_doubtful_region_is_suggested_until_it_is_complete():
    truth, shape = wandering_cells(SIZE, frames=6, side=20)
    forest = plant(truth, shape)
    doubtful = (forest.t == 3) & (forest.y > 400) & (forest.x < 80)
    forest.score[:] = np.where(doubtful, 0.5, 0.99)
    boxes = suggest_boxes(forest, np.empty((0, 5)))
    assert set(np.flatnonzero(doubtful)) <= set(cells_in_box(forest, boxes[0]))
    assert np.array_equal(suggest_boxes(forest, boxes[:1])[0], boxes[1])


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_any_mask_is_made_of_boxes(mask):
    movie = nl.open_movie(np.zeros((1, *mask.shape, 1))[..., 0][:, :, :, None].repeat(3, 3))
    lesson = replace(lesson_of_table(MOVIE, TRUTH), movie=movie, complete=boxes_of(mask, 0))
    assert np.array_equal(complete_mask(lesson, 0, mask.shape), mask)


def test_a_training_set_teaches_the_same_as_its_project(lesson, tmp_path, monitor):
    lesson = replace(lesson, movie=replace(MOVIE, pixel_size=0.65, name="=a movie"))
    write_training_set(lesson, tmp_path / "set", monitor)
    again = read_training_set(tmp_path / "set")
    assert (again.movie.pixel_size, again.summary()) == (0.65, lesson.summary())
    assert np.array_equal(again.marks.parent, lesson.marks.parent)
    for t in lesson.frames:
        assert np.array_equal(again.movie.frame(t), MOVIE.frame(t))
        maps = [weight_map(each, t, SHAPE[1:], SIZE) for each in (lesson, again)]
        assert np.mean(maps[0] != maps[1]) < 1e-3


def test_the_first_format_of_training_sets_is_read():
    lesson = read_training_set(Path(__file__).parent / "fixtures/training-set-1")
    assert lesson.kinds.tolist() == [CELL, CELL, NOT_CELL, TRACKED]
    assert lesson.marks.parent.tolist() == [-1, 0, -1, -1]
    assert lesson.complete.tolist() == [[0, -0.5, -0.5, 15.5, 11.5]]
    assert (lesson.movie.interval, lesson.movie.frame(1)[2, 3]) == (5, 16 * 24 + 2 * 24 + 3)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: (f / INDEX).write_text("{"), "damaged"),
        (lambda f: (f / INDEX).write_text(json.dumps({"format": 2})), "newer"),
        (lambda f: (f / "images/t00004.tif").unlink(), "missing"),
        (
            lambda f: tifffile.imwrite(f / "checked/t00002.tif", np.ones((5, 5), "u1")),
            "another size",
        ),
        (lambda f: (f / "points.csv").write_text("t,y,x,kind\n2,5,5,dog\n"), "Line 2.*one of cell"),
        (lambda f: (f / "points.csv").write_text("t,y,x\n2,5,5000\n"), "outside"),
    ],
)
def test_a_spoilt_training_set_is_refused(lesson, tmp_path, monitor, spoil, message):
    write_training_set(lesson, tmp_path / "set", monitor)
    spoil(tmp_path / "set")
    with pytest.raises(nl.LineageError, match=message):
        read_training_set(tmp_path / "set")


def test_export_replaces_only_a_training_set(lesson, tmp_path, monitor):
    for _ in range(2):
        write_training_set(lesson, tmp_path / "set", monitor)
    (tmp_path / "set/notes.txt").write_text("mine")
    with pytest.raises(nl.LineageError, match="holds other things"):
        write_training_set(lesson, tmp_path / "set", monitor)


def test_registration_shows_its_residual_and_the_worst_pair():
    nuclei = np.array([[0, 0], [0, 100], [100, 0], [100, 100], [50, 50.0]])
    cells = nuclei @ [[0.1, 2], [-2, 0.2]] + [7, 9]
    assert Registration.fit(nuclei, cells).residual < 1e-9
    cells[4] += [0, 5]
    assert (
        Registration.fit(nuclei, cells)
        .summary()
        .endswith("2.0 pixels. The worst is pair 5, off by 4.0.")
    )
    for few, message in (([0, 1], "at least 3"), ([0, 3, 4], "one line")):
        with pytest.raises(nl.LineageError, match=message):
            Registration.fit(nuclei[few], cells[few])


def test_nuclei_of_another_camera_annotate_just_the_view_that_they_share(monitor):
    glowing = fluorescence(TRUTH, SHAPE, SIZE)[:, :, :100].swapaxes(1, 2).repeat(2, 1).repeat(2, 2)
    pairs = TRUTH.yx[[0, 3, 14, 20]]
    fit = Registration.fit(2 * pairs[:, ::-1] + 0.5, pairs)
    lesson = lesson_of_nuclei(MOVIE, Nuclei(glowing, fit), monitor)
    assert (
        nl.score(lesson.marks, TRUTH.select(np.flatnonzero(TRUTH.yx[:, 1] < 100)), radius=2).f1
        > 0.93
    )
    assert np.flatnonzero(complete_mask(lesson, 3, SHAPE[1:]).any(0))[-1] == 99
    with pytest.raises(nl.LineageError, match="another size"):
        lesson_of_nuclei(MOVIE, Nuclei(glowing), monitor)
    with pytest.raises(nl.LineageError, match="10 frames, but the fluorescence has 4"):
        lesson_of_nuclei(MOVIE, Nuclei(glowing[:4], fit), monitor)


def test_each_fold_gets_every_cell_line():
    lessons = [lesson_of_table(MOVIE, TRUTH.select(np.arange(n))) for n in (3, 9, 5, 20, 7, 11)]
    groups = np.array(list("aabbab"))
    folds = folds_of(lessons, 3, groups.tolist())
    assert all(sorted(groups[folds == fold]) == ["a", "b"] for fold in range(3))
    with pytest.raises(nl.LineageError, match="cannot make 7 folds"):
        folds_of(lessons, 7, groups.tolist())
