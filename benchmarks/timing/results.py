"""From a lineage to plots, reports, videos and scores, and from a folder to a batch."""

from functools import partial
from unittest.mock import patch

import numpy as np
import tifffile

import napari_lineage as nl
from timing.stopwatch import lineage_dock

_BATCH_PIXELS, _VIDEO_FRAMES = 3_000_000, 40


def plate(inputs):
    """A folder of two short movies, and words for it."""
    movie, folder = nl.open_movie(inputs.movie), inputs.folder / "plate"
    frames = max(_BATCH_PIXELS * len(movie) // movie.size, 2)
    folder.mkdir()
    for i in range(2):
        short = movie[i * frames : (i + 1) * frames]
        tifffile.imwrite(folder / f"{i}.tif", short, imagej=True, metadata={"axes": "TYX"})
    return folder, f"2 movies of {frames} frames"


def python(clock, inputs):
    clock.python("Measure", lambda: nl.measure(inputs.project).values)


def command(clock, inputs):
    outputs = "-o", inputs.folder / "a.html", "--tables", inputs.folder / "tables"
    clock.command("Report with tables", "report", inputs.project, *outputs)
    clock.command("Score", "score", inputs.project, inputs.truth)


def window(clock, inputs):
    from qtpy.QtGui import QDesktopServices
    from qtpy.QtWidgets import QFileDialog

    from napari_lineage.gui.jobs import is_at_work
    from napari_lineage.lineage import edits

    def time(name, start, waiting=bool):
        clock.window(name, start, lambda: not (is_at_work() or waiting()))

    def save(name, button, file):
        with patch.object(QFileDialog, "getSaveFileName", return_value=(str(out / file), "")):
            time(name, button.click)

    out, (folder, movies) = inputs.folder, plate(inputs)
    with (
        lineage_dock(clock) as dock,
        patch.object(QDesktopServices, "openUrl"),
        patch.object(QFileDialog, "getExistingDirectory", return_value=str(folder)),
    ):
        time("Open the project", partial(dock.trace_tab.open_path, inputs.project))
        from napari_lineage.gui.results import ResultsTab

        def is_stale():
            return dock.findChild(ResultsTab).live.stale

        time("Open the Results tab", partial(dock.show_tab, "Results"), is_stale)
        tab, view = dock.findChild(ResultsTab), dock.session.current
        delete = partial(edits.delete, row=int(view.study.forest.cells_in(view.frame)[0]))
        time("From an edit to new plots", partial(view.study.edit, "Delete", delete), is_stale)
        bars = tab.live.measured.charts["speed"].marks[0]
        tallest = partial(bars.cells, np.argmax(bars.y))
        time("Select a bar's cells", partial(tab.view.picked.emit, tallest))
        time("Show all plots", tab.gallery_button.click, lambda: tab.gallery.drawing)
        tab.gallery.close()
        save("Report", tab.report_button, "a.html")
        shorten = partial(tab.limits.last.stepBy, _VIDEO_FRAMES - len(view.movie))
        time(f"Limit to {_VIDEO_FRAMES} frames", shorten, is_stale)
        time(f"Tables of {_VIDEO_FRAMES} frames", tab.tables_button.click)
        time(f"Figures of {_VIDEO_FRAMES} frames", tab.figures_button.click)
        save(f"Video of {_VIDEO_FRAMES} frames", tab.video_button, "a.mp4")
        time("List a folder's movies", tab.many.batch_button.click)
        time(f"Batch of {movies}", tab.many.dialog.accept)
        assert "2 traced" in tab.many.status.label.text()
