"""A quick look at a movie, before any cells are detected."""

import numpy as np
from scipy import ndimage

from napari_lineage.errors import LineageError, NotAHologram
from napari_lineage.movie import Movie
from napari_lineage.optics.autofocus import Focus, autofocus

_SAMPLES = 8
_WINDOW, _LEAST_WINDOW = 768, 64
_CERTAINTY_NEEDED = 0.3, 0.8  # parts simulated faint holograms from simulated phase contrast


def patched(frame: np.ndarray) -> np.ndarray:
    """The frame with background in place of NaNs and of the black margin left by registration."""
    missing = ~np.isfinite(frame)
    if any(np.mean(edge == 0) > 0.9 for edge in (frame[0], frame[-1], frame[:, 0], frame[:, -1])):
        pieces = ndimage.label(np.pad(frame == 0, 1, constant_values=True))[0]
        missing |= pieces[1:-1, 1:-1] == pieces[0, 0]
    if not missing.any():
        return frame
    return np.where(missing, 0 if missing.all() else np.median(frame[~missing]), frame)


def is_blank(frame: np.ndarray) -> bool:
    return bool(frame.min() == frame.max())


def sample_windows(movie: Movie) -> list[np.ndarray]:
    """The busiest part of the field of view, in a few frames from all through the movie."""
    spread = np.unique(np.linspace(0, len(movie) - 1, _SAMPLES).round().astype(int))
    windows: list[np.ndarray] = []
    # Later frames come first, since a culture grows.
    for t in [*spread[::-1], *np.setdiff1d(range(len(movie)), spread)]:
        if windows and t not in spread:
            break
        frame = patched(movie.frame(int(t)))
        if not is_blank(frame):
            if not windows:
                where = _busiest_window(frame)
            windows.append(frame[where].copy())
    if not windows:
        raise LineageError(
            f"Every frame of {movie.name} is blank or holds no numbers (NaN). Choose another movie."
        )
    # A margin without a picture in any of them would mislead the measurements.
    rows, columns = (
        np.flatnonzero(np.ptp(np.array(windows, np.float32), axis=axis).all(0)) for axis in (2, 1)
    )
    if min(len(rows), len(columns)) < _LEAST_WINDOW:
        return windows
    return [window[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] for window in windows]


def check_unclipped(windows: list[np.ndarray], name: str) -> None:
    if np.mean([np.mean(window == window.min()) for window in windows]) > 0.3:
        raise LineageError(
            f"Much of {name} is cut off at black, as after subtracting the background, so the dark "
            "rings are lost. Use the frames as the camera took them."
        )


def find_focus(windows: list[np.ndarray], name: str) -> Focus:
    focus = autofocus(windows)
    if not focus.is_hologram:
        raise _no_hologram(name, "it shows no rings")
    return focus


def check_faint_rings(focus: Focus, certainty: float, name: str) -> None:
    """The fainter the rings, the surer the network must be of what refocusing them shows."""
    if certainty < np.interp(focus.doubt, (0, 1), _CERTAINTY_NEEDED):
        raise _no_hologram(name, "its faint rings do not focus into cells")


def _no_hologram(name: str, reason: str) -> NotAHologram:
    return NotAHologram(
        f"{name} does not look like a lens-free hologram: {reason}. Teach a detector its cells "
        "(the Train tab, or the train command), or choose the one for fluorescent nuclei; if it "
        "is a hologram, set the focus yourself."
    )


def _busiest_window(frame: np.ndarray) -> tuple[slice, slice]:
    rows, columns = (
        [slice(start, start + _WINDOW) for start in _starts(length)] for length in frame.shape
    )
    windows = [(y, x) for y in rows for x in columns]
    return max(windows, key=lambda w: np.abs(np.diff(frame[w][::4, ::4].astype(np.float32))).sum())


def _starts(length: int) -> list[int]:
    return np.linspace(0, max(length - _WINDOW, 0), -(-length // _WINDOW)).astype(int).tolist()
