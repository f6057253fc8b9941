"""Train a detector on lessons, and compare it with the one in use."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

from napari_lineage.detection.model import HOLOGRAM, LENS, Model
from napari_lineage.detection.training.examples import AnnotatedSequence, Example
from napari_lineage.detection.training.loop import Epoch, Schedule, train
from napari_lineage.detection.training.validation import Tally, validate
from napari_lineage.errors import LineageError
from napari_lineage.monitor import Monitor
from napari_lineage.teaching.audit import audit_tables
from napari_lineage.teaching.costs import refit_costs
from napari_lineage.teaching.curriculum import Curriculum
from napari_lineage.teaching.footing import find_footing
from napari_lineage.teaching.grading import held_out_tally
from napari_lineage.teaching.lesson import KINDS, Lesson
from napari_lineage.teaching.material import Material, material_of, rehearsal_for, with_cues
from napari_lineage.teaching.outcome import Outcome
from napari_lineage.teaching.settings import TrainingSettings

_FAMILIAR_PACE = 0.3
_TRIAL_SHARE, _LONGEST_TRIAL = 0.25, 20.0  # of the time, and in seconds


class Retraining:
    """Construction checks the input and prepares the pictures; `run` trains.

    Setting `stop`, from any thread, ends the training early and keeps the best weights so far.
    """

    def __init__(
        self,
        lessons: list[Lesson],
        settings: TrainingSettings,
        monitor: Monitor,
        *,
        stop: threading.Event | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._lessons, self._monitor = [lesson.check() for lesson in lessons], monitor
        self._footing = footing = find_footing(lessons, settings.microscope, monitor)
        self._began, seconds = clock(), 60 * settings.minutes
        self._schedule = Schedule(
            seconds,
            epochs=int(min(max(seconds / 4, 3), 30)),
            pace=_FAMILIAR_PACE if footing.familiar else 1.0,
            familiar=footing.familiar,
            clock=clock,
            stop=stop or threading.Event(),
        )
        self._materials = [
            material_of(lesson, preparation, 1 / len(lessons), seconds, clock, monitor)
            for lesson, preparation in zip(lessons, footing.preparations, strict=True)
        ]
        self._rehearsal: list[AnnotatedSequence] = []

    def run(self, watch: Callable[[Epoch], None] = lambda epoch: None) -> Outcome:
        footing, schedule, model = self._footing, self._schedule, self._footing.model
        if footing.familiar and model.imaging == HOLOGRAM:
            self._rehearsal = rehearsal_for(
                model.network, schedule.seconds, schedule.clock, self._monitor
            )
        self._materials = audit_tables(
            self._lessons, self._materials, footing, self._trial, self._monitor
        )
        if footing.familiar and model.refocuses:
            cued = partial(with_cues, network=model.network, monitor=self._monitor)
            self._materials = [material.changed(cued) for material in self._materials]
        held_out = _held_out(self._materials)
        before = validate(model.network, held_out)[0] if footing.familiar else None
        left = schedule.seconds - (schedule.clock() - self._began)
        for epoch in self._train(model, self._materials, max(left, schedule.seconds / 2)):
            watch(epoch)
        after, old = epoch.kept, footing.old
        if old is not None and not footing.familiar:
            # It is no network like this one, so both look at whole frames.
            try:
                before, after = (
                    held_out_tally(each, self._lessons, footing.preparations, self._monitor)
                    for each in (old, model)
                )
            except LineageError:  # it cannot read this movie at all
                old = None
        model.provenance = self._provenance(epoch, before, after)
        outcome = Outcome(model, old, before, after)
        richest = max(self._lessons, key=lambda lesson: (lesson.marks.parent >= 0).sum())
        preparation, better = footing.preparations[self._lessons.index(richest)], outcome.model
        better.costs = refit_costs(better, richest, preparation, self._monitor) or better.costs
        return outcome

    def _train(
        self, model: Model, materials: list[Material], seconds: float, **changes: Any
    ) -> Iterator[Epoch]:
        pictures = [material.training for material in materials if material.training]
        draw = Curriculum(pictures, self._rehearsal, lens=model.imaging == LENS)
        schedule = replace(self._schedule, seconds=seconds, brief=True, **changes)
        return train(model, draw, _held_out(materials), schedule, self._monitor)

    def _trial(self, model: Model, materials: list[Material]) -> None:
        seconds = min(_TRIAL_SHARE * self._schedule.seconds, _LONGEST_TRIAL)
        list(self._train(model, materials, seconds, epochs=1, stage="Checking the annotations"))

    def _provenance(self, epoch: Epoch, before: Tally | None, after: Tally) -> dict[str, Any]:
        return {
            "data": [
                {
                    "movie": lesson.movie.name,
                    "annotations": lesson.origin,
                    "frames": len(lesson.frames),
                }
                | {name: int((lesson.kinds == kind).sum()) for kind, name in enumerate(KINDS[:-1])}
                for lesson in self._lessons
            ],
            "start": self._footing.start,
            "date": time.strftime("%Y-%m-%d"),
            "version": version("napari-lineage"),
            "minutes": round((self._schedule.clock() - self._began) / 60, 2),
            "steps": epoch.steps,
            "validation_f1_before": None if before is None else round(before.f1, 4),
            "validation_f1": round(after.f1, 4),
        }


def _held_out(materials: list[Material]) -> list[Example]:
    """A single mark cannot be split, and then has to serve for both."""
    held_out = [example for material in materials for example in material.held_out]
    return held_out or materials[0].training[:1]
