"""What is known about one source layer. It knows nothing of Qt."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from psygnal import Signal

from napari_lineage.detection.protocol import AnyDetector
from napari_lineage.errors import LineageError
from napari_lineage.lineage import Detections
from napari_lineage.lineage.draft import Draft, drafted
from napari_lineage.lineage.forest import Forest, Patch
from napari_lineage.project import Facts, Project
from napari_lineage.settings import Calibration, DetectionSettings

if TYPE_CHECKING:
    from napari_lineage.proofreading.repair import Repairer
    from napari_lineage.proofreading.review import Review

Result = TypeVar("Result")
_NONE = np.empty(0, int)


class Study:
    """
    Attributes
    ----------
    preview : one frame's detections, by the newest detector.
    detections : all frames', until they are linked. After that the forest holds them.
    selected : rows, in the order in which they were clicked.
    pointed : a rejected detection that was gone to, and so cannot be selected.
    repaired : the rows that the tracer linked otherwise after the last edit.
    locks : the reasons why no edit is possible just now.
    """

    detector_changed = Signal()
    detections_changed = Signal()
    lineage_changed = Signal(object)  # the patch, or None for another forest
    calibration_changed = Signal()
    selection_changed = Signal()
    review_changed = Signal()

    def __init__(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self.detector: AnyDetector | None = None
        self.detector_settings: DetectionSettings | None = None
        self.preview: Detections | None = None
        self.detections: Detections | None = None
        self.project: Project | None = None
        self.review: Review | None = None
        self.selected = self.pointed = self.repaired = _NONE
        self.locks: set[str] = set()
        self._repair: Repairer | None = None
        self._unreviewed: dict[int, Patch] = {}  # by the forest's revision

    @property
    def forest(self) -> Forest | None:
        return self.project.forest if self.project else None

    @property
    def facts(self) -> Facts:
        return self.project.facts if self.project else Facts(calibration=self.calibration)

    def update_facts(self, **changes: Any) -> None:
        if self.project:
            self.project.facts = replace(self.project.facts, **changes)

    def set_calibration(self, calibration: Calibration) -> None:
        self.update_facts(calibration=calibration)
        self.calibration = calibration
        self.calibration_changed.emit()

    def set_detector(self, detector: AnyDetector, settings: DetectionSettings) -> None:
        self.detector, self.detector_settings = detector, settings
        self.detector_changed.emit()

    def set_preview(self, detections: Detections) -> None:
        self.preview = detections
        self.detections_changed.emit()

    def set_detections(self, detections: Detections) -> None:
        """The lineage stays until a new one is ready, so a cancelled run loses nothing."""
        self.preview, self.detections = None, detections
        self.detections_changed.emit()

    def switch(self, project: Project, label: str, forest: Forest, tracing: int) -> None:
        project.switch(label, forest, tracing)
        self.set_project(project)

    def set_project(self, project: Project) -> None:
        if self.project is not project:
            self.close()
        self.project, self.preview, self.detections = project, None, None
        project.is_in_use = True
        self._announce(None)

    def set_aids(self, review: "Review", repair: "Repairer | None", copied: int) -> None:
        """They were made from a copy of that revision, and now catch up with the edits since."""
        assert self.forest
        review.risk.forest = self.forest
        for revision, patch in self._unreviewed.items():
            if revision > copied:
                review.risk.update(patch)
        self.review, self._repair, self._unreviewed = review, repair, {}
        self.review_changed.emit()

    def close(self) -> None:
        if self.project:
            self.project.close()
        self.project = self.review = self._repair = self.preview = self.detections = None

    def select(self, rows: Iterable[int] | np.ndarray) -> None:
        rows = np.asarray(rows if isinstance(rows, np.ndarray) else list(rows), int)
        alive = self.forest.alive[rows] if self.forest else np.zeros(len(rows), bool)
        self.selected, self.pointed = rows[alive], rows[~alive]
        self.selection_changed.emit()

    def edit(self, label: str, edit: Callable[[Draft], Result], *, repair: bool = True) -> Result:
        """One step to undo, with the tracer's repairs around it. It is saved before it shows."""
        project = self.editable()

        def whole(draft: Draft) -> tuple[Result, np.ndarray]:
            result = edit(draft)
            return result, self._repair(draft) if repair and self._repair else _NONE

        patch, (result, repaired) = drafted(project.forest, whole)
        project.edit(label, patch)
        self._announce(patch, repaired)
        return result

    def undo(self, read_ahead: Forest | None = None) -> Patch | None:
        return self._announce(self.editable().undo(read_ahead))

    def redo(self, read_ahead: Forest | None = None) -> Patch | None:
        return self._announce(self.editable().redo(read_ahead))

    def editable(self) -> Project:
        if self.locks or not self.project:
            raise LineageError(min(self.locks, default="Trace the movie first."))
        return self.project

    def _announce(self, patch: Patch | None, repaired: np.ndarray = _NONE) -> Patch | None:
        assert self.forest
        if patch is None:
            self.review, self._repair, self._unreviewed, self.selected = None, None, {}, _NONE
            self.calibration = self.facts.calibration
        elif self.review:
            self.review.risk.update(patch)
        else:
            self._unreviewed[self.forest.revision] = patch
        self.pointed = _NONE
        self.selected, self.repaired = self.selected[self.forest.alive[self.selected]], repaired
        self.lineage_changed.emit(patch)
        if patch is None:
            self.calibration_changed.emit()
        return patch
