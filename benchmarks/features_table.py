"""Time every feature at each size, and print one table. Needs a display.

Each run's rows are kept beside its input, and it is not repeated while they are there.
"""

import argparse
import subprocess
import sys
from collections import defaultdict
from itertools import product
from pathlib import Path

from common import row
from features import AREAS, WAYS

SIZES = "small", "paper", "tenfold"


def measure(folder, area, way):
    command = [sys.executable, Path(__file__).with_name("features.py"), folder, area, way]
    if not (kept := folder / f"{area}-{way}.txt").exists():
        kept.write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def rows_in(path):
    lines = path.read_text().splitlines()[1:] if path.exists() else []
    return [line[2:-2].split(" | ") for line in lines if line.startswith("|")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that inputs.py filled")
    parser.add_argument("--sizes", nargs="*", choices=SIZES, default=SIZES, help="to measure")
    options, table = parser.parse_args(), defaultdict(dict)
    for size, area, way in product(options.sizes, AREAS, WAYS):
        measure(options.folder / size, area, way)
    for area, way, size in product(AREAS, WAYS, SIZES):
        for feature, through, seconds, more in rows_in(options.folder / size / f"{area}-{way}.txt"):
            rounded = f"{float(seconds):.2g}" if float(seconds) < 10 else f"{float(seconds):.0f}"
            table[area, feature, through][size] = f"{rounded} ({more})" if more else rounded
    for (_, *feature), cells in table.items():
        row(*feature, *(cells.get(size, "") for size in SIZES))


if __name__ == "__main__":
    main()
