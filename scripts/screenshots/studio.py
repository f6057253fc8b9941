"""A napari window for the scripts beside this one, which take the manual's pictures.

They need a display, such as xvfb-run gives.
"""

import argparse
import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import napari
from PIL import Image
from qtpy.QtWidgets import QApplication

from napari_lineage.gui.launch import open_in

ROOT = Path(__file__).parents[2]
_QUIET = 0.5  # seconds without work, after which a chain of jobs is taken to be over


class Studio:
    def __init__(self, dock, folder):
        self.dock, self.viewer, self._folder = dock, dock.session.viewer, folder

    @property
    def view(self):
        return self.dock.session.current

    def wait_while(self, condition=bool):
        """And while the Trace tab is at work."""
        last_busy = time.monotonic()
        while time.monotonic() < last_busy + _QUIET:
            QApplication.processEvents()
            time.sleep(0.005)
            if self.dock.trace_tab.status.busy or condition():
                last_busy = time.monotonic()

    def shoot(self, name):
        """`name` ends in .png or, where the picture is mostly a photograph, in .jpg."""
        picture = Image.fromarray(self.viewer.screenshot(canvas_only=False, flash=False))
        picture, path = picture.convert("RGB"), self._folder / name
        if path.suffix == ".png":  # without k-means, the window's greys get a tint
            picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
        picture.save(path, quality=85, optimize=True)


@contextmanager
def open_studio(movie=None):
    """With this movie opened, or else with the sample traced."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "docs/images")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    # Or an earlier project would be resumed, and models be saved among the user's own.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ.update(XDG_DATA_HOME=scratch, WIN_PD_OVERRIDE_LOCAL_APPDATA=scratch)
        viewer = napari.Viewer()
        viewer.window.resize(1366, 768)
        studio = Studio(open_in(viewer, movie), folder)
        studio.wait_while()
        try:
            yield studio
        finally:
            viewer.close()
