"""Refuse to link more than the computer can hold, rather than be killed half way."""

import psutil

from napari_lineage.errors import LineageError

_BYTES_A_DETECTION = 1100  # measured at the default tracer's peak


def check_memory(detections: int) -> None:
    needed, present = detections * _BYTES_A_DETECTION, psutil.virtual_memory().total
    if needed > present:
        raise LineageError(
            f"Linking about {detections:,} detections needs {needed / 1e9:.1f} GB of memory, and "
            f"this computer has {present / 1e9:.1f}. Trace a part of the movie, or use a larger "
            "computer."
        )
