"""The pictures that one training works on, within bounds of time and memory."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from napari_lineage.detection.networks import Network, refocus_net
from napari_lineage.detection.preparation import Preparation
from napari_lineage.detection.training import examples as columns
from napari_lineage.detection.training.examples import AnnotatedSequence, Example, nearest_pixels
from napari_lineage.detection.training.simulated import simulated_clip
from napari_lineage.detection.training.validation import logits_of
from napari_lineage.monitor import Monitor
from napari_lineage.teaching.holdout import Holdout
from napari_lineage.teaching.lesson import Lesson
from napari_lineage.teaching.pieces import examples_of
from napari_lineage.teaching.plausibility import check_on_cells

_PIXELS = {False: 16_000_000, True: 1_000_000}  # to train on (450 MB), and held out
_TIME = {False: 0.2, True: 0.05}  # shares of the whole
_TRACKS_VOTE = 2.0  # at most, against 1 for the corrections
_BOXED = 10  # held-out cells
_REHEARSAL_TIME, _REHEARSAL_SCENES = 0.08, range(2_000_000, 2_000_300)


class Material(NamedTuple):
    training: list[Example]
    held_out: list[Example]

    def changed(self, change: Callable[[Example], Example]) -> "Material":
        """Pictures that no longer teach anything are left out."""
        parts = ([each for each in map(change, part) if each.weights.any()] for part in self)
        return Material(*parts)


def material_of(
    lesson: Lesson,
    preparation: Preparation,
    share: float,
    seconds: float,
    clock: Callable[[], float],
    monitor: Monitor,
) -> Material:
    """`share` is this lesson's part of the memory and of the training's `seconds`."""

    def prepared(held_out: bool) -> list[Example]:
        began, allowed = clock(), max(seconds * _TIME[held_out], 1.0) * share

        def enough(examples: list[Example]) -> bool:
            pixels = sum(each.weights.size for each in examples) / (_PIXELS[held_out] * share)
            used = max(pixels, (clock() - began) / allowed)
            monitor.step("Preparing the pictures", min(used, 1), 1)
            return used >= 1 and any(len(each.cells) for each in examples)

        assert preparation.cell_size
        return examples_of(
            lesson, preparation, preparation.cell_size, held_out=held_out, enough=enough
        )

    material = Material(prepared(False), _fair(prepared(True), lesson))
    if lesson.presumed:
        check_on_cells(material.training, lesson.movie.name)
    return material


def _fair(held_out: list[Example], lesson: Lesson) -> list[Example]:
    """Tracks are the old detector's own answers, right or wrong, and must not outvote people's."""
    areas, cells = np.zeros(2), 0
    for example in held_out:
        sure = example.weights == 1
        areas += sure.sum(), example.weights[~sure].sum()
        cells += int(np.sum(example.weights_at(example.cells[:, :2]) == 1))
    # Complete boxes show missed cells and false ones alike, and need no help.
    boxed = cells >= _BOXED and np.isin(Holdout.of(lesson).frames, lesson.complete[:, 0]).any()
    if not (boxed or 0 < _TRACKS_VOTE * areas[0] < areas[1]):
        return held_out
    share = np.float32(0 if boxed else _TRACKS_VOTE * areas[0] / areas[1])
    return [
        each._replace(weights=np.where(each.weights == 1, 1, share * each.weights))
        for each in held_out
    ]


def with_cues(example: Example, network: Network, monitor: Monitor) -> Example:
    """Nobody annotates size and mitosis, so the network is held to what it says of them now."""
    monitor.check()
    cells = example.cells.copy()
    said = logits_of(network, example)[:, *nearest_pixels(cells[:, :2], example.weights.shape).T]
    seen = said[refocus_net.HEAT] > -1
    cells[seen, columns.MITOSIS] = 1 / (1 + np.exp(-said[refocus_net.MITOSIS, seen].astype(float)))
    cells[seen, columns.LOG_AREA :] = said[refocus_net.LOG_AREA :, seen].T + refocus_net.LOG_OFFSET
    return example._replace(cells=cells)


def rehearsal_for(
    network: Network, seconds: float, clock: Callable[[], float], monitor: Monitor
) -> list[AnnotatedSequence]:
    began, allowed, sequences = clock(), _REHEARSAL_TIME * seconds, []
    for seed in _REHEARSAL_SCENES:
        sequences.append(simulated_clip(seed).prepare(network))
        if (spent := clock() - began) > allowed and len(sequences) > 1:
            break
        monitor.step("Simulating cells to rehearse", spent, allowed)
    return sequences
