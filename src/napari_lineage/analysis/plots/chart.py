"""A plot as plain data, from which the tab, the figure files and the report all draw."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

# The first eight follow Okabe and Ito's: colour-blind readers can tell them apart, and they show on
# dark and light. The others are for plates with many conditions.
COLOURS = (
    *("#3d9bd9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#8c6bd9", "#a89c20", "#8a8f98"),
    *("#1f4e9c", "#8a5a2b", "#74d6c4", "#b3245e", "#ff9d8a", "#4b2a85", "#86c440", "#c9c9c9"),
)
INK = -1  # the colour of the text
FIGURE_KINDS = ("svg", "pdf", "png")
_CLICK_REACH = 10  # screen pixels


@dataclass(frozen=True, eq=False)
class Marks:
    """`cells(i)` gives the lineage's rows behind mark i. A `label` goes into the legend."""

    x: np.ndarray
    y: np.ndarray
    colour: int = field(default=0, kw_only=True)
    label: str = field(default="", kw_only=True)
    cells: Callable[[int], np.ndarray] | None = field(default=None, kw_only=True)

    @property
    def empty(self) -> bool:
        return not np.isfinite(self.y).any()

    def paint(self, ink: str) -> str:
        return ink if self.colour == INK else COLOURS[self.colour % len(COLOURS)]

    def offsets(self, x: float, y: float) -> tuple[np.ndarray, np.ndarray]:
        return self.x - x, self.y - y


@dataclass(frozen=True, eq=False)
class Line(Marks):
    """It is broken at each NaN."""

    dashed: bool = False


class Dots(Marks):
    pass


@dataclass(frozen=True, eq=False)
class Bars(Marks):
    """Centred on x, from `bottom` up to y."""

    width: np.ndarray | float = 0.8
    bottom: np.ndarray | float = 0.0

    def offsets(self, x: float, y: float) -> tuple[np.ndarray, np.ndarray]:
        aside = (np.abs(self.x - x) - self.width / 2).clip(0)
        return np.where(self.y > self.bottom, aside, np.nan), np.clip(y, self.bottom, self.y) - y


@dataclass(frozen=True, eq=False)
class Chart:
    """
    Attributes
    ----------
    categories : names for x = 0, 1, …
    y_scale : "zero" shows 0, "tight" need not, and "none" has no axis.
    profile : the one series that stands for this movie when several share a plot, and its y label.
    """

    title: str
    x_label: str
    y_label: str
    marks: tuple[Marks, ...]
    caption: str = ""
    categories: tuple[str, ...] = ()
    y_scale: str = "zero"
    profile: tuple[Marks, str] | None = None

    @property
    def empty(self) -> bool:
        return all(marks.empty for marks in self.marks)

    def pick(self, x: float, y: float, per_x: float, per_y: float) -> tuple[Marks, int] | None:
        """The mark with cells that a click means, on a screen with these pixels for each unit."""
        nearest, least = None, float(_CLICK_REACH)
        for marks in self.marks:
            if marks.cells and len(marks.x):
                across, up = marks.offsets(x, y)
                apart = np.nan_to_num(np.hypot(across * per_x, up * per_y), nan=np.inf)
                if apart.min() < least:
                    nearest, least = (marks, int(apart.argmin())), apart.min()
        return nearest

    def detached(self) -> "Chart":
        """Without the ways back to the cells, which keep the whole lineage in memory."""
        return replace(self, marks=tuple(replace(marks, cells=None) for marks in self.marks))


def strokes(x0: np.ndarray, y0: np.ndarray, x1: np.ndarray, y1: np.ndarray, colour: int) -> Line:
    """Separate straight lines."""
    x, y = (
        np.column_stack([a, b, np.full(len(a), np.nan)]).ravel() for a, b in ((x0, x1), (y0, y1))
    )
    return Line(x, y, colour=colour)


def bin_count(values: int) -> int:
    return int(np.clip(2 * values**0.5, 6, 30))


def whole_bins(low: int, high: int, most: int) -> np.ndarray:
    """Edges of equally wide bins for these whole numbers, so that none holds more of them."""
    width = max(-(-(high - low + 1) // most), 1)
    return np.arange(low, high + width + 1, width) - 0.5


def middles(edges: np.ndarray) -> np.ndarray:
    return (edges[1:] + edges[:-1]) / 2


def bin_of(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """For equally wide bins. The last one also takes all that is beyond it."""
    return np.minimum((values - edges[0]) / (edges[1] - edges[0]), len(edges) - 2).astype(int)
