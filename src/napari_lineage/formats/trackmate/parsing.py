"""One pass through a TrackMate file, which keeps only the attributes that we use."""

import re
from itertools import repeat
from pathlib import Path
from typing import Any
from xml.parsers import expat

import numpy as np
import pandas as pd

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
_SKIMMED_FROM = 10 << 20  # bytes; a smaller file is parsed before the compiler has loaded
_UNLIKE_ELEMENTS = re.compile(rb"<[!?]")  # a comment may hold what looks like a spot


class Rows:
    """The numbers in one kind of element, with its line and its offset in the file."""

    def __init__(self, roles: dict[str, str]) -> None:
        self.keys, self._roles = tuple(roles), [*roles.values(), "line", "offset"]
        self.waiting: list[Any] = []  # row after row, as text
        self._blocks: list[np.ndarray] = []

    def __len__(self) -> int:
        return sum(map(len, self._blocks))

    def convert(self, skimmed: np.ndarray | None = None) -> None:
        """After each block, since text takes ten times the memory of numbers."""
        try:
            rows = np.fromiter(map(float, self.waiting), float, len(self.waiting))
        except ValueError:
            rows = pd.to_numeric(self.waiting, errors="coerce").astype(float)
        rows = rows.reshape(-1, len(self._roles))
        if skimmed is not None:
            rows = np.vstack([rows, skimmed])
        self._blocks.append(rows[np.argsort(rows[:, -1], kind="stable")])
        self.waiting.clear()

    def take_table(self, track_offsets: list[int]) -> pd.DataFrame:
        """With the number of the track that each element follows."""
        columns, start = np.empty((len(self._roles), len(self))), 0
        self._blocks.reverse()
        while self._blocks:  # freed one by one, so that the numbers are never held twice
            rows = self._blocks.pop()
            columns[:, start : start + len(rows)] = rows.T
            start += len(rows)
        named = dict(zip(self._roles, columns, strict=True))
        track = np.searchsorted(track_offsets, named.pop("offset")) - 1
        lines = named.pop("line").astype(int)
        return pd.DataFrame({**named, "track": track}, lines, copy=False)


class Document:
    """`elements` has the attributes of the rarer ones, by their names."""

    def __init__(self, path: Path, monitor: Monitor) -> None:
        self.name = path.name
        self._rows = {"Spot": Rows(_SPOT), "Edge": Rows(_EDGE), "detection": Rows(_DETECTION)}
        self._track_offsets: list[int] = []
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
        return self._rows[element].take_table(self._track_offsets)

    def _parse(self, path: Path, monitor: Monitor) -> None:
        parser, absent = expat.ParserCreate(), repeat(np.nan)

        def here() -> int:
            """On Windows the parser counts bytes in 32 bits."""
            return offset + (parser.CurrentByteIndex - offset + 2**31) % 2**32 - 2**31

        def start(name: str, attributes: dict[str, str]) -> None:
            if (rows := self._rows.get(name)) is not None:
                if attributes:  # or else they were skimmed
                    rows.waiting += map(attributes.get, rows.keys, absent)
                    rows.waiting += parser.CurrentLineNumber, here()
            elif name in self.elements:
                self.elements[name].append(attributes)
                if name in ("Track", "particle"):
                    self._track_offsets.append(here())

        parser.StartElementHandler = start
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self._refuse_definitions
        size = path.stat().st_size
        skimming, line, offset = size > _SKIMMED_FROM, 1, 0
        with path.open("rb") as file:
            while block := bytearray(file.read(_BYTES_AT_ONCE)):
                monitor.step(f"Reading {path.name}", offset, size)
                block += file.read(block.endswith(b"<"))
                skimming = skimming and not _UNLIKE_ELEMENTS.search(block, 0 if offset else 4)
                skimmed = self._skim(block, line, offset) if skimming else {}
                parser.Parse(block)
                line, offset = line + block.count(b"\n"), offset + len(block)
                for name, rows in self._rows.items():
                    rows.convert(skimmed.get(name))
                    check_count(path.name, max(len(rows), len(self._track_offsets)))
        parser.Parse(b"", True)
        for rows in self._rows.values():
            rows.convert()

    def _skim(self, block: bytearray, line: int, offset: int) -> dict[str, np.ndarray]:
        from napari_lineage.formats.trackmate.skimming import skim

        skimmed = {name: skim(block, name, rows.keys) for name, rows in self._rows.items()}
        for rows in skimmed.values():
            rows[:, -2:] += line, offset
        return skimmed

    def _refuse_definitions(self, *_: object) -> None:
        raise LineageError(
            f"{self.name} defines XML entities or defaults, which can grow without limit and which "
            "TrackMate never writes. Save it again from TrackMate."
        )
