"""From a file or a Tracks layer to a lineage that can be proofread."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from napari.layers import Layer, Tracks

from napari_lineage import exchange
from napari_lineage.errors import LineageError
from napari_lineage.formats import kinds
from napari_lineage.formats.belonging import Misfit
from napari_lineage.formats.contents import Contents
from napari_lineage.formats.headings import ColumnMap, UnclearColumns
from napari_lineage.formats.parts import in_part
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
        movie, known = self._movie()
        IMPORTED.update(kinds.parts_of(path))

        def read(reporter: Reporter) -> Callable[[], None]:
            load = partial(exchange.load, path, columns=columns, monitor=reporter)
            try:
                contents = load(known, movie)
            except Misfit:
                contents = load()  # to be shown alone
                if contents.unscaled or (movie and movie.whole_shape):
                    raise
            except UnclearColumns as error:
                if kinds.kind_to_read(path) is not kinds.TABLE:
                    raise
                from napari_lineage.formats.tables import find_header

                header = find_header(kinds.trackmate_tables(path)[0])
                return partial(self._ask, path, header, str(error), columns)
            if kinds.kind_to_read(path) is kinds.TABLE and _is_unlinked(contents):
                return partial(self._add_points, path.stem, contents.lineage)
            return partial(self._adopt, path.name, path.stem, contents)

        self._run(read)

    def open_asking(self, path: Path) -> None:
        """Show the table's columns first."""
        from napari_lineage.formats.tables import find_header

        self._ask(path, find_header(path), "", None)

    def open_layer(self, layer: Tracks) -> None:
        from napari_lineage.formats.napari_tracks import from_tracks

        self._check_idle()
        view, (movie, known) = self._session.current, self._movie()
        data = _in_pixels(layer, view.source if view and movie else None, known)
        graph, features, own = dict(layer.graph), layer.features.copy(), calibration_of(layer)

        def read(reporter: Reporter) -> Callable[[], None]:
            reporter.step(f"Reading {layer.name}", 0, 1)
            contents = from_tracks(layer.name, data, graph, features, own)
            if movie:
                contents = in_part(contents, movie, layer.name)
            return partial(self._adopt, layer.name, layer.name, contents)

        self._run(read)

    def _movie(self) -> tuple[Movie | None, Calibration]:
        view = self._session.current
        return (
            (view.movie, view.study.calibration)
            if view and view.has_movie
            else (None, Calibration())
        )

    def _check_idle(self) -> None:
        if self._trace_tab.status.busy or self._status.busy:
            raise LineageError("The Trace tab is at work. Wait for it or cancel it, and try again.")

    def _run(self, read: Callable[[Reporter], Callable[[], None]]) -> None:
        """`read` returns what is to be done in the window, once its job is over."""
        view = self._session.current
        steps: list[Callable[[], None]] = []

        def go_on() -> None:
            if self._session.current is not view or self._trace_tab.status.busy:
                self._status.say("The movie changed meanwhile, so nothing was imported. Try again.")
            else:
                steps[0]()

        self._status.run(lambda reporter: steps.append(read(reporter)), str, go_on)

    def _adopt(self, name: str, stem: str, contents: Contents) -> None:
        if not len(contents.lineage):
            self._status.say(f"{name} holds no cells. Choose another.")
            return
        view = self._session.current
        earlier = view and view.study.forest

        def remarks() -> list[str]:
            if view and earlier and view.study.forest is not earlier:
                replaced = f"This replaced the lineage of {view.source.name}."
                return [
                    *contents.remarks,
                    f"{replaced} Undo, in the Proofread tab, brings it back.",
                ]
            return list(contents.remarks)

        self._trace_tab.adopt(contents.lineage, contents.calibration, stem)
        self._report(remarks)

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

    def _add_points(self, name: str, found: Lineage) -> None:
        view = self._session.current
        source = view.source if view and view.has_movie and view.source.ndim == 3 else None
        placed = {key: getattr(source, key) for key in ("scale", "translate", "units") if source}
        cues = {key: found.columns[key] for key in ("score", "area") if key in found.columns}
        self._session.viewer.add_points(
            np.column_stack([found.t, found.yx]), features=cues, name=name, **placed
        )
        self._status.say(
            f"{name} has no tracks, so its {len(found):,} cells are now a Points layer. To link "
            "them, choose it as the Movie in the Trace tab and press Trace. If it does have "
            "tracks, import it with 'Map columns' in the Results tab."
        )

    def _ask(self, path: Path, header: "Header", cause: str, earlier: ColumnMap | None) -> None:
        from napari_lineage.gui.exchange.columns_dialog import ColumnsDialog

        def again() -> None:
            try:
                self.open(path, dialog.columns())
            except LineageError as error:
                self._status.say(str(error))

        self._status.say(cause)
        dialog = ColumnsDialog(self._status, path.name, header, cause, earlier)
        dialog.accepted.connect(again)
        dialog.open()


def _is_unlinked(contents: Contents) -> bool:
    return len(contents.lineage) > 0 and bool(np.all(contents.lineage.parent < 0))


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
