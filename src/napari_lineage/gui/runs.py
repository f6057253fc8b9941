"""The steps of the Trace tab, as work for a background job."""

from dataclasses import dataclass, replace

from napari.layers import Image, Points

from napari_lineage import pipeline
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.keeping import Keeper
from napari_lineage.gui.sources import detections_of
from napari_lineage.gui.view import StudyView
from napari_lineage.movie import Movie
from napari_lineage.settings import DetectionSettings, TracingSettings


@dataclass
class Run:
    """Holds what the window showed when the button was pressed."""

    view: StudyView
    detection: DetectionSettings
    tracing: TracingSettings
    afresh: bool = False

    def __post_init__(self) -> None:
        view, self._study = self.view, self.view.study
        self._source = detections_of(view.source) if isinstance(view.source, Points) else view.movie
        self._is_image, self._frame = isinstance(view.source, Image), view.frame
        self._detector, self._detections = view.study.detector, view.study.detections
        self._settings = view.study.detector_settings
        self._keeper = Keeper(view, afresh=self.afresh)

    def preview(self, reporter: Reporter) -> None:
        assert isinstance(self._source, Movie)
        stale = self._detector is None or self._detector.movie is not self._source
        if stale or self._settings != self.detection:
            self._settings = self.detection
            self._detector = pipeline.prepare_detector(
                self._source, self.detection, monitor=reporter
            )
            if self._detector.focus:
                reporter.deliver(self.view.refocused.ensure_layer)
            reporter.deliver(self.view.heat.ensure_layer)
            reporter.deliver(self._study.set_detector, self._detector, self.detection)
            reporter.wait_for_window()
        assert self._detector
        reporter.step("Previewing this frame", 0, 1)
        frame = min(max(self._frame, 0), len(self._source) - 1)
        found = self._detector.frame(frame, reporter).detections
        reporter.deliver(self.view.results.ensure_detections_layer)
        reporter.deliver(self._study.set_preview, found[found.probable])
        reporter.wait_for_window()

    def find(self, reporter: Reporter, *, to_link: bool = False) -> None:
        if self._is_image:
            self.preview(reporter)
            assert self._detector
            if to_link:
                pipeline.check_linkable(self._detector, reporter)
            self._detections = pipeline.find_candidates(self._detector, reporter, self.detection)
        else:
            self._detections = pipeline.as_detections(self._source, reporter)
        reporter.deliver(self._study.set_detections, self._detections)

    def link(self, reporter: Reporter) -> None:
        reporter.step("Linking cells", 0, 1)
        from napari_lineage.proofreading.planting import plant
        from napari_lineage.proofreading.retracing import detections_in, retrace

        facts, old = self._keeper.earlier_facts(reporter), self._keeper.earlier_forest(reporter)
        found, detector = self._detections, self._detector
        if found is None:
            assert old
            found = detections_in(old)
        elif detector and self._settings:
            facts = replace(facts, detection=self._settings, focus=detector.focus)
        costs = detector.model.costs if detector else None
        if old:
            forest = retrace(old, found, self.tracing, costs=costs, monitor=reporter)
        else:
            forest = plant(pipeline.link(found, self.tracing, costs=costs, monitor=reporter))
        self._keeper.keep("Trace again", forest, replace(facts, tracing=self.tracing), reporter)

    def trace(self, reporter: Reporter) -> None:
        self.find(reporter, to_link=True)
        self.link(reporter)
