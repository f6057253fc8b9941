"""The steps of a batch, joined."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from napari_lineage.analysis.report import Entry
from napari_lineage.analysis.report.page import control_among
from napari_lineage.batch import plan, summary
from napari_lineage.batch.finding import find_movies
from napari_lineage.batch.recipe import Recipe
from napari_lineage.batch.summary import Outcome, Status
from napari_lineage.errors import Cancelled, LineageError
from napari_lineage.exchange import PathLike
from napari_lineage.lineage.forest import Forest
from napari_lineage.monitor import Monitor
from napari_lineage.reporting.answers import as_paths
from napari_lineage.reporting.conditions import Conditions, ConditionsLike
from napari_lineage.reporting.exports import make_folder
from napari_lineage.reporting.subject import Subject

if TYPE_CHECKING:
    from distributed import Client


def trace_batch(
    movies: PathLike | Sequence[PathLike],
    output: PathLike,
    recipe: Recipe | None = None,
    *,
    conditions: ConditionsLike = None,
    control: str | None = None,
    scheduler: "str | Client | None" = None,
    workers: int | None = None,
    monitor: Monitor | None = None,
) -> list[Outcome]:
    """Trace files, folders or plates into a project each, with a summary table and a report.

    Parameters
    ----------
    conditions : a table's path, or the condition for each movie, well, folder or pattern.
    scheduler : a Dask scheduler's address or file, or a client. Without one, `workers` processes
        are started here, so a script must call this under ``if __name__ == "__main__"``.

    Returns
    -------
    What became of each movie: the failed first, then those with the most errors expected.
    """
    monitor, folder, rules = monitor or Monitor(), Path(output), Conditions(conditions)
    if workers is not None and (workers < 1 or scheduler):
        raise LineageError(
            "The number of workers must be at least 1, and counts only without a scheduler. "
            "Leave it out."
        )
    found = find_movies(as_paths(movies), monitor)
    summary.check_replaceable(folder)
    with _reserved(folder):
        recipe = (recipe or Recipe()).kept_in(folder, monitor)
        outcomes = plan.outcomes_for(found, folder, rules)
        for remark in rules.mismatches():
            monitor.note(remark)
        if control is not None:
            control = control_among(sorted({o.condition for o in outcomes} - {""}), control)

        for done, each in enumerate(outcomes):
            monitor.step("Looking for earlier results", done, len(outcomes))
            with _reported(each, monitor):
                plan.resume(each, recipe)
        if waiting := {each.movie: each for each in outcomes if each.status is Status.WAITING}:
            summary.keep_conditions(outcomes, folder)
            _trace(waiting, recipe, scheduler, workers, monitor)

        kept = [each for each in outcomes if each.status != Status.FAILED and not each.entry]
        for done, each in enumerate(kept):
            monitor.step("Measuring", done, len(kept))
            with _reported(each, monitor):
                _measure(each, recipe, monitor)
        summary.write_summary(summary.by_need(outcomes), folder)
        summary.write_page(outcomes, folder, control, monitor)
    return summary.by_need(outcomes)


def _trace(
    waiting: dict[Path, Outcome],
    recipe: Recipe,
    scheduler: "str | Client | None",
    workers: int | None,
    monitor: Monitor,
) -> None:
    monitor.step("Starting the workers", 0, 1)
    from napari_lineage.batch.cluster import connected
    from napari_lineage.batch.dispatch import dispatch

    files = recipe.files_to_send(monitor)
    with (
        connected(scheduler, [each.pixels for each in waiting.values()], workers) as client,
        closing(dispatch(client, list(waiting), recipe, files, monitor)) as results,
    ):
        for movie, result in results:
            each = waiting[movie]
            with _reported(each, monitor):
                if isinstance(result, Exception):
                    raise result
                each.notes += result.notes
                forest = Forest(result.records, result.basis)
                each.status = plan.store(each.project, forest, result.facts, recipe)
                _measure(each, recipe, monitor)  # while the workers go on


def _measure(outcome: Outcome, recipe: Recipe, monitor: Monitor) -> None:
    subject = Subject.read(outcome.project, assess=True)
    subject = replace(subject, calibration=recipe.calibration_for(subject.calibration))
    statistics = subject.measure(monitor=monitor)
    outcome.entry = Entry.of(statistics, outcome.name, outcome.condition, subject.provenance)


@contextmanager
def _reported(outcome: Outcome, monitor: Monitor) -> Iterator[None]:
    """Whatever goes wrong with one movie, the others go on."""
    try:
        yield
    except Cancelled:
        raise
    except Exception as error:
        if isinstance(error, LineageError):
            cause = str(error)
        elif isinstance(error, MemoryError):
            cause = "The memory is full. Use fewer workers, or take a part of the movie."
        else:
            cause = f"It could not be traced ({type(error).__name__}: {error}). Try it alone."
        outcome.status = Status.FAILED
        outcome.notes.append(cause)
        monitor.note(cause if cause.startswith(outcome.name) else f"{outcome.name}: {cause}")


@contextmanager
def _reserved(folder: Path) -> Iterator[None]:
    make_folder(folder)
    try:
        held = FileLock(folder / ".batch.lock", timeout=0).acquire()
    except Timeout:
        raise LineageError(f"Another batch is writing to {folder}. Wait for it to end.") from None
    except OSError as error:
        raise LineageError(
            f"Nothing can be saved in {folder} ({error.strerror}). Choose another place."
        ) from error
    with held:
        yield
