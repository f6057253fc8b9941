"""Training sets and models as files: adding, exporting and handing them on."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QFileDialog, QListWidget, QVBoxLayout, QWidget

from napari_lineage.detection import library
from napari_lineage.errors import LineageError
from napari_lineage.files import replacing
from napari_lineage.gui.buttons import Buttons, row
from napari_lineage.gui.jobs import Reporter
from napari_lineage.gui.status import JobPanel
from napari_lineage.gui.trace_tab import TraceTab
from napari_lineage.project.places import SUFFIX
from napari_lineage.teaching.lesson import Lesson
from napari_lineage.teaching.training_set import INDEX, write_training_set

_MODELS = f"Models (*{library.SUFFIX})"


class Shelf(QWidget):
    """`lessons` are those of other movies. `gather` gives what makes the current one's."""

    changed = Signal()

    def __init__(
        self,
        trace_tab: TraceTab,
        buttons: Buttons,
        status: JobPanel,
        gather: Callable[[], Callable[[], list[Lesson]]],
        why_not: Callable[[], str],
    ) -> None:
        super().__init__()
        self._trace_tab, self._status, self._gather = trace_tab, status, gather
        self.lessons: list[Lesson] = []
        self.list = QListWidget()
        self.list.setFixedHeight(54)
        self.list.hide()
        add = buttons.add
        self.add_button = add(
            "Add a set…", "Also learn from a training set or another project.", self._ask_for_set
        )
        self.remove_button = add(
            "Remove set",
            "Leave out the selected set.",
            self._remove,
            lambda: "" if self.lessons else "No set was added.",
        )
        self.export_button = add(
            "Export training set…",
            "Write this movie's annotations and their frames to a folder.",
            self._ask_for_folder,
            why_not,
        )
        self.save_button = add(
            "Save model as…",
            "Write the detector that is in use to one file, for a colleague.",
            self._ask_to_save,
            lambda: "" if self.model in library.saved_models() else "Train a detector first.",
        )
        self.take_button = add(
            "Add a model…", "Add a colleague's model to the list of detectors.", self._ask_to_take
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.list)
        layout.addLayout(row(self.add_button, self.remove_button))
        layout.addWidget(self.export_button)
        layout.addLayout(row(self.save_button, self.take_button))

    @property
    def model(self) -> str:
        """The detector that the Trace tab would use."""
        return self._trace_tab.detection.read().model

    def add_set(self, path: Path) -> None:
        def read(reporter: Reporter) -> None:
            from napari_lineage.teaching.sources import lessons_of

            reporter.deliver(self._list, *lessons_of([path], reporter))

        self._status.run(read, lambda: f"Added {self.lessons[-1].summary()}")

    def export(self, folder: Path) -> None:
        make = self._gather()

        def write(reporter: Reporter) -> None:
            if not (lessons := make()):
                raise LineageError("No cells are marked, so there is nothing to export.")
            write_training_set(lessons[-1], folder, reporter)

        self._status.run(write, lambda: f"Wrote {folder}")

    def save_model(self, path: Path) -> None:
        with replacing(path) as scratch:
            shutil.copyfile(library.saved_models()[self.model], scratch)
        self._status.say(f"Wrote {path}")

    def take_model(self, path: Path) -> None:
        def take(reporter: Reporter) -> None:
            from napari_lineage.teaching.footing import load_any

            model = load_any(str(path), reporter)
            model.save(kept := library.new_model_path(path.stem))
            reporter.deliver(choose_model, self._trace_tab, kept.stem)

        self._status.run(take, lambda: f"Saved as “{self.model}”, and chosen.")

    def _list(self, lesson: Lesson) -> None:
        self.lessons.append(lesson)
        self.list.addItem(lesson.movie.name)
        self.list.setCurrentRow(len(self.lessons) - 1)
        self.list.show()

    def _remove(self) -> None:
        index = max(self.list.currentRow(), 0)
        del self.lessons[index]
        self.list.takeItem(index)
        self.list.setVisible(bool(self.lessons))
        self.changed.emit()

    def _ask_for_set(self) -> None:
        kinds = f"Training sets and projects ({INDEX} *{SUFFIX})"
        if name := QFileDialog.getOpenFileName(self, "Add a set", filter=kinds)[0]:
            self.add_set(Path(name))

    def _ask_for_folder(self) -> None:
        view = self._trace_tab.session.current
        assert view
        suggestion = f"{view.source.name} training set"
        if name := QFileDialog.getSaveFileName(self, "Name the new folder", suggestion)[0]:
            self.export(Path(name))

    def _ask_to_save(self) -> None:
        if path := ask_where_to_save_model(self, self.model):
            self.save_model(path)

    def _ask_to_take(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Add a model", filter=_MODELS)[0]:
            self.take_model(Path(name))


def choose_model(trace_tab: TraceTab, name: str) -> None:
    form = trace_tab.detection
    form.fields["model"].offer(library.saved_models())
    form.write(replace(form.read(), model=name))


def ask_where_to_save_model(parent: QWidget, name: str) -> Path | None:
    dialog = QFileDialog(parent, "Save the model", name + library.SUFFIX, _MODELS)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(library.SUFFIX)
    return Path(dialog.selectedFiles()[0]) if dialog.exec() else None
