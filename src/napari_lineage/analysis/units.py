"""µm and hours where the movie is calibrated, and pixels and frames where it is not."""

from dataclasses import dataclass

import numpy as np

from napari_lineage.settings import Calibration


@dataclass(frozen=True)
class Units:
    pixel: float  # in `length`
    length: str
    frame: float  # in `time`
    time: str

    @classmethod
    def of(cls, calibration: Calibration) -> "Units":
        size, minutes = calibration.pixel_size, calibration.interval
        length = (size, "µm") if size else (1.0, "px")
        return cls(*length, *((minutes / 60, "h") if minutes else (1.0, "frame")))

    @property
    def has_pixel_size(self) -> bool:
        return self.length != "px"

    @property
    def has_interval(self) -> bool:
        return self.time != "frame"

    @property
    def names(self) -> tuple[str, str]:
        return self.length, self.time

    def label(self, pattern: str) -> str:
        """Fill in {length}, {time} and its plural {times}."""
        times = self.time if self.has_interval else "frames"
        return pattern.format(length=self.length, time=self.time, times=times)

    def column(self, name: str, unit: str) -> str:
        """A table's header, such as speed_um_per_h."""
        unit = self.label(unit).replace("µ", "u").replace("²", "2").replace("%", "percent")
        return "_".join([name, *unit.replace("/", " per ").split()])


def shown(value: float, unit: str = "", *, sign: bool = False, zeros: bool = False) -> str:
    """Three significant digits, but whole numbers in full; a dash for what is unknown.

    With `zeros`, 11.0 does not become 11.
    """
    if not np.isfinite(value):
        return "–"
    if abs(value) >= 100:
        text = f"{value:,.0f}"
    else:
        value = float(f"{round(value, 9) + 0.0:.3g}")
        text = np.format_float_positional(value, trim="-")
        if zeros and value:
            text = f"{value:.{2 - int(np.floor(np.log10(abs(value))))}f}"
    return f"{'+' if sign and value > 0 else ''}{text.replace('-', '−')} {unit}".strip()


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
