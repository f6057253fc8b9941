"""Draw a chart with matplotlib."""

import io
import threading
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from napari_lineage.analysis.plots.chart import FIGURE_KINDS, Bars, Chart, Dots, Line, Marks
from napari_lineage.errors import LineageError
from napari_lineage.files import replacing

_INK = "#30343b"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays editable
    "pdf.fonttype": 42,
    "svg.hashsalt": "napari-lineage",
    "text.parse_math": False,  # a $ in a condition's name is just that
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "agg.path.chunksize": 10_000,
}
_STYLING = threading.Lock()  # matplotlib's style is global


def save_figure(chart: Chart, path: Path) -> None:
    kind = path.suffix.lower().lstrip(".")
    if kind not in FIGURE_KINDS:
        raise LineageError(f"{path.name} is no kind of figure. End it with .svg, .pdf or .png.")
    with replacing(path) as scratch:
        scratch.write_bytes(rendered(chart, kind))


def rendered(chart: Chart, kind: str, *, on_page: bool = False) -> bytes:
    """A page gives the title itself, and the key to many conditions."""
    file = io.BytesIO()
    with _STYLING, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        if kind == "svg":  # whose reader brings the fonts
            warnings.filterwarnings("ignore", "Glyph .* missing")
        tall = chart.y_scale == "none"
        figure = Figure((7.6, 4.6) if tall else (3.8, 2.8), layout="constrained")
        _draw(chart, figure.add_subplot(title="" if on_page else chart.title), 3 if on_page else 8)
        figure.savefig(file, format=kind, dpi=300, metadata={"Date": None} if kind == "svg" else {})
    return file.getvalue()


def _draw(chart: Chart, axes: Axes, longest_legend: int) -> None:
    dots = sum(len(marks.x) for marks in chart.marks if isinstance(marks, Dots))
    artists = [_artist(marks, axes, dots) for marks in chart.marks]
    drawn = [pair for pair in zip(chart.marks, artists, strict=True) if not pair[0].empty]
    named = {marks.label: artist for marks, artist in drawn if marks.label}
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    if chart.empty:
        axes.set(xticks=[], yticks=[])
        axes.text(0.5, 0.5, "Nothing to show", ha="center", transform=axes.transAxes)
        return
    if 0 < len(named) <= longest_legend:
        axes.legend(named.values(), [_cut(name) for name in named], frameon=False, fontsize=8)
    if names := [_cut(name) for name in chart.categories]:
        slant: dict[str, Any] = {"rotation": 40, "ha": "right"}
        crowded = len(names) * max(map(len, names)) > 40
        axes.set_xticks(range(len(names)), names, **(slant if crowded else {}))
        axes.set_xlim(-0.6, len(names) - 0.4)
    elif not any(np.any(marks.x % 1) for marks in chart.marks):
        axes.locator_params("x", integer=True, min_n_ticks=1)
    if chart.y_scale == "zero":
        axes.set_ylim(0, max(axes.get_ylim()[1], 1.05 * axes.dataLim.y1, 1e-9))
    elif chart.y_scale == "none":
        axes.set_yticks([])
        axes.spines.left.set_visible(False)


def _artist(marks: Marks, axes: Axes, dots: int) -> Any:
    colour = marks.paint(_INK)
    if isinstance(marks, Bars):
        heights = marks.y - marks.bottom
        return axes.bar(marks.x, heights, marks.width, marks.bottom, color=colour)
    if isinstance(marks, Line):
        style, width = ("--", 0.9) if marks.dashed else ("-", 1.3)
        return axes.plot(marks.x, marks.y, style, color=colour, linewidth=width)[0]
    size = np.clip(30 / max(dots, 1) ** 0.5, 2.5, 5.5)
    return axes.plot(marks.x, marks.y, "o", color=colour, markersize=size, mew=0, alpha=0.85)[0]


def _cut(name: str) -> str:
    name = "".join(c if c.isprintable() else " " for c in name)
    return name if len(name) <= 24 else f"{name[:11]}…{name[-12:]}"
