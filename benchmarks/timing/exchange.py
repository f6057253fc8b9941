"""Movies and lineages in and out, and the project file."""

import shutil
from contextlib import closing

import numpy as np

import napari_lineage as nl
from napari_lineage.formats.napari_tracks import from_tracks, to_tracks
from napari_lineage.project import Project
from timing.stopwatch import lineage_dock

_FORMATS = {"CSV": ".csv", "GEFF": ".geff", "TrackMate XML": ".xml"}
_FEW_FRAMES = 20
_HUGE = 10**9  # bytes of movie, past which each feature is timed in one way only


def _remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def _is_huge(inputs):
    return inputs.movie.stat().st_size > _HUGE


def python(clock, inputs):
    movie = clock.python("Open a movie", nl.open_movie, inputs.movie)
    with closing(clock.python("Open a project", Project, inputs.project)) as project:
        clock.python("Copy a project", project.copy_to, inputs.folder / "copy.lineage")
    del project
    lineage = nl.load(inputs.project).lineage
    clock.python("Save a project", nl.save, lineage, inputs.folder / "copy.lineage", movie=movie)
    for name, suffix in _FORMATS.items():
        if suffix == ".xml" and _is_huge(inputs):
            continue  # it takes minutes
        path = inputs.folder / f"out{suffix}"
        clock.python(f"Export {name}", nl.save, lineage, path, movie=movie)
        clock.python(f"Import {name}", nl.load, path, movie=movie)
        _remove(path)
    early = lineage.select(np.flatnonzero(lineage.t < _FEW_FRAMES))
    path, part = inputs.folder / "out.ctc", nl.open_movie(movie[:_FEW_FRAMES])
    clock.python(f"Export CTC masks, {_FEW_FRAMES} frames", nl.save, early, path, movie=part)
    clock.python(f"Import CTC masks, {_FEW_FRAMES} frames", nl.load, path)
    data, more = to_tracks(early)
    clock.python(f"Import a Tracks layer, {_FEW_FRAMES} frames", from_tracks, "", data, **more)


def command(clock, inputs):
    table, imported = inputs.folder / "out.csv", inputs.folder / "imported.lineage"
    clock.command("Export GEFF", "convert", inputs.project, "-o", inputs.folder / "out.geff")
    if not _is_huge(inputs):
        clock.command("Export CSV", "convert", inputs.project, "-o", table)
        clock.command("Import CSV", "convert", table, "-o", imported, "--movie", inputs.movie)


def window(clock, inputs):
    from qtpy.QtCore import QTimer

    from napari_lineage.gui.exchange.panel import ExchangePanel
    from napari_lineage.gui.jobs import is_at_work

    def timed(name, start, *arguments, **options):
        """Started from the event loop, since a reader or writer waits in a loop of its own."""
        returned = []

        def begin():
            QTimer.singleShot(0, lambda: returned.append(start(*arguments, **options)))

        clock.window(name, begin, lambda: returned and not is_at_work())

    inputs.project.unlink()
    with lineage_dock(clock) as dock:
        viewer, tab = dock.session.viewer, dock.trace_tab
        timed("Load the other tabs", lambda: None)
        timed("Drop a movie", viewer.open, inputs.movie, plugin="napari-lineage")
        timed("Import CSV", tab.open_path, inputs.truth)
        assert tab.session.current.has_movie, tab.status.label.text()
        cells = viewer.layers["Cells"]
        timed("Export GEFF from napari's menu", cells.save, inputs.folder / "menu.geff")
        if _is_huge(inputs):
            return
        timed("Open the Results tab", dock.show_tab, "Results")
        panel = dock.findChild(ExchangePanel)
        for name, suffix in (_FORMATS | {"a project": ".lineage"}).items():
            timed(f"Export {name}", panel.export, inputs.folder / f"out{suffix}")
        timed("Import GEFF", panel.importer.open, inputs.folder / "out.geff")
