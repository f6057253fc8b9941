"""What has been painted, learned, clicked and judged on one movie."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from napari_lineage.detection.library import new_model_path
from napari_lineage.errors import LineageError
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.outlines.gallery import strips_of
from napari_lineage.gui.outlines.painting import Painting
from napari_lineage.gui.outlines.rounded import RoundedCells
from napari_lineage.gui.pictures import ComputedPicture
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie
from napari_lineage.project.facts import MovieReference
from napari_lineage.project.places import own_folder
from napari_lineage.segmentation.detector import DictionaryDetector
from napari_lineage.segmentation.dictionary import Dictionary
from napari_lineage.segmentation.learning import learn_from_paint
from napari_lineage.segmentation.mitosis import Candidates
from napari_lineage.segmentation.mitosis_filter import MitosisFilter
from napari_lineage.segmentation.paint_file import load_paint
from napari_lineage.segmentation.settings import DictionarySettings, MitosisSettings

if TYPE_CHECKING:
    from napari_lineage.gui.view import StudyView


class Stored:
    """What an earlier day left in the user's data folder. It is read in the background."""

    def __init__(self, movie: Movie, monitor: Monitor) -> None:
        self.movie, self.fingerprint = movie, MovieReference.of(movie).fingerprint
        self.paint_path = own_folder() / f"{self.fingerprint}.paint.npz"
        self.filter_path = own_folder() / f"{self.fingerprint}.mitosis.json"
        self.paint = load_paint(self.paint_path) if self.paint_path.exists() else {}
        self.filter: MitosisFilter | None = None
        if self.filter_path.exists():
            try:
                self.filter = MitosisFilter.load(self.filter_path)
            except LineageError as error:  # a click makes it again, unlike the paint
                monitor.note(str(error))


class Work:
    """The methods that take a `Reporter` run in the background."""

    def __init__(self, view: "StudyView", stored: Stored) -> None:
        self.view, self.movie, self._stored = view, stored.movie, stored
        viewer, source = view.viewer, view.source
        self.painting = Painting(viewer, source, self.movie.shape, stored.paint, stored.paint_path)
        self.probability = ComputedPicture(
            viewer, source, name="Cell probability", colormap="inferno", contrast_limits=(0, 1)
        )
        self.rounded = RoundedCells(viewer, source)
        self.dictionary: Dictionary | None = None
        self.filter, self.strips = stored.filter, np.empty(0)
        self.found: Candidates | None = None
        self._model = ""

    def learn(self, settings: DictionarySettings, reporter: Reporter) -> None:
        dictionary = learn_from_paint(self.movie, self.painting.frames(), settings, reporter)
        detector = DictionaryDetector(self.movie, dictionary, reporter)
        for picture in (self.probability, self.view.outlines):
            reporter.deliver(picture.ensure_layer)
        reporter.deliver(self._preview, detector)

    def saved_model(self) -> str:
        """The dictionary's name among the user's models. It is saved when it is first used."""
        if self.dictionary and not self._model:
            path = new_model_path(f"{Path(self.movie.name).stem} outlines")
            self.dictionary.save(path)
            self._model = path.stem
        return self._model

    def find(
        self, click: tuple[int, float, float] | None, settings: MitosisSettings, reporter: Reporter
    ) -> None:
        """With a new click, or else with the last template. Verdicts are kept."""
        reporter.step("Measuring the cell", 0, 1)
        chosen = self.filter
        if click:
            doughnut = MitosisFilter.from_click(self.movie, *click).doughnut
            chosen = replace(chosen or MitosisFilter(doughnut), doughnut=doughnut)
        assert chosen
        chosen = replace(chosen, settings=settings)
        found = chosen.candidates(self.movie, self._stored.fingerprint, reporter)
        strips = strips_of(found, self.movie, reporter)
        reporter.deliver(self._show_candidates, chosen, found, strips)
        reporter.deliver(chosen.save, self._stored.filter_path)

    def judge(self, row: int, verdict: int) -> None:
        assert self.filter
        assert self.found
        found = self.found.judged(row, verdict)
        judged = self.filter.remembering(found, self._stored.fingerprint)
        judged.save(self._stored.filter_path)
        self._show_candidates(judged, found, self.strips)

    def forget_filter(self) -> None:
        try:
            self._stored.filter_path.unlink(missing_ok=True)
        except OSError as error:
            raise LineageError(
                f"{error.filename} could not be removed ({error.strerror}). Check its permissions."
            ) from error
        self._show_candidates(None, None, np.empty(0))

    def saved_filter(self) -> str:
        """A copy that later verdicts leave alone, since a project will refer to it."""
        assert self.filter
        path = own_folder() / f"{hashlib.sha256(self.filter.text().encode()).hexdigest()[:24]}.json"
        self.filter.save(path)
        return str(path)

    def close(self) -> None:
        self.painting.flush()
        self.probability.stop()

    def _preview(self, detector: DictionaryDetector) -> None:
        self.dictionary, self._model = detector.model, ""
        self.probability.show(
            self.movie, lambda t: detector.frame(t, Monitor()).heat, visible=False
        )
        self.view.outlines.preview(detector.segments)

    def _show_candidates(
        self, chosen: MitosisFilter | None, found: Candidates | None, strips: np.ndarray
    ) -> None:
        self.filter, self.found, self.strips = chosen, found, strips
        self.rounded.show(found)
