"""Each movie's project, and whether an earlier run left one that must be kept."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from natsort import os_sorted

from napari_lineage.batch.recipe import Recipe
from napari_lineage.batch.summary import Outcome, Status
from napari_lineage.errors import LineageError
from napari_lineage.formats.contents import preferring
from napari_lineage.lineage.forest import Forest
from napari_lineage.movie import open_movie
from napari_lineage.movie.sources import is_zarr
from napari_lineage.project import Facts, MovieReference, Project
from napari_lineage.project.places import SUFFIX, latest_project
from napari_lineage.project.project import copy_project, read_facts
from napari_lineage.project.store import Store
from napari_lineage.reporting.conditions import Conditions
from napari_lineage.reporting.finding import kept_conditions
from napari_lineage.reporting.names import claim, distinct_names


def outcomes_for(movies: Sequence[Path], folder: Path, rules: Conditions) -> list[Outcome]:
    """One for each movie, and a finished one for each project that other runs left in `folder`.

    A movie keeps the project that it has, even if new movies would change its name.
    """
    earlier = []
    for project in os_sorted(folder.glob(f"[!.]*{SUFFIX}")):
        with suppress(LineageError):
            status = Status.PROOFREAD if was_proofread(project) else Status.KEPT
            if (movie := read_facts(project).movie) and movie.path:
                earlier.append(Outcome(movie.path, project, status=status))
    # Of a movie's several projects, a proofread one counts.
    earlier.sort(key=lambda each: each.status == Status.PROOFREAD)
    owners = {os.path.realpath(each.movie): each for each in earlier}
    # The name of a project whose movie is missing stays free: the movie may just have moved.
    taken = {each.name.casefold() for each in earlier if each.movie.exists()}
    outcomes = []
    for path, name in zip(movies, distinct_names(movies), strict=True):
        own = owners.get(os.path.realpath(path))
        project = own.project if own else folder / f"{claim(name, taken)}{SUFFIX}"
        outcomes.append(Outcome(path, project))
    projects = {each.project for each in outcomes}
    outcomes += [each for each in owners.values() if each.project not in projects]
    _assign_conditions(outcomes, rules, folder)
    return outcomes


def _assign_conditions(outcomes: list[Outcome], rules: Conditions, folder: Path) -> None:
    """Without rules, those of the last run hold, or else each folder of movies is a condition."""
    earlier, places = kept_conditions(folder), Counter(each.movie.parent for each in outcomes)
    grouped = len(places) > 1 and min(places.values()) > 1 and not any(map(is_zarr, places))
    labels = dict(zip(places, distinct_names(list(places)), strict=True)) if grouped else {}
    for each in outcomes:
        usual = "" if rules else labels.get(each.movie.parent, "")
        each.condition = rules.of(each.name, each.movie, default=earlier.of(each.name) or usual)


def resume(outcome: Outcome, recipe: Recipe) -> None:
    """It stays waiting if it needs tracing. Raises if its project cannot be kept or replaced."""
    movie, project = outcome.movie, outcome.project
    if outcome.status == Status.WAITING:
        if not movie.exists():
            raise LineageError(f"{movie} does not exist. Check the name.")
        frames = MovieReference.of(open_movie(movie, **recipe.options))
        outcome.pixels = math.prod(frames.shape)
        if project.exists():
            outcome.status = _status_of(project, frames, recipe)
        if outcome.status != Status.PROOFREAD and (found := latest_project(frames)):
            source, facts = found
            if facts.corrections:  # made when the movie was opened by itself
                copy_project(source, project)
                outcome.status = Status.PROOFREAD
                outcome.notes.append(f"It is a copy of {source}, with its corrections.")
    if outcome.status == Status.KEPT:
        _refresh(project, movie, recipe)


def _status_of(project: Path, movie: MovieReference, recipe: Recipe) -> Status:
    facts = read_facts(project)
    same = facts.movie is not None and facts.movie.fingerprint == movie.fingerprint
    origin = facts.movie and facts.movie.path
    if not (same or (origin and movie.path and origin.exists() and origin.samefile(movie.path))):
        raise LineageError(
            f"{project.name} is the project of another movie. Choose another folder for the batch."
        )
    if was_proofread(project):
        return Status.PROOFREAD
    return Status.KEPT if same and recipe.made(facts) else Status.WAITING


def was_proofread(project: Path) -> bool:
    """Steps that were undone count too, since they can be redone."""
    with closing(Store(project)) as store, store.transaction():
        steps = len(store.outline())
    return steps > 1 or bool(read_facts(project).complete)


def store(project: Path, forest: Forest, facts: Facts, recipe: Recipe) -> Status:
    """Somebody may have begun to proofread the old project while its movie was being traced."""
    known = facts.calibration
    if project.exists():
        if was_proofread(project):
            return Status.PROOFREAD
        known = preferring(read_facts(project).calibration, known)
    facts = replace(facts, calibration=recipe.calibration_for(known))
    Project.create(project, forest, facts).close()
    return Status.TRACED


def _refresh(project: Path, movie: Path, recipe: Recipe) -> None:
    """A calibration that is given late, or a movie that has moved, needs no new tracing."""
    facts = read_facts(project)
    assert facts.movie
    place = replace(facts.movie, path=movie)
    new = replace(facts, movie=place, calibration=recipe.calibration_for(facts.calibration))
    if new != facts:
        with suppress(LineageError), closing(Project(project)) as opened:  # it may be open
            opened.facts = new
