"""What a report keeps of each movie. It is small, so a whole plate fits in memory."""

from dataclasses import dataclass

import numpy as np

from napari_lineage.analysis.measures import MEASURES, Statistics
from napari_lineage.analysis.plots import charts_of
from napari_lineage.analysis.plots.chart import Chart
from napari_lineage.analysis.units import Units


@dataclass(frozen=True)
class Provenance:
    """How a lineage came about. An imported one tells none of this."""

    method: str = ""  # such as "the default detector and the default tracer"
    version: str = ""  # that traced it
    corrections: float = np.nan
    expected_errors: float = np.nan


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    condition: str
    provenance: Provenance
    units: Units
    step: float  # the time between a step's ends
    values: dict[str, float]
    counts: dict[str, int]
    ends: tuple[int, int]  # the cells in the first and in the last frame
    confirmed: float  # per cent of the detected cells in scope
    drifts: bool  # so much shared movement was removed that the user should know
    charts: dict[str, Chart]

    def text(self, key: str) -> str:
        return MEASURES[key].text(self.values[key], self.units)

    @classmethod
    def of(
        cls, s: Statistics, name: str, condition: str = "", provenance: Provenance | None = None
    ) -> "Entry":
        cells = s.cells
        counts = {
            "frames": len(cells.frames),
            "cells": int(cells.inside.sum()),
            "tracks": int(s.tracks.seen.sum()),
            "divisions": len(s.growth.mothers),
        }
        confirmed = cells.confirmed[cells.inside & cells.detected]
        return cls(
            name,
            condition,
            provenance or Provenance(),
            s.units,
            s.motion.stride * s.units.frame,
            s.values,
            counts,
            (int(s.growth.counts[:1].sum()), int(s.growth.counts[-1:].sum())),
            100 * confirmed.sum() / max(len(confirmed), 1),
            s.motion.drifts,
            {key: chart.detached() for key, chart in charts_of(s, trees=True).items()},
        )
