"""Put one of napari's tools into the user's hand."""

from collections.abc import Callable

from napari_lineage.gui.overlay import Overlay


def steps_to_tool(overlay: Overlay, mode: str) -> list[Callable[[], object]]:
    """napari takes its time over each, so the window should get a turn between them."""

    def select() -> None:
        if overlay.present:
            overlay.viewer.layers.selection.active = overlay.layer

    return [
        lambda: setattr(overlay.layer, "visible", True),
        select,
        lambda: setattr(overlay.layer, "mode", mode),
    ]
