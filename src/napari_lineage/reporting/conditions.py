"""Which movie belongs to which condition."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import TypeAlias

import numpy as np

from napari_lineage.errors import LineageError
from napari_lineage.formats.headings import UnclearColumns
from napari_lineage.reporting.names import bare

# A table's path, or the condition for each movie, well, folder or pattern.
ConditionsLike: TypeAlias = Mapping[str, str] | str | os.PathLike[str] | None

_MOVIE_HEADINGS = ("movie", "file", "filename", "file_name", "well", "name")
_CONDITION_HEADINGS = ("condition", "treatment", "group")
_WELL = re.compile(r"(?<![a-z0-9])(?:well)?([a-p])[_/ -]?0?([1-9]\d?)(?![0-9.])")


class Conditions:
    """A rule names a movie, a well, a folder or a pattern. They take precedence in that order."""

    def __init__(self, given: ConditionsLike = None) -> None:
        if isinstance(given, str | os.PathLike):
            given = _read(Path(given))
        given = given or {}
        # Files that differ only in their endings are told apart if their conditions differ.
        uses = Counter(plain for plain, _ in {(_plain(k), _folded(v)) for k, v in given.items()})
        self._rules = {k if uses[_plain(k)] > 1 else _plain(k): (k, v) for k, v in given.items()}
        self._patterns = [key for key in self._rules if set(key) & set("*?[")]
        self._wells: dict[tuple[str, ...], list[str]] = {}
        for key in self._rules:
            if well := _WELL.fullmatch(key):
                self._wells.setdefault(well.groups(), []).append(key)
        self._unused = dict(self._rules)
        self._unmatched: list[str] = []
        # Control and control are one condition.
        self._spellings = {_folded(name): name for _, name in reversed(self._rules.values())}

    def __bool__(self) -> bool:
        return bool(self._rules)

    def of(self, name: str, *paths: Path | None, default: str = "") -> str:
        """`default` holds if no rule applies."""
        for candidates in self._keys_for(_plain(name), [p.absolute() for p in paths if p]):
            if keys := [key for key in candidates if key in self._rules]:
                return self._only_condition(name, keys)
        if not default:
            self._unmatched.append(name)
        return default

    def mismatches(self) -> Iterator[str]:
        """Remarks, for when every movie has been looked up."""
        if self and self._unmatched:
            yield f"No condition is given for {_some(self._unmatched)}."
        if unused := [key for key, _ in self._unused.values()]:
            yield f"The conditions name {_some(unused)}, but no movie goes by that."

    def _keys_for(self, name: str, paths: list[Path]) -> Iterator[list[str]]:
        """Those that would fit, the most exact first."""
        yield from (
            [spelt] for path in paths for spelt in (str(path), path.name) if spelt != _plain(spelt)
        )
        yield [name]
        own = [tail for path in paths for tail in _tails(path)]
        yield from ([tail] for tail in own)
        files = {name, *(_plain(path.name) for path in paths)}
        wells = {well for file in files for well in _WELL.findall(file)}
        yield [key for well in wells for key in self._wells.get(well, ())]
        yield from ([tail] for path in paths for tail in _tails(path.parent))
        yield [
            key
            for key in self._patterns
            if any(fnmatchcase(text, key) for text in (own if "/" in key else files))
        ]

    def _only_condition(self, movie: str, keys: list[str]) -> str:
        rules = [self._rules[key] for key in keys]
        if len({_folded(name) for _, name in rules}) > 1:
            raise LineageError(
                f"{movie} fits {_some([key for key, _ in rules])}, which have different "
                "conditions. Give its whole name."
            )
        for key in keys:
            self._unused.pop(key, None)
        return self._spellings[_folded(rules[0][1])]


def _read(path: Path) -> dict[str, str]:
    from napari_lineage.formats.tables import Table

    for headings in product(_MOVIE_HEADINGS, _CONDITION_HEADINGS):
        with suppress(UnclearColumns):
            table = Table(path, headings)
            break
    else:
        raise LineageError(
            f"{path.name} needs one column named movie (or well) and one named condition. Name "
            "them so, and save the table as CSV (UTF-8)."
        )
    keys, names = map(table.texts, headings)
    if not len(keys):
        raise LineageError(f"{path.name} has only its headings. Add a row for each movie.")
    table.refuse(keys == "", "names no movie")
    first: dict[str, str] = {}
    folded = list(map(_folded, names))
    differs = [
        first.setdefault(_plain(k), name) != name for k, name in zip(keys, folded, strict=True)
    ]
    table.refuse(np.array(differs, bool), "gives a movie a second condition")
    return dict(zip(keys, names, strict=True))


def _plain(name: str) -> str:
    return bare(_folded(name).replace("\\", "/").removeprefix("./").rstrip("/"))


def _folded(text: str) -> str:
    """The same for texts that look the same. macOS, for one, keeps accents apart from letters."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _tails(path: Path) -> list[str]:
    """The whole path, then with ever fewer of its folders."""
    parts = _plain(str(path)).split("/")
    return ["/".join(parts[i:]) for i in range(len(parts))]


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
