"""Time the features of one area, on one of the inputs that inputs.py made. Needs a display."""

import argparse
import os
import shutil
import tempfile
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from common import row
from timing.stopwatch import Stopwatch

AREAS = "tracing", "proofreading", "training", "outlines", "results", "exchange"
WAYS = "python", "command", "window"


class Inputs(NamedTuple):
    """A copy of the input in a scratch `folder`, so that nothing is left changed."""

    folder: Path
    movie: Path
    project: Path
    truth: Path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="such as FOLDER/paper")
    parser.add_argument("area", choices=AREAS)
    parser.add_argument("way", choices=WAYS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.input, ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        os.environ["XDG_DATA_HOME"] = str(folder / "own")
        inputs = Inputs(folder, *(folder / n for n in ("movie.tif", "movie.lineage", "truth.csv")))
        for unchanged in (inputs.movie, inputs.truth):
            unchanged.hardlink_to(options.input / unchanged.name)
        shutil.copy(options.input / inputs.project.name, folder)
        row(*Stopwatch.HEADINGS)
        getattr(import_module(f"timing.{options.area}"), options.way)(Stopwatch(), inputs)


if __name__ == "__main__":
    main()
