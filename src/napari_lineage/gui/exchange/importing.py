"""From a file or a Tracks layer to a lineage that can be proofread."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from napari.layers import Layer, Tracks
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QMessageBox

from napari_lineage import exchange
from napari_lineage.errors import LineageError
from napari_lineage.formats import kinds
from napari_lineage.formats.belonging import Misfit, OtherMovie
from napari_lineage.formats.contents import Contents
from napari_lineage.formats.headings import ColumnMap, UnclearColumns
from napari_lineage.formats.parts import in_part
from napari_lineage.gui.buttons import Buttons
from napari_lineage.gui.exchange.exporting import IMPORTED
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.session import Session
from napari_lineage.gui.sources import calibration_of
from napari_lineage.gui.status import JobPanel
from napari_lineage.lineage import Lineage
from napari_lineage.movie import Movie
from napari_lineage.settings import Calibration

if TYPE_CHECKING:
    from napari_lineage.formats.tables import Header
    from napari_lineage.gui.trace_tab import TraceTab

Step = Callable[[], None]


class _Offer(NamedTuple):
    """`read` takes the movie, if any, and whether to trust that it is the right one."""

    name: str
    stem: str
    read: Callable[[Reporter, Movie | None, bool], Contents]
    table: Path | None = None
    columns: ColumnMap | None = None


class Importer:
    """Reads in the background and hands the result to the Trace tab. `status` tells of it."""

    def __init__(self, session: Session, trace_tab: "TraceTab", status: JobPanel) -> None:
        self._session, self._trace_tab, self._status = session, trace_tab, status
        self._attempt = Buttons(status.say).attempt

    def open(self, path: Path, columns: ColumnMap | None = None) -> None:
        self._check_idle()
        kind, known = kinds.kind_to_read(path), self._calibration()
        if kind is kinds.PROJECT:
            self._trace_tab.open_project(path)
            self._report()
            return
        IMPORTED.update(kinds.parts_of(path))

        def read(reporter: Reporter, movie: Movie | None, trusting: bool) -> Contents:
            return exchange.load(
                path, known if movie else None, movie, columns=columns, trust_movie=trusting,
                monitor=reporter,
            )  # fmt: skip

        self._start(
            _Offer(path.name, path.stem, read, path if kind is kinds.TABLE else None, columns)
        )

    def open_asking(self, path: Path) -> None:
        """Show the table's columns first."""
        self._check_idle()
        self._run(lambda _: partial(self._ask_for_columns, path, _header_of(path), "", None))

    def open_layer(self, layer: Tracks) -> None:
        view, known, name = self._session.current, self._calibration(), layer.name

        def read(reporter: Reporter, movie: Movie | None, trusting: bool) -> Contents:
            reporter.step(f"Reading {name}", 0, 1)
            from napari_lineage.formats.napari_tracks import from_tracks

            data = _in_pixels(layer, view.source if view and movie else None, known)
            contents = from_tracks(name, data, layer.graph, layer.features, calibration_of(layer))
            return in_part(contents, movie, name, trusting=trusting) if movie else contents

        self._start(_Offer(name, name, read))

    def _calibration(self) -> Calibration:
        view = self._session.current
        return view.study.calibration if view and view.has_movie else Calibration()

    def _check_idle(self) -> None:
        if self._trace_tab.status.busy or self._status.busy:
            raise LineageError("The Trace tab is at work. Wait for it or cancel it, and try again.")

    def _start(self, offer: _Offer, *, alone: bool = False, trusting: bool = False) -> None:
        self._check_idle()
        view = self._session.current
        movie = view.movie if view and view.has_movie and not alone else None

        def read(reporter: Reporter) -> Step:
            try:
                return self._next_step(offer, offer.read(reporter, movie, trusting), alone=alone)
            except OtherMovie as doubt:
                return partial(self._ask_about_movie, offer, doubt.cause)
            except Misfit:
                contents = offer.read(reporter, None, False)
                if not movie or movie.whole_shape or contents.unscaled:
                    raise
                remark = f"It does not fit into {movie.name}, so it is shown alone."
                return self._next_step(offer, contents.remarking(remark), alone=True)
            except UnclearColumns as error:
                if not (path := offer.table):
                    raise
                return partial(
                    self._ask_for_columns, path, _header_of(path), str(error), offer.columns
                )

        self._run(read)

    def _next_step(self, offer: _Offer, contents: Contents, *, alone: bool) -> Step:
        if not len(contents.lineage):
            raise LineageError(f"{offer.name} holds no cells. Choose another.")
        if offer.table and np.all(contents.lineage.parent < 0):
            return partial(self._add_points, offer.stem, contents.lineage, alone=alone)
        return partial(self._adopt, offer, contents, alone=alone)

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

    def _adopt(self, offer: _Offer, contents: Contents, *, alone: bool) -> None:
        view, remarks = self._session.current, contents.remarks
        earlier, known = view and view.study.forest, self._calibration()

        def outcome() -> list[str]:
            if not (view and view.has_movie) or view.study.forest is earlier:
                return list(remarks)
            replaced = (
                f"This replaced the lineage of {view.source.name}. Undo, in the Proofread tab, "
                "brings it back."
            )
            taken = _taken_from(offer.name, known, view.study.calibration)
            return [*remarks, *taken, *[replaced] * bool(earlier)]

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

    def _ask_about_movie(self, offer: _Offer, cause: str) -> None:
        view = self._session.current
        question = QMessageBox(QMessageBox.Icon.Question, "Import", cause, parent=self._status)
        question.setTextFormat(Qt.TextFormat.PlainText)
        question.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        def answer(**how: bool) -> None:
            if self._session.current is view:
                self._attempt(partial(self._start, offer, **how))

        answers = {"Show it alone": {"alone": True}, "It is of this movie": {"trusting": True}}
        for text, how in answers.items():
            button = question.addButton(text, QMessageBox.ButtonRole.AcceptRole)
            assert button
            button.clicked.connect(lambda _=False, how=how: answer(**how))
        question.setDefaultButton(question.addButton(QMessageBox.StandardButton.Cancel))
        self._status.say(f"{cause} Open its own movie first.")
        question.open()

    def _ask_for_columns(
        self, path: Path, header: "Header", cause: str, earlier: ColumnMap | None
    ) -> None:
        from napari_lineage.gui.exchange.columns_dialog import ColumnsDialog

        self._status.say(cause)
        dialog = ColumnsDialog(self._status, path.name, header, cause, earlier)
        dialog.accepted.connect(lambda: self._attempt(partial(self.open, path, dialog.columns())))
        dialog.open()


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
