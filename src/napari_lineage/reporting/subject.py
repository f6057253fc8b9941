"""A lineage, with all that is known of its movie and of how it came about."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import numpy as np

from napari_lineage import exchange
from napari_lineage.analysis.measures import Statistics
from napari_lineage.analysis.report import Provenance
from napari_lineage.analysis.scope import Scope
from napari_lineage.formats.contents import preferring
from napari_lineage.lineage import Lineage
from napari_lineage.lineage.conversion import lineage_of
from napari_lineage.lineage.forest import Forest
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie
from napari_lineage.movie.frames import origin_of
from napari_lineage.project import Facts, MovieReference, read_project
from napari_lineage.project.places import SUFFIX
from napari_lineage.settings import Calibration, DetectionSettings, Settings


@dataclass(frozen=True, eq=False)
class Subject:
    lineage: Lineage
    calibration: Calibration = field(default_factory=Calibration)
    shape: tuple[int, int, int] | None = None
    provenance: Provenance = field(default_factory=Provenance)
    movie: MovieReference | None = None

    @classmethod
    def of(
        cls,
        forest: Forest,
        facts: Facts,
        *,
        assess: bool = False,
        known_errors: float | None = None,
    ) -> "Subject":
        """`assess` adds the errors expected, which take longer than all measures unless known."""
        provenance = _provenance(forest, facts)
        if assess and provenance.method:
            from napari_lineage.proofreading.risk import expected_errors

            errors = expected_errors(forest) if known_errors is None else known_errors
            provenance = replace(provenance, expected_errors=errors)
        return cls(
            lineage_of(forest), facts.calibration, forest.basis.shape, provenance, facts.movie
        )

    @classmethod
    def read(
        cls,
        source: Path | Lineage,
        calibration: Calibration | None = None,
        monitor: Monitor | None = None,
        *,
        over: Movie | None = None,
        assess: bool = False,
    ) -> "Subject":
        """`calibration` wins over the file's. `over` is a movie that it must lie over."""
        calibration = calibration or Calibration()
        if isinstance(source, Lineage):
            return cls(source, calibration)
        if source.suffix.lower() == SUFFIX:
            forest, facts = read_project(source)
            known = preferring(calibration, facts.calibration)
            return cls.of(forest, replace(facts, calibration=known), assess=assess)
        found = exchange.noted(exchange.load(source, calibration, over, monitor=monitor), monitor)
        known = preferring(found.calibration, Calibration(1.0 if found.unscaled else None))
        return cls(found.lineage, known, found.shape)

    @property
    def origin(self) -> tuple[int, int, int]:
        """Of a part of a movie. Files count frames and pixels in the whole."""
        return origin_of(self.movie.options if self.movie else {})

    def measure(self, scope: Scope | None = None, monitor: Monitor | None = None) -> Statistics:
        return Statistics(
            self.lineage,
            self.calibration,
            shape=self.shape,
            origin=self.origin,
            scope=scope,
            monitor=monitor,
        )


def _provenance(forest: Forest, facts: Facts) -> Provenance:
    if np.isnan(forest.score).all():  # only detections have scores, so it was imported
        return Provenance(corrections=facts.corrections)
    detected = forest.basis.calibrated or facts.detection != DetectionSettings()
    found = _described(facts.detection) if detected else "given detections"
    if facts.movie and facts.movie.labels:
        found = "label images"
    method = f"{found} and {_described(facts.tracing)}"
    return Provenance(method, facts.version, facts.corrections)


def _described(settings: Settings) -> str:
    """Such as "the default tracer (longest gap 3 frames)". The first setting names the kind."""
    texts = []
    for i, setting in enumerate(fields(settings)):
        value, about = getattr(settings, setting.name), setting.metadata
        label = about["label"].lower()
        if value == setting.default:
            texts.append("" if i else f"the default {label}")
        elif "choices" in about:
            chosen = about["choices"].get(value, Path(value).name)
            texts.append(f"{'' if i else 'the '}{label} “{chosen}”")
        else:
            text = Path(value).name if isinstance(value, str) else f"{value:g}"
            texts.append(f"{label} {text} {about.get('unit', '')}".strip())
    kind, *changed = filter(None, texts)
    return f"{kind} ({', '.join(changed)})" if changed else kind
