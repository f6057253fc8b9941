"""Does at random whatever a user can do to a window, and checks that nothing is lost."""

from contextlib import contextmanager, suppress
from functools import partial

import numpy as np
from hand import Hand
from qtpy.QtCore import QEvent
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QDialog, QMessageBox

from napari_lineage import LineageError
from napari_lineage.gui.dock import LineageDock
from napari_lineage.gui.proofread.keys import GESTURES
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.lineage.records import KEPT
from napari_lineage.project import read_project
from napari_lineage.settings import Calibration

KEYS = [key.replace("Enter", "Return") for gesture in GESTURES.values() for key in gesture.keys]


def vouched_for(forest):
    rows = np.flatnonzero(forest.pins & KEPT)
    return set(zip(forest.t[rows], forest.y[rows], forest.x[rows], forest.pins[rows], strict=True))


def overlays_of(view):
    results = view.results
    marks = results.detections, results.clusters, results.tracks, results.highlights, results.cells
    return view.refocused, view.heat, *marks


@contextmanager
def failing_disk(project, kind):
    """SQLite then gives the very errors of a full or a read-only disk."""
    name, usual = {"full": ("max_page_count", 2**30), "read-only": ("query_only", 0)}[kind]

    def choose(value):
        with suppress(LineageError), project._store.transaction():  # unless it was closed
            project._store._db.execute(f"PRAGMA {name} = {value}")

    choose(1)
    try:
        yield
    finally:
        choose(usual)


class Monkey:
    def __init__(self, dock, seed):
        self.dock, self.viewer, self.rng = dock, dock.session.viewer, np.random.default_rng(seed)
        self.hand = Hand(dock)
        self.forests, self.copies = {}, 0
        self.ways = {
            self.click_a_cell: 30,
            self.press_a_key: 42,
            self.step: 8,
            self.click_anywhere: 4,
            self.review: 3,
            self.change_mode: 2,
            self.use_a_layer_tool: 2,
            self.show_a_tab: 1.5,
            self.turn_the_view: 1.5,
            self.hide_or_remove_a_layer: 2,
            self.choose_a_movie: 1,
            self.edit_on_a_failing_disk: 1,
            self.trace_and_perhaps_cancel: 1,
            self.import_and_perhaps_cancel: 0.3,
            self.save_as_and_perhaps_cancel: 0.2,
            self.close_and_reopen_the_project: 0.15,
            self.open_a_dialog: 0.2,
            self.reopen_the_dock: 0.4,
        }

    @property
    def view(self):
        return self.dock.session.current

    def act(self, way=None):
        for study in (view.study for view in self.dock.session.views):
            if study not in self.forests:
                self.forests[study] = study.forest
                study.lineage_changed.connect(partial(self.check_retracing, study))
        odds = np.array(list(self.ways.values()))
        with suppress(LineageError):  # which the buttons would show
            (way or list(self.ways)[self.rng.choice(len(odds), p=odds / odds.sum())])()
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def check_retracing(self, study, patch):
        old, self.forests[study] = self.forests[study], study.forest
        is_traced = self.dock.trace_tab.status.busy and study.project.to_undo == "Trace again"
        if old and is_traced and study.locks:
            assert vouched_for(old) <= vouched_for(study.forest)

    def wait(self):
        studies = [view.study for view in self.dock.session.views]
        while self.dock.trace_tab.status.busy or any(study.locks for study in studies):
            QTest.qWait(10)
        QTest.qWait(1)

    def dismiss_notices(self):
        """napari keeps them up while its window lacks the focus, as it does on a bare display."""
        for notice in self.dock.window().findChildren(QDialog):
            if type(notice).__name__ == "NapariQtNotification":
                notice.close()

    def check(self):
        self.wait()
        self.dismiss_notices()
        for view in self.dock.session.views:
            if forest := view.study.forest:
                saved = read_project(view.study.project.path)[0]
                assert saved.records().tobytes() == forest.records(np.arange(saved.size)).tobytes()
                assert saved.alive.sum() == forest.alive.sum()
                if view.results.cells.shown:
                    shown = view.results.cells.layer.data[:, 1:]
                    assert np.array_equal(shown, forest.yx(forest.cells_in(view.frame)))

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def click_a_cell(self):
        forest, selected = self.view.tools.forest, self.view.study.selected
        rows = forest.cells_in(self.view.frame, self.view.frame + 1)
        if extend := len(selected) and self.rng.random() < 0.5:
            rows = forest.nearest(rows, forest.yx(selected[-1]), np.inf)[:5]
        if len(rows):
            self.hand.click_cell(self.pick(rows), shift=extend)

    def press_a_key(self):
        self.view.take_keys()
        if self.view.results.cells.present:
            self.hand.key(self.pick(KEYS))

    def step(self):
        self.view.show_frame(self.rng.integers(len(self.view.movie)))

    def click_anywhere(self):
        self.hand.click(self.rng.uniform(-0.05, 1.05, 2) * self.view.movie.shape[1:])

    def review(self):
        self.view.reviewing.start(selected_only=self.rng.random() < 0.2)

    def change_mode(self):
        self.view.tools.mode = self.pick(["select"] * 4 + ["add", "draw"])

    def use_a_layer_tool(self):
        if self.view.results.cells.shown and len((layer := self.view.results.cells.layer).data):
            if self.rng.random() < 0.5:
                layer.add(self.pick(layer.data) + np.array([0, 7, 7]))
            else:
                layer.selected_data = {0}
                layer.remove_selected()

    def show_a_tab(self):
        self.dock.setCurrentIndex(self.rng.integers(self.dock.count()))

    def turn_the_view(self):
        dims, kind = self.viewer.dims, self.rng.integers(8)
        dims.ndisplay = 3 if kind == 0 else 2
        dims.order = {1: (0, 2, 1), 2: (1, 0, 2)}.get(kind, (0, 1, 2))

    def hide_or_remove_a_layer(self):
        sources = [view.source for view in self.dock.session.views]
        layers = [layer for layer in self.viewer.layers if layer not in sources]
        if layers and self.rng.random() < 0.25:
            self.viewer.layers.remove(self.pick(layers))
        elif layers:
            self.pick(layers).visible = self.rng.random() < 0.7

    def choose_a_movie(self):
        box = self.dock.trace_tab.source_box
        if box.isEnabled():
            box.activated.emit(self.rng.integers(box.count()))

    def edit_on_a_failing_disk(self):
        with failing_disk(self.view.study.editable(), self.pick(["full", "read-only"])):
            for way in (self.click_a_cell, self.press_a_key, self.press_a_key):
                way()

    def perhaps_cancel(self, longest):
        if self.rng.random() < 0.6:
            QTest.qWait(int(self.rng.integers(longest)))
            self.dock.trace_tab.status.cancel_button.click()

    def trace_and_perhaps_cancel(self):
        tab = self.dock.trace_tab
        self.pick([tab.trace_button, tab.link_button, tab.preview_button]).click()
        self.perhaps_cancel(400)

    def import_and_perhaps_cancel(self):
        """Then back, or there would soon be nothing that the tracer repairs."""
        project = self.view.study.editable()
        forest, before = project.forest, project.forest.records().tobytes()
        self.dock.trace_tab.adopt(lineage_of(project.forest), Calibration(0.5))
        self.perhaps_cancel(60)
        self.wait()
        if project.forest is not forest:
            self.view.tools.undo()
            self.wait()
        assert before.startswith(project.forest.records().tobytes())

    def save_as_and_perhaps_cancel(self):
        self.copies += 1
        path = self.view.study.editable().path.with_name(f"cópy {self.copies}.lineage")
        self.dock.trace_tab.projects.save_as(path)
        self.perhaps_cancel(40)

    def close_and_reopen_the_project(self):
        """By removing its layers, perhaps in the middle of a run."""
        view, tab = self.view, self.dock.trace_tab
        project, source = view.study.project, view.source
        if project is None:
            return
        before = vouched_for(project.forest)
        for layer in [source, *(each.layer for each in overlays_of(view) if each.present)]:
            self.viewer.layers.remove(layer)
        self.forests.pop(view.study)
        self.viewer.add_image(source.data, name=source.name)
        tab.open_project(project.path)
        self.perhaps_cancel(300)
        self.wait()
        tab.open_project(project.path)
        self.wait()
        assert self.view.study.project.path == project.path, tab.status.label.text()
        assert vouched_for(self.view.study.forest) == before

    def open_a_dialog(self):
        dialog = QMessageBox(self.dock)
        dialog.open()
        QApplication.processEvents()
        dialog.accept()
        dialog.deleteLater()

    def reopen_the_dock(self):
        window = self.viewer.window
        for widget in list(window.dock_widgets.values()):
            window.remove_dock_widget(widget)
            widget.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        window.add_dock_widget(dock := LineageDock(self.viewer), name="Lineage")
        self.dock = dock
        dock.show_tab("Proofread")
