"""What a project says besides its lineage: the movie, the calibration and the settings."""

import hashlib
import os
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from napari_lineage.errors import LineageError
from napari_lineage.movie import Movie, open_movie
from napari_lineage.settings import Calibration, DetectionSettings, TracingSettings


@dataclass(frozen=True)
class MovieReference:
    """
    Attributes
    ----------
    path : None for a movie that was only in memory.
    options : for `open_movie`.
    fingerprint : tells this movie from another of the same name.
    labels : whether it is a stack of label images.
    whole_shape : of the movie that this is a part of. Older projects lack it.
    """

    name: str
    shape: tuple[int, int, int]
    fingerprint: str
    path: Path | None = None
    options: dict[str, Any] = field(default_factory=dict)
    labels: bool = False
    whole_shape: tuple[int, int, int] | None = None

    @classmethod
    def of(cls, movie: Movie, *, labels: bool = False) -> "MovieReference":
        path, fingerprint = movie.path and movie.path.absolute(), _fingerprint(movie)
        return cls(
            movie.name, movie.shape, fingerprint, path, movie.options, labels, movie.whole_shape
        )

    def open(self, path: Path | None = None) -> Movie:
        """From where it was, or from `path`."""
        path = path or self.path
        if path is None or not os.path.exists(path):  # noqa: PTH110 - or in a forbidden folder
            raise LineageError(f"The project's movie, {path or self.name}, is missing.")
        movie = open_movie(path, **self.options)
        if not self.matches(movie):
            raise LineageError(f"{path.name} is not the movie that this project was traced on.")
        return movie

    def matches(self, movie: Movie) -> bool:
        return movie.shape == self.shape and _fingerprint(movie) == self.fingerprint


def _fingerprint(movie: Movie) -> str:
    digest = hashlib.sha256(repr(tuple(map(int, movie.shape))).encode())
    for t in (0, len(movie) // 2):
        frame = movie.frame(t)
        step = max(min(frame.shape) // 256, 1)
        digest.update(frame[::step, ::step].astype("<f4").tobytes())
    return digest.hexdigest()[:24]


@dataclass(frozen=True)
class Facts:
    """
    Attributes
    ----------
    focus : the one that the detector used, whether it was set or found; 0 for none.
    complete : boxes (frame, top, left, bottom, right) in which every cell is marked.
    corrections : how many edits the history holds. The project counts them.
    """

    movie: MovieReference | None = None
    calibration: Calibration = field(default_factory=Calibration)
    detection: DetectionSettings = field(default_factory=DetectionSettings)
    tracing: TracingSettings = field(default_factory=TracingSettings)
    focus: float = 0.0
    complete: tuple[tuple[float, ...], ...] = ()
    version: str = field(default_factory=lambda: version("napari-lineage"))
    corrections: int = 0

    @property
    def traced_with(self) -> dict[str, Any]:
        """The plain facts that belong to one tracing, and go with it when it is undone."""
        plain = asdict(self)
        return {name: plain[name] for name in ("detection", "tracing", "focus", "version")}

    def to_plain(self, folder: Path) -> dict[str, Any]:
        """The movie is also given relative to the project's `folder`, so both can be moved."""
        plain = asdict(self)
        del plain["corrections"]
        if self.movie and (path := self.movie.path):
            same_drive = path.drive == folder.drive
            relative = Path(os.path.relpath(path, folder)) if same_drive else path
            plain["movie"] |= {"path": str(path), "relative": relative.as_posix()}
        return plain

    @classmethod
    def from_plain(cls, plain: dict[str, Any], folder: Path) -> "Facts":
        movie = None
        if stored := plain["movie"]:
            movie = MovieReference(
                stored["name"],
                tuple(stored["shape"]),
                stored["fingerprint"],
                None,
                stored["options"],
                stored["labels"],
                tuple(stored["whole_shape"]) if stored.get("whole_shape") else None,
            )
            if stored["path"]:
                paths = Path(os.path.normpath(folder / stored["relative"])), Path(stored["path"])
                movie = replace(movie, path=next(filter(os.path.exists, paths), paths[1]))
        return cls(
            movie,
            Calibration(**plain["calibration"]),
            DetectionSettings(**plain["detection"]),
            TracingSettings(**plain["tracing"]),
            plain["focus"],
            tuple(map(tuple, plain["complete"])),
            plain["version"],
        )
