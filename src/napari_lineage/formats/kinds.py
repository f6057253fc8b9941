"""The formats of lineages, and which one a path has. This loads none of them."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from napari_lineage.errors import LineageError


class Kind(NamedTuple):
    """`module` has `read` and `write`. A folder may be replaced if it holds only `contents`."""

    label: str
    suffix: str
    module: str
    contents: str = ""


TABLE = Kind("Table", ".csv", "lineage_table")
GEFF = Kind("GEFF", ".geff", "geff_store", r"nodes|edges|zarr\.json|\.z(attrs|group|metadata)")
CTC = Kind(
    "Cell Tracking Challenge folder",
    ".ctc",
    "ctc",
    r"(res|man)_track\.txt|(mask|man_track)\d+\.tiff?",
)
TRACKMATE = Kind("TrackMate", ".xml", "trackmate")
PROJECT = Kind("Project", ".lineage", "")
KINDS = (TABLE, GEFF, CTC, TRACKMATE, PROJECT)

TRACK_LISTS = ("res_track.txt", "man_track.txt")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xls")  # ImageJ calls its text tables .xls
_LEFT_BY_SYSTEMS = r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini"
_TRACKMATE_TABLE = re.compile(r"(.*?)(all)?(spots|edges|links)(?!.*(?:spots|edges|links))(.*)")


def kind_to_read(path: Path) -> Kind | None:
    if geff_in(path):
        return GEFF
    if track_list_in(path):
        return CTC
    if path.is_dir():
        return None
    suffix = path.suffix.lower()
    return (
        TABLE if suffix in TABLE_SUFFIXES else {".xml": TRACKMATE, ".lineage": PROJECT}.get(suffix)
    )


def kind_to_write(path: Path) -> Kind:
    """A name without an extension, such as 01_RES, is a Cell Tracking Challenge folder."""
    for kind in KINDS:
        if kind.suffix == (path.suffix.lower() or CTC.suffix):
            _check_replaceable(path, kind)
            return kind
    raise LineageError(
        f"{path.name} is not a kind of file that can be written. End its name with "
        f"{', '.join(kind.suffix for kind in KINDS[:-1])} or {KINDS[-1].suffix}."
    )


def named_for(path: Path, kind: Kind) -> Path:
    """A name from a file dialog, where a typed extension wins over the chosen kind."""
    typed = path.suffix.lower() in [each.suffix for each in KINDS]
    return path if typed else path.with_name(path.name + kind.suffix)


def _check_replaceable(path: Path, kind: Kind) -> None:
    if kind.contents and path.is_file():
        raise LineageError(f"{path} is a file, and this format is a folder. Choose a new name.")
    if not path.is_dir():
        return
    if not kind.contents:
        raise LineageError(f"{path} is a folder. Give the name of a file.")
    for inside in path.iterdir():
        if not re.fullmatch(f"{kind.contents}|{_LEFT_BY_SYSTEMS}", inside.name):
            raise LineageError(
                f"The folder {path} holds other things, such as {inside.name}, so it is not "
                "replaced. Choose a new name."
            )


def geff_in(path: Path) -> Path | None:
    """The folder itself, that of a chosen file of metadata, or the only one inside a Zarr."""
    if path.name in (".zattrs", "zarr.json"):
        path = path.parent
    if not path.is_dir():
        return None
    inside = list(path.glob("*/")) if path.suffix.lower() == ".zarr" else []
    found = [f for f in (path, *inside) if (f / "nodes").is_dir() and (f / "edges").is_dir()]
    return found[0] if len(found) == 1 else None


def track_list_in(path: Path) -> Path | None:
    if not path.is_dir():
        return path if path.name in TRACK_LISTS else None
    lists = [folder / name for folder in (path, path / "TRA") for name in TRACK_LISTS]
    return next(filter(Path.is_file, lists), None)


def trackmate_tables(path: Path) -> tuple[Path, Path | None]:
    """The spots and the edges, if `path` is one of two tables that are named so."""
    if ours := _TRACKMATE_TABLE.fullmatch(path.name.lower()):
        with suppress(OSError):
            for other in sorted(path.parent.iterdir(), reverse=True):
                theirs = _TRACKMATE_TABLE.fullmatch(other.name.lower())
                namesake = theirs and theirs.group(1, 4) == ours.group(1, 4)
                if namesake and theirs and (theirs[3] == "spots") != (ours[3] == "spots"):
                    return (path, other) if ours[3] == "spots" else (other, path)
    return path, None


def parts_of(path: Path) -> list[Path]:
    """Everything that is read when `path` is."""
    track_list = track_list_in(path)
    further = *trackmate_tables(path), geff_in(path), track_list and track_list.parent
    return [path, *filter(None, further)]
