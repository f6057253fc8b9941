"""The SQLite file. docs/projects.md describes its tables."""

import json
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.lineage.forest import Basis, Forest, Patch
from napari_lineage.lineage.records import RECORD, blank_records

FORMAT_VERSION = 1
_APPLICATION = int.from_bytes(b"LnGe")
_CHUNK = 100_000  # records; SQLite limits the size of a value
_CHANGE = np.dtype([("row", "<i4"), ("old", RECORD), ("new", RECORD)])
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE state (position INTEGER NOT NULL, facts TEXT NOT NULL);
CREATE TABLE texts (number INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE tracings (
    id INTEGER PRIMARY KEY, size INTEGER NOT NULL, basis TEXT NOT NULL, settings TEXT NOT NULL
);
CREATE TABLE cells (
    tracing INTEGER NOT NULL, first INTEGER NOT NULL, crc INTEGER NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (tracing, first)
);
CREATE TABLE steps (
    number INTEGER PRIMARY KEY, label TEXT NOT NULL, tracing INTEGER NOT NULL,
    crc INTEGER, data BLOB
);
INSERT INTO state VALUES (0, '');
"""
_FAULTS: dict[str | tuple[str, ...], str] = {  # by how the name of SQLite's error begins
    "SQLITE_READONLY_DBMOVED": "{name} was moved or deleted, so nothing was changed. Save the "
    "project in another place, and go on there.",
    ("SQLITE_READONLY", "SQLITE_CANTOPEN"): "{name} or its folder is out of reach or read-only, so "
    "nothing was changed. Allow access to it, or save the project in another place.",
    ("SQLITE_FULL", "SQLITE_IOERR"): "{name} could not be read or written ({error}), so nothing "
    "was changed. Free some space on its disk, or save the project in another place.",
    "SQLITE_BUSY": "Another program is using {name}, so nothing was changed. Try again.",
    "": "{name} is damaged or is not a project ({error}). It was left as it is.",
}


class Step(NamedTuple):
    """An edit of a tracing or, without a patch, the change to that tracing."""

    label: str
    tracing: int
    patch: Patch | None = None


class Store:
    """Several threads may use it. Each `with store.transaction()` is on the disk when it ends."""

    def __init__(self, path: Path, *, new: bool = False) -> None:
        self.path, self._lock = path, threading.RLock()
        if not (new or path.is_file()):
            raise LineageError(f"{path} does not exist. Check the name.")
        if new:
            _make_file(path)
        with self._explaining():
            self._db = sqlite3.connect(path, 10, isolation_level=None, check_same_thread=False)
            try:
                if new:
                    self._db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
                self._check_format()
            except BaseException:
                self._db.close()
                raise

    def _check_format(self) -> None:
        if self._one("PRAGMA application_id") != _APPLICATION:
            raise sqlite3.DatabaseError("not a project")
        if self._one("PRAGMA user_version") > FORMAT_VERSION:
            raise LineageError(
                f"{self.path.name} comes from a newer napari-lineage. Please upgrade."
            )

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._explaining():
            self._db.execute("BEGIN")
            try:
                yield
                self._db.commit()
            finally:
                self._db.rollback()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except LineageError:
            raise
        except (sqlite3.Error, LookupError, TypeError, ValueError) as error:
            code = getattr(error, "sqlite_errorname", "")
            message = next(text for start, text in _FAULTS.items() if code.startswith(start))
            raise LineageError(message.format(name=self.path.name, error=error)) from error

    def _one(self, query: str, *values: object) -> Any:
        return self._db.execute(query, values).fetchone()[0]

    @property
    def position(self) -> int:
        """The number of the last step that is not undone."""
        return self._one("SELECT position FROM state")

    @position.setter
    def position(self, number: int) -> None:
        self._db.execute("UPDATE state SET position = ?", [number])

    @property
    def facts(self) -> dict[str, Any]:
        return json.loads(self._one("SELECT facts FROM state"))

    @facts.setter
    def facts(self, plain: dict[str, Any]) -> None:
        self._db.execute("UPDATE state SET facts = ?", [json.dumps(plain)])

    def outline(self) -> list[tuple[str, bool]]:
        """Each step's label, and whether it is an edit."""
        query = "SELECT label, crc IS NOT NULL FROM steps ORDER BY number"
        return self._db.execute(query).fetchall()

    def step(self, number: int) -> Step:
        query = "SELECT label, tracing, crc, data FROM steps WHERE number = ?"
        label, tracing, crc, data = self._db.execute(query, [number]).fetchone()
        if data is None:
            return Step(label, tracing)
        changes = np.frombuffer(_checked(crc, data), _CHANGE)
        return Step(
            label, tracing, Patch(changes["row"].astype(int), changes["old"], changes["new"])
        )

    def put_step(self, number: int, step: Step, texts: list[str]) -> None:
        """It takes the place of the steps that were undone."""
        if self._db.execute("DELETE FROM steps WHERE number >= ?", [number]).rowcount:
            unused = "< ? AND {0} NOT IN (SELECT tracing FROM steps)"
            newest = self._one("SELECT max(id) FROM tracings")
            for table, key in (("cells", "tracing"), ("tracings", "id")):
                self._db.execute(f"DELETE FROM {table} WHERE {key} {unused.format(key)}", [newest])
        crc = data = None
        if step.patch is not None:
            changes = np.empty(len(step.patch.rows), _CHANGE)
            changes["row"], changes["old"], changes["new"] = step.patch
            crc = zlib.crc32(data := changes.tobytes())
        row = number, step.label, step.tracing, crc, data
        self._db.execute("INSERT INTO steps VALUES (?, ?, ?, ?, ?)", row)
        saved = self._one("SELECT count(*) FROM texts")
        self._db.executemany("INSERT INTO texts VALUES (?, ?)", enumerate(texts[saved:], saved))
        self.position = number

    def settings(self, tracing: int) -> dict[str, Any]:
        return json.loads(self._one("SELECT settings FROM tracings WHERE id = ?", tracing))

    def put_tracing(self, forest: Forest, settings: dict[str, Any]) -> int:
        row = forest.size, json.dumps(asdict(forest.basis)), json.dumps(settings)
        tracing = self._db.execute("INSERT INTO tracings VALUES (NULL, ?, ?, ?)", row).lastrowid
        for first in range(0, forest.size, _CHUNK):
            data = forest.records(np.arange(first, min(first + _CHUNK, forest.size))).tobytes()
            row_of_cells = tracing, first, zlib.crc32(data), data
            self._db.execute("INSERT INTO cells VALUES (?, ?, ?, ?)", row_of_cells)
        assert tracing
        return tracing

    def forest(self, position: int) -> Forest:
        """As it was after this step: its tracing, with the edits since."""
        tracing = self._one("SELECT tracing FROM steps WHERE number = ?", position)
        query = "SELECT size, basis FROM tracings WHERE id = ?"
        size, plain = self._db.execute(query, [tracing]).fetchone()
        edits = self._blobs(
            "steps WHERE tracing = ? AND number <= ? AND crc IS NOT NULL ORDER BY number",
            tracing,
            position,
        )
        changes = np.frombuffer(b"".join(edits), _CHANGE)
        rows, latest = np.unique(changes["row"][::-1], return_index=True)
        records = self._cells(tracing, size, added=max(rows.max(initial=-1) + 1 - size, 0))
        records[rows] = changes["new"][::-1][latest]
        basis = json.loads(plain)
        basis |= {"shape": basis["shape"] and tuple(basis["shape"]), "cues": tuple(basis["cues"])}
        texts = [text for (text,) in self._db.execute("SELECT text FROM texts ORDER BY number")]
        return Forest(records, Basis(**basis), texts)

    def _cells(self, tracing: int, size: int, added: int) -> np.ndarray:
        """With blank records for the cells that edits have added."""
        records, filled = np.empty(size + added, RECORD), 0
        for data in self._blobs("cells WHERE tracing = ? ORDER BY first", tracing):
            records.view(np.uint8)[filled : filled + len(data)] = np.frombuffer(data, np.uint8)
            filled += len(data)
        if filled != size * RECORD.itemsize:
            raise sqlite3.DatabaseError("cells are missing")
        records[size:] = blank_records(added)
        return records

    def _blobs(self, source: str, *values: object) -> Iterator[bytes]:
        rows = self._db.execute(f"SELECT crc, data FROM {source}", values)
        return (_checked(*row) for row in rows)

    def copy_to(self, path: Path) -> None:
        _make_file(path)
        with self._lock, self._explaining(), closing(sqlite3.connect(path)) as copy:
            self._db.backup(copy)


def _make_file(path: Path) -> None:
    """SQLite's own would be closed to the user's group, even in a folder that a lab shares."""
    path.touch()


def _checked(crc: int, data: bytes) -> bytes:
    """SQLite does not notice damage within a value."""
    if zlib.crc32(data) != crc:
        raise sqlite3.DatabaseError("a checksum is wrong")
    return data
