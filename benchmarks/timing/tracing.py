"""From a movie to a lineage. At the tenfold size, each way takes about ten minutes."""

import napari_lineage as nl
from timing.stopwatch import lineage_dock


def python(clock, inputs):
    found = clock.python("Detect", nl.detect, inputs.movie)
    clock.python("Link", nl.link, found)


def command(clock, inputs):
    traced = inputs.folder / "traced.lineage"
    clock.command("Help", "--help")
    clock.command("Trace", "trace", inputs.movie, "-o", traced)
    scores = nl.score(traced, inputs.truth)
    print(f"TRA {scores.tra:.3f}, division F1 {scores.division_f1:.2f}")


def window(clock, inputs):
    from napari_lineage.gui.jobs import is_at_work

    inputs.project.unlink()
    with lineage_dock(clock) as dock:
        tab = dock.trace_tab
        clock.window("Open a movie", lambda: tab.open_path(inputs.movie), lambda: not is_at_work())
        clock.window("Trace", tab.trace_button.click, lambda: not tab.status.busy)
        assert dock.session.current.study.forest
