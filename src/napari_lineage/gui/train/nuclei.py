"""Take the annotations from fluorescent nuclei in another layer."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from napari.layers import Image, Layer, Points
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QComboBox, QFormLayout, QSizePolicy, QWidget

from napari_lineage.errors import LineageError
from napari_lineage.gui.buttons import Buttons, plain_label, row
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.overlay import Overlay
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.sources import can_be_traced, movie_of
from napari_lineage.gui.status import BUSY, JobPanel
from napari_lineage.gui.train.box_panel import why_no_movie
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.lineage.forest import Forest
from napari_lineage.movie import Movie
from napari_lineage.teaching.fluorescence import Nuclei, lesson_of_nuclei
from napari_lineage.teaching.lesson import Lesson
from napari_lineage.teaching.registration import LEAST_PAIRS, Registration


class NucleiPanel(QWidget):
    """`lesson` is that of the nuclei, once they are traced."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.status = session, JobPanel()
        self._buttons = buttons = Buttons(self.status.say)
        self._layers: list[Image] = []
        self.lesson: Lesson | None = None
        self.pairs: Overlay | None = None
        self.layer_box = QComboBox()
        self.layer_box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.layer_box.setToolTip("A layer that shows this movie's nuclei, frame for frame.")
        self.layer_box.activated.connect(self.reset)

        def why_no_nuclei() -> str:
            return "" if self._chosen else "Open the nuclei as a second layer, and choose it here."

        self.pairs_button = buttons.add(
            "Click pairs",
            "If the two layers do not lie on each other, click some cells in both.",
            self._click_pairs,
            why_no_nuclei,
        )
        self.trace_button = buttons.add(
            "Use its nuclei",
            "Find and trace the nuclei, and learn this movie's cells from them.",
            self._trace,
            why_no_nuclei,
        )
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        layout.addRow(plain_label("Stained nuclei can mark the cells for you."))
        layout.addRow("Nuclei", self.layer_box)
        layout.addRow(row(self.pairs_button, self.trace_button))
        layout.addRow(self.status)
        self.status.busy_changed.connect(self._refresh)
        events = session.viewer.layers.events
        for event in (events.inserted, events.removed, events.renamed):
            event.connect(self._list_layers)
        self._follower = Follower(self, session, lambda view: [], self._change_movie)
        self._list_layers()

    @property
    def _chosen(self) -> Image | None:
        index = self.layer_box.currentIndex()
        return self._layers[index - 1] if index > 0 else None

    def _refresh(self) -> None:
        self._buttons.refresh(why_no_movie(self._session) or BUSY * self.status.busy)

    def _change_movie(self) -> None:
        self._list_layers()
        self.reset()

    def _list_layers(self) -> None:
        """Another channel of the movie's own file is chosen unasked."""
        chosen, view = self._chosen, self._session.current
        layers = [
            layer
            for layer in self._session.viewer.layers
            if isinstance(layer, Image)
            and can_be_traced(layer)
            and view
            and layer is not view.source
        ]
        if chosen not in layers:
            own = view and _file_of(view.source)
            chosen = next((layer for layer in layers if own and _file_of(layer) == own), None)
        self._layers = layers
        self.layer_box.clear()
        self.layer_box.addItems(["None", *(layer.name for layer in layers)])
        self.layer_box.setCurrentIndex(layers.index(chosen) + 1 if chosen else 0)
        self._refresh()

    def reset(self) -> None:
        """Pairs and traced nuclei belong to one choice of the two layers."""
        pairs, self.pairs = self.pairs, None
        if pairs and pairs.present:
            view = self._session.current
            pairs.source.visible |= bool(view and view.source is pairs.source)
            self._session.viewer.layers.remove(pairs.layer)
        self.status.cancel("")
        self.status.say("")
        self._adopt(None)
        self._refresh()

    def _adopt(self, lesson: Lesson | None) -> None:
        self.lesson = lesson
        self.changed.emit()

    def _click_pairs(self) -> None:
        view, viewer = self._session.current, self._session.viewer
        assert view
        if not (self.pairs and self.pairs.present):
            self.pairs = Overlay(viewer, view.source)
            size = max(view.movie.shape[1] / 80, 3)
            self.pairs.add(
                Points(ndim=3, name="Pairs", symbol="cross", size=size, face_color="cyan")
            )
            self.pairs.layer.events.data.connect(self._follow_clicks)
        viewer.layers.selection.active = self.pairs.layer
        self.pairs.layer.visible, self.pairs.layer.mode = True, "add"
        self._follow_clicks()

    def _follow_clicks(self, _: Any = None) -> None:
        """The two layers take turns, so that each click is made in the right one."""
        if not (self.pairs and (nuclei := self._chosen)):
            return
        count, in_nuclei = divmod(len(self.pairs.layer.data), 2)
        self.pairs.source.visible, nuclei.visible = not in_nuclei, bool(in_nuclei)
        ask = "Click its nucleus." if in_nuclei else f"Click cell {count + 1}, far from the others."
        try:
            fit = self._registration() if count >= LEAST_PAIRS else None
            self.status.say(f"{fit.summary()} {ask}" if fit else ask)
        except LineageError as error:
            self.status.say(f"{error} {ask}")

    def _registration(self) -> Registration | None:
        nuclei = self._chosen
        if not (nuclei and self.pairs and self.pairs.present and len(self.pairs.layer.data)):
            return None
        layer = self.pairs.layer
        points = layer.data[: len(layer.data) // 2 * 2]
        world = [np.append(np.zeros(nuclei.ndim), layer.data_to_world(p)) for p in points[1::2]]
        places = [nuclei.world_to_data(point[-nuclei.ndim :])[-2:] for point in world]
        return Registration.fit(np.reshape(places, (-1, 2)), points[::2, 1:])

    def _trace(self) -> None:
        view, layer = self._session.current, self._chosen
        assert view
        assert layer
        # Nuclei that were traced in the Trace tab may have been proofread since.
        forests = [each.study.forest for each in self._session.views if each.source is layer]
        traced = next((forest for forest in forests if forest and forest.size), None)
        nuclei = Nuclei(movie_of(layer), self._registration())
        view.source.visible, layer.visible = True, False
        if self.pairs and self.pairs.present:
            self.pairs.layer.visible, self.pairs.layer.mode = False, "pan_zoom"
        self.status.run(
            partial(self._make_lesson, view.movie, nuclei, traced),
            lambda: "The green rings are the nuclei. If they lie on the cells, press Train.",
        )

    def _make_lesson(
        self, movie: Movie, nuclei: Nuclei, traced: Forest | None, reporter: Reporter
    ) -> None:
        if traced:
            nuclei = replace(nuclei, lineage=lineage_of(traced.copy()))
        reporter.deliver(self._adopt, lesson_of_nuclei(movie, nuclei, reporter))


def _file_of(layer: Layer) -> object:
    return layer.data.path if isinstance(layer.data, Movie) else layer.source.path
