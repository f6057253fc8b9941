"""Import and export, in the Results tab."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from napari.layers import Tracks
from qtpy.QtCore import Qt
from qtpy.QtGui import QShowEvent
from qtpy.QtWidgets import QComboBox, QFileDialog, QMessageBox, QSizePolicy, QVBoxLayout, QWidget

from napari_lineage.formats import kinds
from napari_lineage.gui.buttons import Buttons, folded, row
from napari_lineage.gui.exchange.exporting import exporter
from napari_lineage.gui.exchange.importing import Importer
from napari_lineage.gui.session import Follower, Session
from napari_lineage.gui.sources import OURS
from napari_lineage.gui.status import BUSY, JobPanel

if TYPE_CHECKING:
    from napari_lineage.gui.trace_tab import TraceTab

_TABLES = " ".join(f"*{suffix}" for suffix in kinds.TABLE_SUFFIXES)
_FILTERS = {f"{kind.label} (*{kind.suffix})": kind for kind in kinds.KINDS}


class ExchangePanel(QWidget):
    def __init__(self, session: Session, trace_tab: "TraceTab") -> None:
        super().__init__()
        self._session, self._trace_tab, self.status = session, trace_tab, JobPanel()
        self.importer = Importer(session, trace_tab, self.status)
        self.layer_box = QComboBox()
        self.layer_box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.layer_box.setPlaceholderText("None")
        self._buttons = Buttons(self.status.say)
        self._make_buttons()
        more = QVBoxLayout()
        more.addLayout(row(self.folder_button, self.columns_button))
        more.addLayout(row(self.layer_box, self.layer_button))
        self.advanced = folded(more, "More ways to import")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(row(self.export_button, self.import_button))
        layout.addWidget(self.status)
        layout.addWidget(self.advanced)

        events = session.viewer.layers.events
        for event in (events.inserted, events.removed, events.renamed):
            event.connect(self._refresh)
        for status in (self.status, trace_tab.status):
            status.busy_changed.connect(self._refresh)
        self._follower = Follower(
            self, session, lambda view: [(view.study.lineage_changed, self._refresh)], self._refresh
        )

    def _make_buttons(self) -> None:
        add, importer = self._buttons.add, self.importer
        self.export_button = add(
            "Export…",
            "Save the lineage as a table, or for TrackMate, GEFF or the Cell Tracking Challenge.",
            self._ask_where_to_export,
            self._why_no_lineage,
        )
        self.import_button = add(
            "Import…",
            "Open a table of tracks or a TrackMate file. Undo brings back the present lineage.",
            lambda: self._ask_for_file(f"Lineages ({_TABLES} *.xml *.lineage)", importer.open),
        )
        self.folder_button = add(
            "Folder…", "Open a GEFF or Cell Tracking Challenge folder.", self._ask_for_folder
        )
        self.columns_button = add(
            "Map columns…",
            "Open a table, and say what its columns hold.",
            lambda: self._ask_for_file(f"Tables ({_TABLES})", importer.open_asking),
        )
        self.layer_button = add(
            "Import layer",
            "Make a lineage from this Tracks layer.",
            lambda: importer.open_layer(self._layers()[self.layer_box.currentIndex()]),
            lambda: "" if self._layers() else "There is no Tracks layer from another plugin.",
        )

    def export(self, path: Path) -> None:
        """Asks before it replaces anything."""
        assert self._session.current
        write = exporter(self._session.current, path)
        if not path.exists() or self._may_replace(path):
            self.status.run(write, lambda: f"Saved {path.name} in the folder {path.parent.name}.")

    def showEvent(self, event: QShowEvent | None) -> None:
        super().showEvent(event)
        self._refresh()

    def _layers(self) -> list[Tracks]:
        layers = self._session.viewer.layers
        return [each for each in layers if isinstance(each, Tracks) and OURS not in each.metadata]

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        names, chosen = [layer.name for layer in self._layers()], self.layer_box.currentText()
        self.layer_box.clear()
        self.layer_box.addItems(names)
        self.layer_box.setCurrentIndex(names.index(chosen) if chosen in names else len(names) - 1)
        busy = self.status.busy or self._trace_tab.status.busy
        self._buttons.refresh(BUSY * busy)

    def _why_no_lineage(self) -> str:
        view = self._session.current
        return "" if view and view.study.forest else "Trace the movie first."

    def _may_replace(self, path: Path) -> bool:
        answers = QMessageBox.StandardButton
        question = QMessageBox(
            QMessageBox.Icon.Question,
            "Export",
            f"{path.name} exists already. Replace it?",
            answers.Yes | answers.No,
            self,
        )
        question.setTextFormat(Qt.TextFormat.PlainText)
        question.setDefaultButton(answers.No)
        return question.exec() == answers.Yes

    def _ask_where_to_export(self) -> None:
        view = self._session.current
        assert view
        assert view.study.project
        name, chosen = QFileDialog.getSaveFileName(
            self,
            "Export the lineage",
            str(view.study.project.path.with_suffix("")),
            ";;".join(_FILTERS),
            options=QFileDialog.Option.DontConfirmOverwrite,
        )
        if name:
            self.export(kinds.named_for(Path(name), _FILTERS.get(chosen, kinds.TABLE)))

    def _ask_for_file(self, pattern: str, then: Callable[[Path], None]) -> None:
        kinds_shown = f"{pattern};;All (*)"
        if name := QFileDialog.getOpenFileName(self, "Import", self._folder(), kinds_shown)[0]:
            then(Path(name))

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Import a folder", self._folder()):
            self.importer.open(Path(name))

    def _folder(self) -> str:
        """The movie's, since its tracks mostly lie beside it."""
        view = self._session.current
        return str(view.movie.path.parent) if view and view.has_movie and view.movie.path else ""
