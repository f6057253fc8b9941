"""How many errors a proofreader who knows the truth removes by going through the queue."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from common import row, run

import napari_lineage as nl
from napari_lineage.exchange import as_lineage
from napari_lineage.lineage import edits
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.lineage.draft import drafted
from napari_lineage.matching import match_points
from napari_lineage.proofreading.planting import plant
from napari_lineage.proofreading.questions import question_at
from napari_lineage.proofreading.repair import Repairer
from napari_lineage.proofreading.review import Review
from napari_lineage.proofreading.sketch import Scene, scene_of

RADIUS = 10.0
SHARE_OF_CELLS = 0.02


class Proofreader:
    """Sees only the film strip. With `by_hand`, also corrects what is still wrong in it."""

    def __init__(self, result, truth, *, by_hand):
        self.forest, self.truth, self.by_hand = plant(result), truth, by_hand
        self.review, self.repair = Review(self.forest), Repairer(self.forest)
        self.hand_edits = 0

    def errors(self):
        return nl.score(lineage_of(self.forest), self.truth, radius=RADIUS).edits

    def look_at(self, question):
        scene = scene_of(self.forest, question)
        wrong = [
            drafted(self.forest, partial(self._try, answer.edit, scene))[1]
            for answer in question.answers
        ]
        best, asked = int(np.argmin(wrong)), question.row
        if best:
            self._do(question.answers[best].edit)
        if self.by_hand:
            self._correct(scene)
        if self._is_wrong(asked, scene):
            self.review.pass_by(asked)
        elif not best:  # the question is put anew after a correction by hand
            self._do(question_at(self.review.risk, asked).answers[0].edit)

    def _try(self, edit, scene, draft):
        edit(draft)
        self.repair(draft)
        wider = range(scene.frames.start - 8, scene.frames.stop + 8)
        rows, true, _ = self._cells(Scene(wider, scene.centre, 2 * scene.radius))
        near = nl.Lineage(self.forest.t, self.forest.yx(slice(None)), self.forest.parent)
        return (
            nl.score(near.select(rows), self.truth.select(true)).edits if len(true) else len(rows)
        )

    def _do(self, edit):
        with suppress(nl.LineageError):
            patch, _ = drafted(self.forest, lambda draft: (edit(draft), self.repair(draft)))
            self.forest.apply(patch)
            self.review.risk.update(patch)

    def _cells(self, scene):
        """Rows and true rows in the scene, and each row's true one or -1."""
        forest, truth = self.forest, self.truth
        rows = forest.cells_in(scene.frames.start - 1, scene.frames.stop)
        true = np.flatnonzero((truth.t >= scene.frames.start - 1) & (truth.t <= scene.frames.stop))
        found = match_points(forest.t[rows], forest.yx(rows), truth.t[true], truth.yx[true], RADIUS)
        match = np.full(len(forest.t), -1)
        match[rows] = np.append(true, -1)[found]
        return (
            rows[scene.holds(forest.t[rows], forest.yx(rows))],
            true[scene.holds(truth.t[true], truth.yx[true])],
            match,
        )

    def _is_wrong(self, asked, scene):
        forest, match = self.forest, self._cells(scene)[2]
        return forest.alive[asked] and any(
            match[each] < 0 or self.truth.parent[match[each]] != match[forest.parent[each]]
            for each in (asked, *forest.children_of(asked))
        )

    def _correct(self, scene):
        tried = set()
        while step := next((s for s in self._corrections(scene) if s[0] not in tried), None):
            tried.add(step[0])
            self.hand_edits, self.review.thorough = self.hand_edits + 1, True
            self._do(step[1])

    def _corrections(self, scene):
        forest, truth = self.forest, self.truth
        rows, true, match = self._cells(scene)
        for each in true[~np.isin(true, match)]:
            yield ("add", each), partial(edits.add, t=truth.t[each], yx=truth.yx[each])
        for each in rows[match[rows] < 0]:
            yield ("delete", each), partial(edits.delete, row=each)
        for each in rows[(match[rows] >= 0) & (forest.t[rows] > scene.frames.start)]:
            parent = truth.parent[match[each]]
            if parent < 0 <= forest.parent[each]:
                yield ("start", each), partial(edits.start, row=each)
            elif parent >= 0 and parent != match[forest.parent[each]] and parent in match:
                children = np.flatnonzero((match >= 0) & (truth.parent[match] == parent)).tolist()
                link = partial(
                    edits.set_children, row=(match == parent).argmax(), children=children
                )
                yield ("link", each), link


def removed(result, truth, *, by_hand, shuffled=False):
    """Errors left after each tenth of the looks, the estimates of them, and the hand edits."""
    reader, rng = Proofreader(result, truth, by_hand=by_hand), np.random.default_rng(0)
    looks = np.linspace(0, int(SHARE_OF_CELLS * len(result.lineage)), 11).astype(int)
    left, expected = [reader.errors()], [reader.review.errors_left]
    for count in np.diff(looks):
        for _ in range(count):
            anywhere = int(rng.choice(np.flatnonzero(reader.forest.alive)))
            risk = reader.review.risk
            if question := question_at(risk, anywhere) if shuffled else reader.review.question():
                reader.look_at(question)
        left.append(reader.errors())
        expected.append(reader.review.errors_left)
    return looks, np.array(left), np.array(expected), reader.hand_edits


def queue(options):
    import matplotlib.pyplot as plt

    traced = {
        "holograms/dense": nl.trace(options.data / "holograms/dense.tif"),
        "linking/c2c12-20min": nl.link(options.data / "linking/c2c12-20min.detections.csv"),
    }
    ways = {
        "Queue, with corrections by hand": {"by_hand": True},
        "Queue, answers only": {"by_hand": False},
        "Random order, with corrections by hand": {"by_hand": True, "shuffled": True},
    }
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
    row("data", "way", "looks", "hand edits", "errors", "expected", "left", "expected", "removed")
    for panel, (name, result) in zip(panels, traced.items(), strict=True):
        truth = as_lineage(options.data / f"{name}.truth.csv").filled()
        for way, how in ways.items():
            looks, left, expected, by_hand = removed(result, truth, **how)
            ends = [round(each[i]) for i in (0, -1) for each in (left, expected)]
            row(name, way, looks[-1], by_hand, *ends, f"{1 - left[-1] / left[0]:.0%}")
            panel.plot(looks, 100 * (1 - left / left[0]), label=way)
        panel.set(title=name, xlabel="Places looked at", ylim=(0, 100))
    panels[0].set_ylabel("Errors removed (%)")
    panels[0].legend(frameon=False, loc="upper left")
    figure.savefig(Path(__file__).parents[1] / "docs/images/queue.png", dpi=100)


if __name__ == "__main__":
    run(__doc__, queue)
