"""From a file or a Tracks layer to a lineage that can be proofread."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from napari.layers import Layer, Tracks

from napari_lineage import exchange
from napari_lineage.errors import LineageError
from napari_lineage.formats import kinds
from napari_lineage.formats.belonging import Misfit, OtherMovie, check_belongs
from napari_lineage.formats.contents import Contents, NeedsPixelSize
from napari_lineage.formats.headings import ColumnMap, UnclearColumns
from napari_lineage.formats.parts import in_part
from napari_lineage.gui.buttons import Buttons
from napari_lineage.gui.exchange.exporting import IMPORTED
from napari_lineage.gui.exchange.questions import ask_for_pixel_size, ask_which
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.session import Session
from napari_lineage.gui.sources import calibration_of
from napari_lineage.gui.status import JobPanel
from napari_lineage.lineage import Lineage
from napari_lineage.movie import Movie
from napari_lineage.movie.sources import open_channels
from napari_lineage.project import MovieReference
from napari_lineage.project.places import latest_project
from napari_lineage.settings import Calibration

if TYPE_CHECKING:
    from napari_lineage.formats.tables import Header
    from napari_lineage.gui.trace_tab import TraceTab

Step = Callable[[], None]


class _Offer(NamedTuple):
    """`read` takes the movie, if any, its calibration, and whether to trust that it is right."""

    name: str
    read: Callable[[Reporter, Movie | None, Calibration, bool], Contents]
    path: Path | None = None
    columns: ColumnMap | None = None

    @property
    def stem(self) -> str:
        return self.path.stem if self.path else self.name

    @property
    def is_table(self) -> bool:
        return self.path is not None and kinds.kind_to_read(self.path) is kinds.TABLE


class Importer:
    """Reads in the background and hands the result to the Trace tab. `status` tells of it."""

    def __init__(self, session: Session, trace_tab: "TraceTab", status: JobPanel) -> None:
        self._session, self._trace_tab, self._status = session, trace_tab, status

    def open(self, path: Path, columns: ColumnMap | None = None) -> None:
        self._check_idle()
        if kinds.kind_to_read(path) is kinds.PROJECT:
            self._trace_tab.open_project(path)
            self._report()
            return
        IMPORTED.update(kinds.parts_of(path))

        def read(job: Reporter, movie: Movie | None, known: Calibration, trust: bool) -> Contents:
            return exchange.load(
                path, known, movie, columns=columns, trust_movie=trust, monitor=job
            )

        self._start(_Offer(path.name, read, path, columns))

    def open_asking(self, path: Path) -> None:
        """Show the table's columns first."""
        self._check_idle()
        self._run(lambda _: partial(self._ask_for_columns, path, _header_of(path), None, None))

    def open_layer(self, layer: Tracks) -> None:
        view, name = self._session.current, layer.name

        def read(job: Reporter, movie: Movie | None, known: Calibration, trust: bool) -> Contents:
            job.step(f"Reading {name}", 0, 1)
            from napari_lineage.formats.napari_tracks import from_tracks

            data = _in_pixels(layer, view.source if view and movie else None, known)
            contents = from_tracks(name, data, layer.graph, layer.features, calibration_of(layer))
            return in_part(contents, movie, name, trusting=trust) if movie else contents

        self._start(_Offer(name, read))

    def _calibration(self) -> Calibration:
        view = self._session.current
        return view.study.calibration if view and view.has_movie else Calibration()

    def _check_idle(self) -> None:
        if self._trace_tab.status.busy or self._status.busy:
            raise LineageError("The Trace tab is at work. Wait for it or cancel it, and try again.")

    def _start(
        self, offer: _Offer, *, alone: bool = False, trust: bool = False, pixel_size: float = 0
    ) -> None:
        self._check_idle()
        view = self._session.current
        movie = view.movie if view and view.has_movie and not alone else None
        known = self._calibration() if movie else Calibration()
        known = replace(known, pixel_size=pixel_size or known.pixel_size)
        again = partial(self._start, offer, pixel_size=pixel_size)

        def read(reporter: Reporter) -> Step:
            try:
                return self._next_step(offer, offer.read(reporter, movie, known, trust), movie)
            except NeedsPixelSize as error:
                return partial(self._ask_for_pixel_size, offer, str(error))
            except OtherMovie as doubt:
                return partial(self._ask_about_movie, doubt.cause, again)
            except Misfit:
                contents = offer.read(reporter, None, Calibration(), False)
                if not movie or movie.whole_shape or contents.unscaled:
                    raise
                remark = f"It does not fit into {movie.name}, so it is not laid over that."
                return self._next_step(offer, contents.remarking(remark), None)
            except UnclearColumns as error:
                if not (offer.path and offer.is_table):
                    raise
                header = _header_of(offer.path)
                return partial(self._ask_for_columns, offer.path, header, error, offer.columns)

        self._run(read)

    def _next_step(self, offer: _Offer, contents: Contents, movie: Movie | None) -> Step:
        if not len(contents.lineage):
            raise LineageError(f"{offer.name} holds no cells. Choose another.")
        if offer.is_table and np.all(contents.lineage.parent < 0):
            return partial(self._add_points, offer.stem, contents.lineage, alone=not movie)
        if movie or not (own := offer.path and _movie_beside(offer.path, contents)):
            return partial(self._adopt, offer, contents, alone=not movie)
        if latest_project(MovieReference.of(own)):
            remark = f"To replace the lineage that {own.name} has, open that movie first."
            return partial(self._adopt, offer, contents.remarking(remark), alone=True)
        adopt = partial(self._adopt, offer, in_part(contents, own, offer.name, trusting=True))
        return partial(self._trace_tab.open, lambda: own, then=adopt)

    def _run(self, read: Callable[[Reporter], Step]) -> None:
        """`read` returns what is to be done in the window, once its job is over."""
        view = self._session.current
        steps: list[Step] = []

        def go_on() -> None:
            if self._session.current is not view or self._trace_tab.status.busy:
                self._status.say("The movie changed meanwhile, so nothing was imported. Try again.")
            else:
                steps.pop()()

        self._status.run(lambda reporter: steps.append(read(reporter)), str, go_on)

    def _adopt(self, offer: _Offer, contents: Contents, *, alone: bool = False) -> None:
        view, remarks = self._session.current, contents.remarks
        earlier, known = view and view.study.forest, self._calibration()

        def outcome() -> list[str]:
            if not (view and view.study.project) or view.study.forest is earlier:
                return list(remarks)
            replaced = (
                f"This replaced the lineage of {view.source.name}. Undo, in the Proofread tab, "
                "brings it back."
            )
            taken = _taken_from(offer.name, known, view.study.calibration)
            return [*remarks, *taken, *[replaced] * bool(view.study.project.to_undo)]

        shape = contents.extent() if contents.shape else None
        self._trace_tab.adopt(
            contents.lineage, contents.calibration, offer.stem, alone=alone, shape=shape
        )
        self._report(outcome)

    def _report(self, remarks: Callable[[], list[str]] = list) -> None:
        """Once the Trace tab is done, add the remarks to what it says."""
        theirs = self._trace_tab.status

        def say() -> None:
            theirs.busy_changed.disconnect(say)
            self._status.say("\n".join([theirs.label.text(), *remarks()]))

        theirs.busy_changed.connect(say)
        self._status.say(theirs.label.text())
        if not theirs.busy:
            say()

    def _add_points(self, name: str, found: Lineage, *, alone: bool) -> None:
        view = self._session.current
        over = view.source if view and view.has_movie and view.source.ndim == 3 else None
        keys = () if alone or over is None else ("scale", "translate", "units")
        cues = {key: found.columns[key] for key in ("score", "area") if key in found.columns}
        self._session.viewer.add_points(
            np.column_stack([found.t, found.yx]),
            features=cues,
            name=name,
            **{key: getattr(over, key) for key in keys},
        )
        self._status.say(
            f"{name} has no tracks, so its {len(found):,} cells are now a Points layer. To link "
            "them, choose it as the Movie in the Trace tab and press Trace. If it does have "
            "tracks, import it with 'Map columns' in the Results tab."
        )

    def _if_still_wanted(self, answer: Callable[..., None]) -> Callable[..., None]:
        """A dialog's answer holds for the movie that it was asked about."""
        view = self._session.current

        def go_on(*given: object) -> None:
            if self._session.current is view:
                Buttons(self._status.say).attempt(partial(answer, *given))

        return go_on

    def _ask_about_movie(self, cause: str, again: Callable[..., None]) -> None:
        self._status.say(f"{cause} Open its own movie first.")
        answers = {
            "Open it separately": self._if_still_wanted(partial(again, alone=True)),
            "It is of this movie": self._if_still_wanted(partial(again, trust=True)),
        }
        ask_which(self._status, cause, answers)

    def _ask_for_pixel_size(self, offer: _Offer, cause: str) -> None:
        self._status.say(cause)
        answer = self._if_still_wanted(lambda size: self._start(offer, pixel_size=size))
        ask_for_pixel_size(self._status, offer.name, answer)

    def _ask_for_columns(
        self, path: Path, header: "Header", error: UnclearColumns | None, earlier: ColumnMap | None
    ) -> None:
        from napari_lineage.gui.exchange.columns_dialog import ColumnsDialog

        self._status.say(str(error or ""))
        dialog = ColumnsDialog(self._status, path.name, header, error, earlier)
        dialog.accepted.connect(self._if_still_wanted(lambda: self.open(path, dialog.columns())))
        dialog.open()


def _movie_beside(path: Path, contents: Contents) -> Movie | None:
    """The one that the file names, if it has the size that the file gives."""
    if contents.movie_name and not contents.unscaled:
        with suppress(LineageError):
            movie, *_ = open_channels(path.parent / Path(contents.movie_name).name).values()
            check_belongs(contents, movie, path.name)
            return movie if movie.shape == contents.shape else None
    return None


def _header_of(table: Path) -> "Header":
    from napari_lineage.formats.tables import find_header

    return find_header(kinds.trackmate_tables(table)[0])


def _taken_from(name: str, before: Calibration, after: Calibration) -> list[str]:
    taken = []
    if after.pixel_size and not before.pixel_size:
        taken.append(f"pixel size ({after.pixel_size:.4g} µm)")
    if after.interval and not before.interval:
        taken.append(f"interval ({after.interval:.4g} min)")
    return [f"Took the movie's {' and '.join(taken)} from {name}."] if taken else []


def _in_pixels(layer: Tracks, source: Layer | None, known: Calibration) -> np.ndarray:
    """A layer with a scale holds pixels. One without holds the viewer's units, or its own."""
    data = np.array(layer.data, float)
    if source is None or np.any(layer.scale != 1):
        return data
    if source.ndim >= 3 and np.any(source.scale != 1):
        data[:, [1, -2, -1]] = (data[:, [1, -2, -1]] - source.translate[-3:]) / source.scale[-3:]
        data[:, 1] = np.rint(data[:, 1])
    elif (unit := calibration_of(layer).pixel_size) and known.pixel_size:
        data[:, -2:] *= unit / known.pixel_size
    return data
