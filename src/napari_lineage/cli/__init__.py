"""The command line."""

import io
import logging
import signal
import sys

from napari_lineage.errors import LineageError
from napari_lineage.files import explained


def main() -> None:
    from napari_lineage.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a pipe on Windows has no λ, and few accents
    logging.getLogger("tifffile").addHandler(logging.NullHandler())  # we say what is wrong
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scraps are cleared away
    try:
        app(prog_name="napari-lineage")
    except LineageError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {explained(error)}")
    except MemoryError:
        sys.exit("Error: The memory is full. Close other programs, or take a part of the movie.")
