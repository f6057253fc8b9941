"""Tables as people really save them."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import pandas as pd
from pandas.api.types import is_numeric_dtype

from napari_lineage.errors import LineageError
from napari_lineage.formats.columns import Columns
from napari_lineage.formats.contents import check_bytes, check_count
from napari_lineage.formats.headings import (
    CHOICES,
    ColumnMap,
    Heading,
    NoHeader,
    UnclearColumns,
    assign_roles,
    basic_role,
    heading,
)
from napari_lineage.formats.spreadsheet import unguarded
from napari_lineage.monitor import Monitor
from napari_lineage.movie.units import is_count, micrometres, minutes

_SEPARATORS = ",;\t| "
_TOP_LINES, _LONGEST_LINE, _MOST_COLUMNS, _MOST_GIGABYTES = 60, 100_000, 2000, 4
_FURTHER_HEADERS = 3  # TrackMate has names, short names and units below its keys
_NUMBER = re.compile(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?")
_SUMMARY = re.compile(r"(?i)(grand )?(totals?|sum|mean|average|median|sd|sem|std|min|max)[.:]?")
_NO_NUMBER = {"", "-", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan"}
_NO_NUMBER |= {"None", "none", "null", "NULL"}
_CELLS_AT_ONCE = 1_000_000
_TOO_LONG = "too long"  # no role has a space
_NUMERIC = {*CHOICES, "z", "score", "area", "mass", "elongation", "mitosis", "confidence"}
_NUMERIC |= {"angle", "detected", "confirmed", "visibility"}


@dataclass(frozen=True)
class Header:
    """The top of a table. `lines` come before its first values."""

    separator: str
    lines: int
    texts: list[str]
    units: list[str]
    first_rows: list[list[str]]


class Table(Columns):
    """The wanted columns of a CSV file, by their roles or their plain headings."""

    def __init__(
        self,
        path: Path,
        required: Sequence[str],
        optional: Sequence[str] = (),
        chosen: ColumnMap | None = None,
        monitor: Monitor | None = None,
    ) -> None:
        chosen, header = chosen or ColumnMap(), find_header(path, required)
        claims = assign_roles(path.name, header.texts, header.units, chosen)
        wanted = {r: c for r, c in claims.items() if basic_role(r) in (*required, *optional)}
        if missing := [role for role in required if role not in map(basic_role, wanted)]:
            some = f" (it lacks {', '.join(missing)})" if len(missing) < len(required) else ""
            raise NoHeader(
                f"{path.name} has no header with the columns {', '.join(required)}{some}. Name "
                "them so, and save the table as CSV (UTF-8)."
            )
        for role, rivals in wanted.items():
            if len(rivals) > 1:
                raise UnclearColumns(f"{path.name} has two columns for {role}. Remove one.")
        columns = {rivals[0][0]: rivals[0][1] for rivals in wanted.values()}
        cells = _read_rows(path, header, columns, monitor or Monitor())
        too_long = cells.pop(_TOO_LONG).to_numpy(bool)
        filled = cells.notna().any(axis=1).to_numpy()
        headings = {found.role: found for found in columns.values()}
        cells = cells if filled.all() else cells[filled]
        super().__init__(path.name, cells, headings, decimal_comma=_decimal_comma(header))
        self.refuse(too_long[filled], "has more values than the header")

    def _as_typed(self, text: str) -> str:
        return unguarded(text)


def find_header(path: Path, required: Sequence[str] = ("t", "y", "x")) -> Header:
    """The first line that names the required columns or, failing that, precedes numbers."""
    with _opened(path) as file:
        lines = [file.readline(_LONGEST_LINE) for _ in range(_TOP_LINES)]
        if "\0" in "".join(lines):
            raise LineageError(f"{path.name} is not plain text. Save the table as CSV (UTF-8).")
        if any(len(line) == _LONGEST_LINE for line in lines):
            raise LineageError(
                f"The lines of {path.name} are too long for a table. Check the name."
            )
        split = {s: [_fields(line, s) for line in lines] for s in _SEPARATORS}
    for number in range(len(lines)):
        for separator, rows in split.items():
            roles = [basic_role(heading(text).role) for text in rows[number]]
            if set(required) <= set(roles):
                return _header(path, separator, rows, number, [roles.index(r) for r in required])
    counts = {s: [sum(map(_is_number, row)) for row in rows] for s, rows in split.items()}
    # Decimal commas split a line into numbers too, so commas are the last resort.
    separator = next((s for s in ";\t|, " if max(counts[s]) > 2), ",")
    rows = split[separator]
    first = next((n for n, count in enumerate(counts[separator]) if count > 2), 1)
    above = [n for n in range(first) if sum(map(bool, rows[n])) > 2]
    if above:
        return _header(path, separator, rows, above[-1], [])
    width = max(map(len, rows[first:]))
    texts = [f"Column {n + 1}" for n in range(width)]
    return Header(separator, first, texts, [""] * width, rows[first:])


def _header(
    path: Path, separator: str, rows: list[list[str]], number: int, key_columns: list[int]
) -> Header:
    texts, units = rows[number], [""] * len(rows[number])
    numeric = [n for n in key_columns if _holds_numbers(heading(texts[n]).role)]
    further = [n for n in range(number + 1, len(rows)) if any(rows[n])][:_FURTHER_HEADERS]
    for below in further if numeric else ():
        row = (rows[below] + [""] * len(texts))[: len(texts)]
        if any(map(_is_number, row)):
            break
        number = below
        units = [_unit_in(text) or unit for text, unit in zip(row, units, strict=True)]
    return Header(separator, number + 1, texts, units, rows[number + 1 :])


def _unit_in(text: str) -> str:
    if text[:1] in ("(", "["):
        return text.strip("()[]")
    # The short names of columns, such as "Frame" and "T", are no units.
    return text if micrometres(text) or minutes(text) or (is_count(text) and text.islower()) else ""


def _read_rows(
    path: Path, header: Header, columns: dict[int, Heading], monitor: Monitor
) -> pd.DataFrame:
    """By their roles and lines, with a further column that tells of too many values."""
    numeric = {column for column, found in columns.items() if _holds_numbers(found.role)}
    blocks, tail = _read_blocks(path, header, columns, numeric, columns.keys() - numeric, monitor)
    # A column that has text in one block must not have been read as numbers in another.
    texts = {n for n in columns for block in blocks if not is_numeric_dtype(block[n])}
    if any(is_numeric_dtype(block[n]) for n in texts for block in blocks):
        blocks, tail = _read_blocks(path, header, columns, numeric, texts, monitor)
    cells = pd.concat(blocks).loc[: _last_line(tail) if numeric else None]
    return cells.rename(columns={column: found.role for column, found in columns.items()})


def _read_blocks(
    path: Path,
    header: Header,
    wanted: Collection[int],
    numeric: set[int],
    as_text: set[int],
    monitor: Monitor,
) -> tuple[list[pd.DataFrame], pd.DataFrame]:
    """The wanted columns, and all columns of the last rows."""
    # Spare columns take any empty cells at the ends of rows, and show rows with too many values.
    named, tail = len(header.texts), None
    blocks: list[pd.DataFrame] = []
    width = max([named, *map(len, header.first_rows)]) + 1
    with _opened(path, header.lines) as file:
        size = path.stat().st_size
        for _ in range(header.lines):
            file.readline()
        for block in pd.read_csv(
            file, sep=header.separator, header=None, names=range(width),
            decimal="," if _decimal_comma(header) else ".",
            dtype=dict.fromkeys(as_text, object), keep_default_na=False,
            na_values={n: _NO_NUMBER if n in numeric else [""] for n in range(width)},
            skip_blank_lines=False, skipinitialspace=True, low_memory=False,
            chunksize=1 + _CELLS_AT_ONCE // width,
        ):  # fmt: skip
            monitor.step(f"Reading {path.name}", file.buffer.tell(), size)
            check_count(path.name, sum(map(len, blocks)) + len(block))
            block.index += header.lines + 1
            too_long = block.iloc[:, named:].notna().any(axis=1)
            blocks.append(block[list(wanted)].assign(**{_TOO_LONG: too_long}))
            tail = pd.concat([tail, block.tail(_TOP_LINES).astype(object)]).tail(_TOP_LINES)
    return blocks, tail


def _last_line(tail: pd.DataFrame) -> int | None:
    """Above any totals and notes."""
    for line, row in tail[::-1].iterrows():
        first, *others = [str(value).strip() for value in row.dropna()] or [""]
        if not _SUMMARY.fullmatch(first) and (others or _is_number(first)):
            return line
    return None


@contextmanager
def _opened(path: Path, skipped_lines: int = 0) -> Iterator[TextIO]:
    try:
        check_bytes(path, _MOST_GIGABYTES)
        # Odd bytes in a column that is not wanted should do no harm.
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            yield file
    except OSError as error:
        raise LineageError(
            f"{path} could not be read ({error.strerror}). Check the name."
        ) from error
    except (csv.Error, pd.errors.ParserError) as error:
        if long := re.search(r"fields in line (\d+)", str(error)):
            raise LineageError(
                f"Line {int(long[1]) + skipped_lines} of {path.name} has more values than the "
                "header. Correct or remove it."
            ) from error
        raise LineageError(
            f"{path.name} is not a regular table ({str(error).strip()}). Correct it."
        ) from error


def _fields(line: str, separator: str) -> list[str]:
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    if len(row) > _MOST_COLUMNS and separator == " ":
        return []
    if len(row) > _MOST_COLUMNS:
        raise csv.Error(f"it has more than {_MOST_COLUMNS:,} columns")
    return [text.strip() for text in row]


def _is_number(text: str) -> bool:
    return len(text) < 50 and bool(_NUMBER.fullmatch(text))


def _holds_numbers(role: str) -> bool:
    return basic_role(role) in _NUMERIC or role.endswith(("_id", "_probability"))


def _decimal_comma(header: Header) -> bool:
    """Going by the last mark in each number. Semicolons are what comes with decimal commas."""
    numbers = [text for row in header.first_rows for text in row if _is_number(text)]
    marks = {re.sub("[^.,]", "", text)[-1:] for text in numbers}
    if header.separator == "," or "." in marks:
        return False
    return header.separator == ";" or "," in marks
