"""From a movie to a lineage."""

from common import peak_gigabytes, row

import napari_lineage as nl
from timing.stopwatch import lineage_dock


def python(clock, inputs):
    found = clock.python("Detect", nl.detect, inputs.movie)
    lineage = clock.python("Link", nl.link, found).lineage
    scores = clock.python("Score", nl.score, lineage, inputs.truth)
    row(f"{len(lineage):,} cells", f"TRA {scores.tra:.3f}", "", f"{peak_gigabytes():.1f} GB")


def command(clock, inputs):
    clock.command("Help", "--help")
    clock.command("Trace", "trace", inputs.movie, "-o", inputs.folder / "traced.lineage")


def window(clock, inputs):
    inputs.project.unlink()
    with lineage_dock(clock) as dock:
        tab = dock.trace_tab
        clock.window(
            "Open a movie", lambda: tab.open_path(inputs.movie), lambda: not tab.status.busy
        )
        clock.window("Trace", tab.trace_button.click, lambda: not tab.status.busy)
