"""`train`, for the command line and for Python."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from napari_lineage.errors import LineageError
from napari_lineage.monitor import Monitor
from napari_lineage.movie import MovieLike, open_movie
from napari_lineage.segmentation.settings import DictionarySettings
from napari_lineage.settings import DetectionSettings
from napari_lineage.teaching.lesson import Lesson
from napari_lineage.teaching.outcome import Outcome
from napari_lineage.teaching.settings import TrainingSettings
from napari_lineage.teaching.sources import Source, are_movie_and_labels, lessons_of

if TYPE_CHECKING:
    from napari_lineage.detection.training.loop import Epoch


def train(
    *sources: Source,
    minutes: float = TrainingSettings.minutes,
    microscope: str = TrainingSettings.microscope,
    complete: bool | None = None,
    model: str | None = None,
    focus: float | None = None,
    cell_size: float | None = None,
    patch: int | None = None,
    shrink: int | None = None,
    monitor: Monitor | None = None,
    watch: "Callable[[Epoch], None]" = lambda epoch: None,
    stop: threading.Event | None = None,
) -> Outcome:
    """Teach a detector. The outcome's `save` writes it, or the old one if that is as good.

    Parameters
    ----------
    sources : projects, training sets, and movies that are each followed by their annotations: a
        lineage or its file, a project, or `Nuclei`. A movie and a label stack give a dictionary.
    complete : whether a table lists every cell of the frames in it. None finds out.
    model : the detector to start from; by default the first project's.
    patch, shrink : for a dictionary, as in `DictionarySettings`.
    watch : is called after each validation.
    stop : once it is set, training ends with the best weights so far.
    """
    settings, monitor = TrainingSettings(minutes, microscope), monitor or Monitor()
    outlining = DictionarySettings(patch, shrink)
    if are_movie_and_labels(sources):
        from napari_lineage.segmentation.learning import learn_from_labels

        movie, labels = (open_movie(cast(MovieLike, each)) for each in sources)
        return Outcome(learn_from_labels(movie, labels, outlining, monitor))
    if outlining != DictionarySettings():
        raise LineageError(
            "The patch size and shrinking are for learning outlines from a label stack. Leave "
            "them out."
        )
    lessons = lessons_of(sources, monitor, complete=complete)
    lessons = with_detection(lessons, model=model, focus=focus, cell_size=cell_size)
    monitor.step("Starting the detector", 0, 1)
    from napari_lineage.teaching.retraining import Retraining

    return Retraining(lessons, settings, monitor, stop=stop).run(watch)


def with_detection(lessons: list[Lesson], **settings: Any) -> list[Lesson]:
    """Those of the `DetectionSettings` that are not None replace the lessons' own."""
    given = {name: value for name, value in settings.items() if value is not None}
    DetectionSettings(**given)
    return [replace(lesson, settings=replace(lesson.settings, **given)) for lesson in lessons]
