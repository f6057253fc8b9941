"""Take the numbers out of a large file's plain elements, five times as fast as an XML parser.

Each element that is taken is overwritten with spaces. The parser then reads the rest: any that
is unusual, faulty or cut by the end of a block, at its right line and offset.
"""

from collections.abc import Sequence

import numpy as np

from napari_lineage.compiled import borrowing

_OPEN, _CLOSE, _SLASH, _QUOTE, _EQUALS, _SPACE, _NEWLINE, _ZERO = b'<>/"= \n0'
_MINUS, _POINT, _CAPITAL_E, _CAPITAL_N, _SMALL_A = b"-.ENa"
_MOST_DIGITS = 18  # that a 64-bit number holds


def skim(block: bytearray, element: str, keys: Sequence[str]) -> np.ndarray:
    """A row for each element: its values for the `keys`, and its line and offset in the block.

    The block must hold no comment, character data or instruction.
    """
    names = np.array([_hashed(np.frombuffer(key.encode(), np.uint8), 0, len(key)) for key in keys])
    opening = f"<{element} ".encode()
    rows = np.full((block.count(opening), len(keys) + 2), np.nan)
    if not len(rows):
        return rows
    text = np.frombuffer(block, np.uint8)
    return rows[: _skim(text, np.frombuffer(opening, np.uint8), names, rows)]


@borrowing
def _skim(text: np.ndarray, opening: np.ndarray, names: np.ndarray, rows: np.ndarray) -> int:
    count = line = at = 0
    while at < len(text) - len(opening):
        line += text[at] == _NEWLINE
        matched = 0
        while matched < len(opening) and text[at + matched] == opening[matched]:
            matched += 1
        end = -1
        if matched == len(opening):
            end = _read_attributes(text, at + matched, names, rows[count])
        if end < 0:
            at += 1
            continue
        rows[count, -2], rows[count, -1] = line, at
        count += 1
        # An element with contents, such as an outline, keeps its name for its end to match.
        first, stop = (at, end + 2) if text[end] == _SLASH else (at + matched, end)
        for blank in range(first, stop):
            text[blank] = _SPACE
        at = stop
    return count


@borrowing
def _read_attributes(text: np.ndarray, at: int, names: np.ndarray, row: np.ndarray) -> int:
    """Where the tag's /> or > begins; -1 unless all before it is like `key="value"`."""
    for column in range(len(names)):
        row[column] = np.nan
    while True:
        while at < len(text) and text[at] == _SPACE:
            at += 1
        if at + 1 >= len(text):
            return -1
        if text[at] == _CLOSE or (text[at] == _SLASH and text[at + 1] == _CLOSE):
            return at
        equals = _next(text, at, _EQUALS)
        if equals < 0 or text[equals - 1] <= _SPACE or text[equals + 1] != _QUOTE:
            return -1
        end = _next(text, equals + 2, _QUOTE)
        if end < 0:
            return -1
        name = _hashed(text, at, equals)
        for column in range(len(names)):
            if names[column] == name:
                row[column] = _number(text, equals + 2, end)
                if np.isinf(row[column]):
                    return -1
        at = end + 1


@borrowing
def _next(text: np.ndarray, start: int, wanted: int) -> int:
    """-1 if another tag, line or quote comes first."""
    for at in range(start, len(text) - 1):
        if text[at] == wanted:
            return at
        if text[at] < _SPACE or text[at] == _OPEN or text[at] == _QUOTE:
            break
    return -1


@borrowing
def _hashed(text: np.ndarray, start: int, stop: int) -> int:
    value = 0
    for at in range(start, stop):
        value = value * 1_099_511_628_211 + text[at]
    return value


@borrowing
def _number(text: np.ndarray, start: int, stop: int) -> float:
    """As Java writes them: -1.5, 1.0E-4 or NaN. Infinite for anything else."""
    if stop - start == 3 and text[start] == text[stop - 1] == _CAPITAL_N:
        return np.nan if text[start + 1] == _SMALL_A else np.inf
    mark = start
    while mark < stop and text[mark] != _CAPITAL_E:
        mark += 1
    value = _decimal(text, start, mark)
    if mark == stop:
        return value
    power = _decimal(text, mark + 1, stop)
    return value * 10.0**power if abs(power) < 100 and power == np.rint(power) else np.inf


@borrowing
def _decimal(text: np.ndarray, start: int, stop: int) -> float:
    sign = -1 if text[start] == _MINUS else 1
    whole = digits = 0
    divisor, is_fraction = 1.0, False
    for at in range(start + (sign < 0), stop):
        if text[at] == _POINT and not is_fraction:
            is_fraction = True
        elif _ZERO <= text[at] <= _ZERO + 9 and whole < 10 ** (_MOST_DIGITS - 1):
            whole, digits = 10 * whole + text[at] - _ZERO, digits + 1
            divisor *= 10 if is_fraction else 1
        else:
            return np.inf
    return sign * whole / divisor if digits else np.inf
