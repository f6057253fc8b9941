"""Many lines of text at once, from columns.

Formatting each number in Python takes five times as long, and holds up the window's thread.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

LINES_AT_ONCE = 20_000
_NOTHING = np.uint8(0xFF)  # fills the room that a shorter value leaves; UTF-8 has no such byte
_MOST_DIGITS = 15


def lines(parts: Sequence[str | np.ndarray], before: Mapping[int, str] | None = None) -> bytes:
    """UTF-8, from text that each line has and from what `numbers` and `texts` give.

    `before` has further text for some lines, by their rising numbers.
    """
    fields = [_letters([part]) if isinstance(part, str) else part for part in parts]
    count = next(len(part) for part in parts if not isinstance(part, str))
    table = np.hstack([np.broadcast_to(field, (count, field.shape[1])) for field in fields])
    starts = {0: "", **(before or {})}
    return b"".join(
        text.encode() + run[run != _NOTHING].tobytes()
        for text, run in zip(starts.values(), np.split(table, list(starts)[1:]), strict=True)
    )


def texts(values: np.ndarray, spell: Callable[[object], str]) -> np.ndarray:
    """A row of bytes for each value. Names repeat all through a tree, so each is spelled once."""
    distinct: dict[object, int] = {}
    codes = [distinct.setdefault(value, len(distinct)) for value in values.tolist()]
    return _letters([spell(value) for value in distinct])[codes]


def numbers(values: np.ndarray, decimals: int = 4, nan: str = "") -> np.ndarray:
    """A row of bytes for each value: whole numbers as they are, and others like 2.0 or 0.125."""
    is_whole = values.dtype.kind != "f"
    decimals = 0 if is_whole else max(decimals, 1)
    scaled = np.rint(values.astype(float) * 10**decimals)
    missing = np.isnan(scaled)
    scaled[missing] = 0
    if decimals > _MOST_DIGITS or np.abs(scaled).max(initial=0) >= 10**_MOST_DIGITS:
        plain = values if is_whole else values.astype(float).round(decimals)
        return texts(plain, lambda value: repr(value) if value == value else nan)
    whole, fraction = np.divmod(np.abs(scaled).astype(np.int64), 10**decimals)
    places = [np.where(scaled < 0, np.uint8(ord("-")), _NOTHING), *_digits(whole)]
    if not is_whole:
        places += [np.full(len(values), ord("."), np.uint8), *_decimals(fraction, decimals)]
    field = np.stack(places, axis=1)
    if missing.any():  # there are four places at least, as in -0.0
        field[missing] = _NOTHING
        field[missing, : len(nan)] = _letters([nan])
    return field


def _digits(whole: np.ndarray) -> list[np.ndarray]:
    """Without leading zeros."""
    digits: list[np.ndarray] = []
    while not digits or whole.any():
        higher = whole // 10
        digit = (whole - 10 * higher).astype(np.uint8) + ord("0")
        digits.insert(0, np.where(whole > 0, digit, _NOTHING) if digits else digit)
        whole = higher
    return digits


def _decimals(fraction: np.ndarray, count: int) -> list[np.ndarray]:
    """Without trailing zeros."""
    digits: list[np.ndarray] = []
    while not digits or fraction.any():
        unit = 10 ** (count - 1 - len(digits))
        value = fraction // unit
        digit = value.astype(np.uint8) + ord("0")
        digits.append(np.where(fraction > 0, digit, _NOTHING) if digits else digit)
        fraction = fraction - value * unit
    return digits


def _letters(words: list[str]) -> np.ndarray:
    encoded = [word.encode(errors="replace") for word in words]
    width = max(map(len, encoded), default=0)
    padded = b"".join(word.ljust(width, _NOTHING.tobytes()) for word in encoded)
    return np.frombuffer(padded, np.uint8).reshape(len(words), width)
