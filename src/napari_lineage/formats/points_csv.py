"""Tables of detections: t, y, x and perhaps a score."""

from pathlib import Path

import numpy as np

from napari_lineage.formats.contents import Shape, needs_pixel_size
from napari_lineage.formats.places import places_in
from napari_lineage.formats.spreadsheet import write_table
from napari_lineage.formats.tables import Table
from napari_lineage.lineage import Detections
from napari_lineage.lineage.detections import SIZE_CUES
from napari_lineage.monitor import Monitor
from napari_lineage.settings import Calibration


def read_detections(
    path: Path, known: Calibration | None = None, monitor: Monitor | None = None
) -> Detections:
    table = Table(path, ("t", "y", "x"), ("score", "mitosis", *SIZE_CUES), monitor=monitor)
    cues = {name: table.numbers(name) for name in ("mitosis", *SIZE_CUES) if name in table}
    for name in cues.keys() & SIZE_CUES:
        table.refuse(cues[name] <= 0, f"needs a positive {name}")
    score = table.numbers("score") if "score" in table else np.ones(len(table))
    cells = places_in(table, known or Calibration())
    if cells.unscaled:
        raise needs_pixel_size(path.name)
    cues.pop("area", None)
    return Detections(cells.lineage.t, cells.lineage.yx, score, cues | cells.lineage.columns)


def write_detections(detections: Detections, path: Path, origin: Shape = (0, 0, 0)) -> None:
    """`origin` is where the detections' part of the movie begins."""
    t, (y, x) = detections.t + origin[0], (detections.yx + origin[1:]).T
    write_table({"t": t, "y": y, "x": x, "score": detections.score, **detections.cues}, path)
