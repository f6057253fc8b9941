"""The settings of dictionary learning and of the mitosis filter."""

from dataclasses import dataclass

from napari_lineage.settings import Settings, _setting


@dataclass(frozen=True)
class DictionarySettings(Settings):
    patch: int | None = _setting(
        None,
        "Patch size",
        "For outlines: the side of the squares that are compared, in pixels of the shrunk frame. "
        "9 if not given.",
        limits=(3, 21),
        unit="px",
    )
    shrink: int | None = _setting(
        None,
        "Shrink by",
        "For outlines: frames are made this many times smaller. 2, unless the cells are very "
        "thin or very wide.",
        limits=(1, 16),
    )


@dataclass(frozen=True)
class MitosisSettings(Settings):
    response: float = _setting(
        0.9,
        "Least match",
        "How like the clicked cell a candidate must be, as a share of a perfect match.",
        limits=(0.3, 1),
        decimals=2,
    )
    eccentricity: float = _setting(
        0.6,
        "Most eccentricity",
        "How oval a candidate may be: 0 is a circle and 1 a line.",
        limits=(0, 1),
        decimals=2,
    )
