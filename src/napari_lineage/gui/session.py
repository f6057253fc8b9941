"""The studies of one viewer, which both docks share and which outlive them."""

import weakref
from collections.abc import Callable, Iterator
from typing import Any

from napari import Viewer
from napari.layers import Layer
from napari.utils.notifications import show_warning
from psygnal import Signal, SignalInstance
from qtpy.QtCore import QObject, QTimer
from qtpy.QtWidgets import QOpenGLWidget

from napari_lineage.gui.interpreter import collect_everything, keep_responsive_for
from napari_lineage.gui.proofread.mouse import follow_mouse
from napari_lineage.gui.view import StudyView
from napari_lineage.movie import Movie

Wires = list[tuple[SignalInstance, Callable[..., None]]]
_SESSIONS: "weakref.WeakKeyDictionary[Viewer, Session]" = weakref.WeakKeyDictionary()
_LARGE = 50_000_000  # values in a layer


class Session:
    current_changed = Signal()

    @classmethod
    def of(cls, viewer: Viewer) -> "Session":
        viewer = getattr(viewer, "__wrapped__", viewer)  # napari hands each dock its own proxy
        if viewer not in _SESSIONS:
            _SESSIONS[viewer] = cls(viewer)
        return _SESSIONS[viewer]

    def __init__(self, viewer: Viewer) -> None:
        # Held weakly, or a closed viewer could never be freed.
        self._viewer = weakref.ref(viewer)
        keep_responsive_for(viewer.window.main_menu.window())
        self.current: StudyView | None = None
        self.shows_messages = False  # whether a tab that shows the tools' messages is in view
        self._views: dict[Layer, StudyView] = {}
        viewer.mouse_drag_callbacks.append(self._on_mouse)
        viewer.layers.events.removing.connect(self._enter_canvas)
        viewer.layers.events.removed.connect(self._forget_unseen)
        viewer.layers.events.removed.connect(_free_if_large)

    @property
    def viewer(self) -> Viewer:
        viewer = self._viewer()
        assert viewer is not None
        return viewer

    @property
    def views(self) -> list[StudyView]:
        return list(self._views.values())

    def choose(self, source: Layer | None) -> None:
        """Without a source, a lineage whose movie was removed stays current, so it can be saved."""
        if source is not None and source not in self._views:
            self._views[source] = StudyView(weakref.proxy(self.viewer), source)
            self._views[source].tools.refused.connect(self._warn)
        view = self._views.get(source) or (
            self.current if self.current in self._views.values() else None
        )
        if view is not self.current:
            self.current = view
            self.current_changed.emit()

    def _warn(self, message: str) -> None:
        if not self.shows_messages:
            show_warning(message)

    def _enter_canvas(self) -> None:
        """napari frees a layer's buffers in whichever OpenGL context is current.

        In the window's own, that crashes the program when the next dialog closes.
        """
        middle = self.viewer.window.main_menu.window().centralWidget()
        if canvas := middle.findChild(QOpenGLWidget):
            canvas.makeCurrent()

    def _forget_unseen(self) -> None:
        for source, view in list(self._views.items()):
            if source not in self.viewer.layers and not view.results.cells.present:
                self._views.pop(source).close()
        self.choose(None)

    def _on_mouse(self, viewer: Viewer, event: Any) -> Iterator[None]:
        if self.current:
            yield from follow_mouse(self.current, event)


def _free_if_large(event: Any) -> None:
    data = event.value.data
    is_on_disk = isinstance(data, Movie) and data.path
    if getattr(data, "size", 0) > _LARGE and not is_on_disk:
        QTimer.singleShot(0, collect_everything)


class Follower:
    """Keeps a widget's slots connected to the view that is current, for as long as Qt keeps it.

    `changed` is called when another view has become current.
    """

    def __init__(
        self,
        owner: QObject,
        session: Session,
        wires: Callable[[StudyView], Wires],
        changed: Callable[[], None],
    ) -> None:
        self._session, self._wires, self._changed = session, wires, changed
        self._connected: Wires = []
        session.current_changed.connect(self._follow)
        owner.destroyed.connect(self._stop)
        self._rewire(session.current)

    def _follow(self) -> None:
        self._rewire(self._session.current)
        self._changed()

    def _stop(self) -> None:
        self._session.current_changed.disconnect(self._follow)
        self._rewire(None)

    def _rewire(self, view: StudyView | None) -> None:
        for signal, slot in self._connected:
            signal.disconnect(slot)
        self._connected = self._wires(view) if view else []
        for signal, slot in self._connected:
            signal.connect(slot)
