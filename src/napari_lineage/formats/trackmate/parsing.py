"""One pass through a TrackMate file, which keeps only the attributes that we use."""

from pathlib import Path
from xml.parsers import expat

import numpy as np
import pandas as pd
import pyarrow as pa

from napari_lineage.errors import LineageError
from napari_lineage.formats.contents import check_bytes, check_count
from napari_lineage.formats.marks import FLAGS, SHARES
from napari_lineage.monitor import Monitor

FEATURES = ("area", *SHARES, "runner_up_id", *FLAGS, "fate")  # TrackMate has them in capitals
TEXT_ELEMENT = "LineageText"

_SPOT = {"ID": "id", "FRAME": "t", "VISIBILITY": "visibility"}
_SPOT |= {f"POSITION_{axis.upper()}": axis for axis in "xyz"} | {f.upper(): f for f in FEATURES}
_EDGE = {"SPOT_SOURCE_ID": "spot_source_id", "SPOT_TARGET_ID": "spot_target_id"}
_DETECTION = {axis: axis for axis in "txyz"}
_KEPT: tuple[str, ...] = ("Model", "ImageData", "Track", "FilteredTracks", "TrackID", TEXT_ELEMENT)
_KEPT += ("Tracks", "particle")
_MOST_GIGABYTES, _BYTES_AT_ONCE = 20, 1 << 21


class Rows:
    """The numbers in one kind of element, with its line and the track that it lies in."""

    def __init__(self, roles: dict[str, str]) -> None:
        self.keys, self._roles = tuple(roles), [*roles.values(), "track", "line"]
        self.texts: list[str | None] = []  # row after row, like the next
        self.places: list[int] = []
        self._blocks: list[np.ndarray] = []

    def __len__(self) -> int:
        return sum(map(len, self._blocks))

    def convert(self) -> None:
        """After each block, since text takes ten times the memory of numbers."""
        texts = pa.array(self.texts, pa.string())
        try:
            numbers = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:  # the fault is reported later, with its line
            numbers = pd.to_numeric(self.texts, errors="coerce")
        places = np.reshape(self.places, (-1, 2))
        self._blocks.append(np.hstack([numbers.reshape(-1, len(self.keys)), places], dtype=float))
        self.texts, self.places = [], []

    def take_table(self) -> pd.DataFrame:
        columns, start = np.empty((len(self._roles), len(self))), 0
        self._blocks.reverse()
        while self._blocks:  # freed one by one, so that the numbers are never held twice
            rows = self._blocks.pop()
            columns[:, start : start + len(rows)] = rows.T
            start += len(rows)
        named = dict(zip(self._roles, columns, strict=True))
        lines = named.pop("line").astype(int)
        return pd.DataFrame(named, lines, copy=False)


class Document:
    """`elements` has the attributes of the rarer ones, by their names."""

    def __init__(self, path: Path, monitor: Monitor) -> None:
        self.name = path.name
        self._rows = {"Spot": Rows(_SPOT), "Edge": Rows(_EDGE), "detection": Rows(_DETECTION)}
        self.elements: dict[str, list[dict[str, str]]] = {name: [] for name in _KEPT}
        try:
            check_bytes(path, _MOST_GIGABYTES)
            self._parse(path, monitor)
        except OSError as error:
            raise LineageError(f"{path} could not be read ({error.strerror}). Check it.") from error
        except (expat.ExpatError, LookupError, ValueError) as error:
            if isinstance(error, LineageError):
                raise
            raise LineageError(
                f"{path.name} is cut short or is not XML ({error}). Save it again from TrackMate."
            ) from error

    def first(self, name: str) -> dict[str, str]:
        return next(iter(self.elements[name]), {})

    def take_table(self, element: str) -> pd.DataFrame:
        """Of Spot, Edge or detection, and only once."""
        return self._rows[element].take_table()

    def _parse(self, path: Path, monitor: Monitor) -> None:
        parser, track, kinds = expat.ParserCreate(), -1, self._rows

        def start(name: str, attributes: dict[str, str]) -> None:
            nonlocal track
            if (rows := kinds.get(name)) is not None:
                rows.texts += map(attributes.get, rows.keys)
                rows.places += track, parser.CurrentLineNumber
            elif name in self.elements:
                self.elements[name].append(attributes)
                track += name in ("Track", "particle")

        parser.StartElementHandler = start
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self._refuse_definitions
        size = path.stat().st_size
        with path.open("rb") as file:
            while block := file.read(_BYTES_AT_ONCE):
                monitor.step(f"Reading {path.name}", file.tell(), size)
                parser.Parse(block)
                for rows in kinds.values():
                    rows.convert()
                    check_count(path.name, max(len(rows), track))
        parser.Parse(b"", True)
        for rows in kinds.values():
            rows.convert()

    def _refuse_definitions(self, *_: object) -> None:
        raise LineageError(
            f"{self.name} defines XML entities or defaults, which can grow without limit and which "
            "TrackMate never writes. Save it again from TrackMate."
        )
