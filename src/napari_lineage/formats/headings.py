"""What a column holds, going by its heading."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import normalize

from napari_lineage.errors import LineageError
from napari_lineage.movie.units import is_count, micrometres, minutes

# Where a table has several spellings of one role, the earliest counts.
_SPELLINGS = {
    "t": "image_plane plane frame frame_id frame_index slice t timepoint time_point axis_0",
    "time": "position_t time elapsed_time",
    "y": "y position_y pos_y y_position y_pos y_coordinate centroid_y center_y centre_y "
    "location_center_y cell_y ym centroid_0 axis_1",
    "x": "x position_x pos_x x_position x_pos x_coordinate centroid_x center_x centre_x "
    "location_center_x cell_x xm centroid_1 axis_2",
    "z": "z position_z cell_z",
    "id": "id node_id spot_id",
    "parent_id": "parent_id parent mother_id mother",
    "track": "track_id trackid track tracklet_id particle object object_id trajectory tid "
    "cell cell_id",
    "parent_track": "parent_track_id parent_track parent_tracklet_id",
    "score": "score quality",
}
_ROLES = {
    spelling: (role, rank)
    for role, spellings in _SPELLINGS.items()
    for rank, spelling in enumerate(spellings.split())
}
_LONGEST = 100
_FROM_ONE = ("image_plane", "plane", "slice")
_BRACKETED = re.compile(r"(.*?)_?[(\[]([^()\[\]]*)[)\]]")
_NUMBER_SIGN = re.compile(r"(_?#|_n[^\x00-\x7f]{1,3}|_n[or]?\.?|_number)$")  # n°, in any encoding

# The roles that a person can give to columns.
CHOICES = {
    "t": "Frame or time",
    "x": "x",
    "y": "y",
    "track": "Track",
    "parent_track": "Mother's track",
    "id": "Row's id",
    "parent_id": "Parent's id",
}


@dataclass(frozen=True)
class ColumnMap:
    """A person's word on a table. What it leaves open is read from the headings.

    Attributes
    ----------
    columns : for roles in `CHOICES`, a heading, a column's number from 0, or None for no column.
    length_unit, time_unit : of x and y, and of t, such as "px", "µm", "frame" or "min".
    first_frame : the number that the table gives to the movie's first frame.
    """

    columns: Mapping[str, str | int | None] = field(default_factory=dict)
    length_unit: str | None = None
    time_unit: str | None = None
    first_frame: int | None = None

    def __post_init__(self) -> None:
        if unknown := self.columns.keys() - CHOICES:
            raise LineageError(
                f"A column cannot hold '{min(unknown)}'. Choose from {', '.join(CHOICES)}."
            )


class UnclearColumns(LineageError):
    """A `ColumnMap` would settle it, so each front end adds how to give one."""


class NoHeader(UnclearColumns):
    """Some of the required columns are not named."""


class Heading(NamedTuple):
    role: str
    rank: int
    unit: str
    plain: str

    @property
    def counts_from_one(self) -> bool:
        return self.plain in _FROM_ONE


def heading(text: str, unit: str = "") -> Heading:
    """`unit` is from a row of units. Unless the heading is a known one, it is its own role."""
    text = normalize("NFKC", text[:_LONGEST])
    plain = re.sub(r"[\s-]+", "_", text.strip().lstrip("#").strip().lower())
    stem, _, ending = re.sub("[/,]_?", "_", plain).rpartition("_")
    if bracketed := _BRACKETED.fullmatch(plain):
        plain, unit = bracketed.groups()
    elif plain not in _ROLES and _measures(_ROLES.get(stem, ("",))[0], ending):
        plain, unit = stem, ending
    plain = _NUMBER_SIGN.sub("", plain.strip("_"))
    role, rank = _ROLES.get(plain, (plain, 0))
    if role in ("t", "time") and minutes(unit):
        role = "time"
    elif role in ("y", "x") and not is_count(unit):
        role += "_length"
    return Heading(role, rank, unit, plain)


def _measures(role: str, unit: str) -> bool:
    if role in ("t", "time"):
        return bool(minutes(unit)) or unit in ("frame", "frames")
    return role in ("y", "x") and (bool(micrometres(unit)) or unit in ("px", "pixel", "pixels"))


def assign_roles(
    name: str, texts: Sequence[str], units: Sequence[str], chosen: ColumnMap
) -> dict[str, list[tuple[int, Heading]]]:
    """For each role, the columns with the best claim to it. More than one is a tie.

    Physical positions and times have the roles y_length, x_length and time.
    """
    headings = dict(enumerate(map(heading, texts, units)))
    given = {role: _column(name, texts, column) for role, column in chosen.columns.items()}
    for column, found in list(headings.items()):
        if column in given.values() or basic_role(found.role) in given:
            del headings[column]
    for role, number in given.items():
        if number is not None:
            found = heading(texts[number], units[number])
            headings[number] = heading(role, found.unit)._replace(plain=found.plain)
    given_units = {"t": chosen.time_unit, "y": chosen.length_unit, "x": chosen.length_unit}
    claims: dict[str, list[tuple[int, Heading]]] = {}
    for column, found in sorted(headings.items(), key=lambda item: item[1].rank):
        basic = basic_role(found.role)
        if unit := given_units.get(basic):
            if any(basic_role(role) == basic for role in claims):
                continue
            found = heading(basic, unit)._replace(plain=found.plain)
        rivals = claims.setdefault(found.role, [])
        if not rivals or rivals[0][1].rank == found.rank:
            rivals.append((column, found))
    return claims


def basic_role(role: str) -> str:
    return "t" if role == "time" else role.removesuffix("_length")


def _column(name: str, texts: Sequence[str], column: str | int | None) -> int | None:
    if isinstance(column, str):
        lowered = [text.strip().lower() for text in texts]
        if column.strip().lower() in lowered:
            return lowered.index(column.strip().lower())
    elif column is None or 0 <= column < len(texts):
        return column
    raise LineageError(f"{name} has no such column. Choose from {', '.join(texts[:40])}.")
