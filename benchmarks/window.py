"""How long the demo takes, and the window's longest stall meanwhile. Needs a display."""

from common import row
from timing.stopwatch import Stopwatch, lineage_dock


def main():
    row(*Stopwatch.HEADINGS)
    with lineage_dock(clock := Stopwatch()) as dock:
        from napari_lineage.gui.launch import open_in

        status = dock.trace_tab.status
        clock.window("Demo", lambda: open_in(dock.session.viewer, None), lambda: not status.busy)
        for name in ("Proofread", "Train", "Results"):
            clock.window(f"Open the {name} tab", lambda name=name: dock.show_tab(name))


if __name__ == "__main__":
    main()
