"""Outlines, the mitosis filter and coupled matching.

They need phase contrast, so five frames of it are simulated and tiled to the input's size.
"""

import sys
from pathlib import Path

import numpy as np
import tifffile

import napari_lineage as nl
from timing.stopwatch import lineage_dock

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from phase_contrast import few_painted, film, roundest

FRAMES = 5


def simulated(inputs):
    """The files of the movie and of its first frame's labels, and the tile."""
    culture = film(2, frames=FRAMES, side=256, coverage=0.15, cycle=200)
    height, width = nl.open_movie(inputs.movie).shape[1:]
    repeats = 1, -(-height // 256), -(-width // 256)
    frames, labels = (np.tile(stack, repeats)[:, :height, :width] for stack in culture[:2])
    labels[1:] = 0
    paths = inputs.folder / "phase.tif", inputs.folder / "labels.tif"
    for path, stack in zip(paths, (frames, labels.astype(np.uint16)), strict=True):
        tifffile.imwrite(path, stack, photometric="minisblack")
    return *paths, culture


def click_of(culture):
    return "{},{:.0f},{:.0f}".format(*roundest(culture.lineage))


def python(clock, inputs):
    movie, labels, _ = simulated(inputs)
    model = inputs.folder / "outlines.safetensors"
    clock.python("Learn outlines from a labelled frame", nl.train, movie, labels).save(model)
    found = clock.python("Outline 5 frames", nl.detect, movie, nl.DetectionSettings(str(model)))
    clock.python("Coupled matching, 5 frames", nl.link, found, nl.TracingSettings(tracer="coupled"))


def command(clock, inputs):
    movie, labels, culture = simulated(inputs)
    model, output = inputs.folder / "outlines.safetensors", inputs.folder / "outlined.csv"
    clock.command("Learn outlines from a labelled frame", "train", movie, labels, "-o", model)
    options = "--model", model, "--mitosis", click_of(culture), "--tracer", "coupled"
    clock.command("Outline, filter and match 5 frames", "trace", movie, *options, "-o", output)


def window(clock, inputs):
    from superqt import QCollapsible

    from napari_lineage.gui.outlines.panel import OutlinesPanel

    movie, _, culture = simulated(inputs)
    with lineage_dock(clock) as dock:
        tab, layers = dock.trace_tab, dock.session.viewer.layers
        clock.window("Open the movie", lambda: tab.open_path(movie), lambda: not tab.status.busy)
        dock.show_tab("Train")
        panel, view = dock.findChild(OutlinesPanel), dock.session.current
        fold = next(each for each in dock.findChildren(QCollapsible) if each.isAncestorOf(panel))

        def measure(name, start):
            clock.window(name, start, lambda: not (panel.busy or tab.status.busy))

        measure("Unfold the painting panel", fold.expand)
        measure("Paint cells", panel.cells_button.click)
        layers["Paint"].data[0, :256, :256] = few_painted(culture.labels[0], 10)
        measure("Learn from paint, and preview", panel.learn_button.click)
        measure("Preview another frame", lambda: view.show_frame(1))
        measure("Ask for a dividing cell", panel.click_button.click)
        click = roundest(culture.lineage)
        measure("Find dividing cells in 5 frames", lambda: layers["About to divide"].add(click))
        measure("Accept one", panel.accept_button.click)
        measure("Trace 5 frames with outlines", panel.trace_button.click)
        assert view.study.forest, panel.status.label.text()
