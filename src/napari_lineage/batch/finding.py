"""The movies in some files, folders and plates."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from natsort import os_sorted

from napari_lineage.analysis.film import is_film
from napari_lineage.errors import LineageError
from napari_lineage.exchange import is_lineage
from napari_lineage.monitor import Monitor
from napari_lineage.movie.frame_names import TIFF_SUFFIXES, pictures_in
from napari_lineage.movie.sources import VIDEO_SUFFIXES, is_zarr, open_channels

_SAMPLED = 5  # pictures that decide whether a folder holds frames or stacks
_TRAINING_SET = "training-set.json"


def find_movies(sources: Sequence[Path], monitor: Monitor) -> list[Path]:
    """A file that is named is taken as it is, so that its faults are reported with the others'."""
    found: dict[str, Path] = {}
    for source in sources:
        for path in _search(source, set(), monitor) if source.is_dir() else [source]:
            found.setdefault(os.path.realpath(path), Path(os.path.normpath(path.absolute())))
    if not any(path.exists() for path in found.values()):
        raise LineageError(
            f"There are no movies in {sources[0]}. Choose a folder of TIFF stacks, videos, "
            "OME-Zarr images or folders of frames."
        )
    return list(found.values())


def _search(folder: Path, seen: set[Path], monitor: Monitor) -> Iterator[Path]:
    monitor.step("Looking for movies", 0, 1)
    if folder.resolve() in seen or is_lineage(folder):  # links may lead in a circle
        return
    seen.add(folder.resolve())
    try:
        if (folder / _TRAINING_SET).exists():
            return
        if is_zarr(folder):
            yield from _images(folder)
            return
        pictures, inside = pictures_in(folder), os_sorted(folder.iterdir())
    except OSError:
        yield folder  # to be reported as unreadable
        return
    are_frames = _are_frames(pictures)
    if are_frames:
        yield folder
    for path in inside:
        suffix = path.suffix.lower()
        if path.name.startswith((".", "__MACOSX")):
            continue
        if path.is_dir():
            yield from _search(path, seen, monitor)
        elif are_frames:
            continue  # a video here is the microscope's preview of these frames
        elif suffix == ".mp4" and is_film(path):
            continue  # it would count its movie twice
        elif suffix in VIDEO_SUFFIXES or (suffix in TIFF_SUFFIXES and _length(path) != 1):
            yield path
        elif suffix in TIFF_SUFFIXES:
            monitor.note(f"{path.name} is a single picture, so it is left out.")


def _are_frames(pictures: list[Path]) -> bool:
    """Stacks may have a thumbnail each, and frames a stray stack among them."""
    numbered = [path for path in pictures if any(map(str.isdigit, path.stem))]
    tiffs = [path for path in numbered if path.suffix.lower() in TIFF_SUFFIXES]
    all_tiffs = sum(path.suffix.lower() in TIFF_SUFFIXES for path in pictures)
    if len(numbered) < 2:
        return False
    if len(numbered) - len(tiffs) > 2 * all_tiffs:
        return True
    lengths = [_length(path) for path in tiffs[:: max(len(tiffs) // _SAMPLED, 1)]]
    return lengths.count(1) > max(len(lengths) / 2, 1)


def _length(path: Path) -> int:
    """0 if it cannot be opened."""
    try:
        return max(map(len, open_channels(path).values()))
    except (LineageError, OSError):
        return 0


def _images(folder: Path) -> Iterator[Path]:
    """The image itself, or each field of a plate."""
    import zarr

    try:
        node = zarr.open(zarr.storage.LocalStore(folder, read_only=True), mode="r")
        about: Any = node.attrs.get("ome", node.attrs)
        is_image = isinstance(node, zarr.Array) or "multiscales" in about
    except (OSError, ValueError, LookupError, TypeError):
        is_image = True  # to be reported as damaged
    if is_image:
        yield folder
        return
    inside = [p for p in os_sorted(folder.iterdir()) if p.is_dir() and not p.is_symlink()]
    parts = [p for p in inside if p.name not in ("OME", "labels", "tables")]
    images = [image for part in parts for image in _images(part)]
    # Converters put a single image in a group named 0, which makes a poor name.
    yield from [folder] if folder.suffix == ".zarr" and images == [folder / "0"] else images
