"""The movie with its tracks drawn on, as MP4."""

import colorsys
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from napari_lineage.analysis.measures import Statistics
from napari_lineage.analysis.units import shown
from napari_lineage.errors import LineageError
from napari_lineage.files import check_not_input, replacing
from napari_lineage.monitor import Monitor
from napari_lineage.movie import Movie

_SIGN = "Tracks drawn by napari-lineage"
_SIDES = (720, 2160)  # of the longer side: small movies are enlarged, and large ones reduced
_QUALITY = {"crf": "22", "preset": "veryfast"}
_RATE, _TAIL = 12, 12  # frames a second; frames
_LARGEST_DOT = 4.0  # its radius in the video's pixels


def write_film(
    movie: Movie, s: Statistics, path: Path, monitor: Monitor, palette: np.ndarray | None = None
) -> None:
    """The cells in scope, with tails, a clock and a scale bar. `palette` has RGB from 0 to 1."""
    frames = [t for t in s.cells.frames.tolist() if t < len(movie)]
    check_film(path, movie)
    if not frames:
        raise LineageError("The time range holds no frames. Widen it.")
    sides = np.array(movie.shape[:0:-1])
    zoom = np.clip(sides.max(), *_SIDES) / sides.max()
    width, height = size = (2 * np.ceil(sides * zoom / 2).astype(int)).tolist()  # even, for H.264
    trails = _Trails(s, size, size / sides, palette)
    low, high = _contrast(
        [movie.frame(t) for t in np.quantile(frames, [0, 0.5, 1]).astype(int).tolist()]
    )

    with replacing(path) as scratch, av.open(str(scratch), "w") as file:
        file.metadata["comment"] = _SIGN
        layout = {"width": width, "height": height, "pix_fmt": "yuv420p"}
        stream = file.add_stream("h264", _RATE, options=_QUALITY, **layout)
        stream.codec_context.thread_type = "AUTO"  # one frame is encoded while the next is drawn
        for done, t in enumerate(frames):
            monitor.step("Writing the video", done, len(frames))
            grey = (movie.frame(t).astype(np.float32) - low) * (255 / (high - low))
            picture = Image.fromarray(np.fmin(np.fmax(grey, 0), 255).astype(np.uint8))
            picture = picture.resize((width, height), Image.Resampling.BILINEAR).convert("RGBA")
            picture = Image.fromarray(trails.drawn_on(np.array(picture), done))
            _annotate(picture, t, s, width / sides[0])
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture), "rgba")))
        file.mux(stream.encode())


def check_film(path: Path, movie: Movie) -> None:
    if path.suffix.lower() != ".mp4":
        raise LineageError(f"{path.name} is not the name of a video. End it with .mp4.")
    check_not_input(path, movie.path)


def is_film(path: Path) -> bool:
    """Whether `write_film` made this video."""
    try:
        with av.open(str(path)) as file:
            return file.metadata.get("comment") == _SIGN
    except (av.FFmpegError, OSError, ValueError):
        return False


class _Trails:
    """Draws all cells of a frame at once; Pillow takes a call for each."""

    def __init__(
        self, s: Statistics, size: list[int], zoom: np.ndarray, palette: np.ndarray | None
    ) -> None:
        self._cells, self._size, self._zoom = s.cells, size, zoom
        if palette is None:
            palette = np.array([colorsys.hsv_to_rgb(i * 0.382 % 1, 0.8, 1) for i in range(21)])
        self._colours = _packed(palette[:, :3])
        rows = np.flatnonzero(s.cells.inside)
        rows = rows[np.argsort(s.cells.t[rows], kind="stable")]
        self._by_frame = np.split(rows, s.growth.counts.cumsum())
        spacing = np.sqrt(np.prod(size) / s.growth.counts.max(initial=1))
        self._radius = float(np.clip(spacing / 6, 1, _LARGEST_DOT))

    def drawn_on(self, rgba: np.ndarray, frame: int) -> np.ndarray:
        """`frame` counts from the first in scope."""
        cells, canvas, tails = self._cells, rgba.view(np.uint32).ravel(), [self._by_frame[frame]]
        for _ in range(_TAIL):
            earlier = cells.parent[tails[-1]]
            tails.append(np.where(earlier >= 0, earlier, tails[-1]))
        colour = self._colours[cells.lineage.tree[tails[0]] % len(self._colours)]
        y, x = np.moveaxis(cells.yx[np.array(tails)] + 0.5, -1, 0)
        x, y = (
            (a * zoom).clip(0, side)
            for a, zoom, side in zip((x, y), self._zoom, self._size, strict=True)
        )
        place = (x + 1j * y).astype(np.complex64)

        start, step = place[:-1].ravel(), np.diff(place, axis=0).ravel()
        dots = np.ceil(np.abs(step)).astype(int)
        line = np.repeat(np.arange(len(dots)), dots)
        along = (np.arange(len(line)) - (dots.cumsum() - dots)[line]) / dots[line]
        pen = [0, 1, 1j, 1 + 1j] if self._radius > 3 else [0j]
        self._stamp(
            canvas, start[line] + along * step[line], pen, colour[line % max(len(colour), 1)]
        )
        if self._radius > 2:
            self._stamp(canvas, place[0], _disc(self._radius + 0.5), _packed(np.zeros((1, 3))))
        self._stamp(canvas, place[0], _disc(max(self._radius - 0.5, 1)), colour)
        return rgba

    def _stamp(
        self, canvas: np.ndarray, places: np.ndarray, pen: list[complex], colours: np.ndarray
    ) -> None:
        (width, height), x, y = (
            self._size,
            places.real.astype(np.int32),
            places.imag.astype(np.int32),
        )
        for offset in pen:
            across, down = x + int(offset.real), y + int(offset.imag)
            canvas[down.clip(0, height - 1) * width + across.clip(0, width - 1)] = colours


def _disc(radius: float) -> list[complex]:
    reach = range(-int(radius), int(radius) + 1)
    return [complex(x, y) for x in reach for y in reach if np.hypot(x, y) <= radius]


def _packed(rgb: np.ndarray) -> np.ndarray:
    """Each colour as one opaque pixel."""
    rgba = np.rint(255 * np.column_stack([rgb, np.ones(len(rgb))])).astype(np.uint8, order="C")
    return rgba.view(np.uint32).ravel()


def _contrast(frames: list[np.ndarray]) -> tuple[float, float]:
    """The median of each end, so that one blank frame does no harm."""
    known = [frame[np.isfinite(frame)].astype(np.float32) for frame in frames]
    ends = [np.quantile(values, [0.0005, 0.9995]) for values in known if values.size]
    low, high = np.median(ends or [np.arange(2)], 0).tolist()
    return low, high if high > low else low + 1


def _annotate(picture: Image.Image, t: int, s: Statistics, zoom: float) -> None:
    (width, height), em, units = picture.size, max(picture.size) // 40, s.units
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(em)
    length = 10.0 ** np.floor(np.log10(width / zoom * units.pixel / 4))
    left = width - em - length / units.pixel * zoom
    pen.rectangle((left, height - 1.3 * em, width - em, height - em), "white", "black")
    time = s.time(np.array(t))
    clock = f"{time:.2f} h" if units.has_interval else f"Frame {time:.0f}"
    scale = shown(length, units.length.replace("µ", "u"))  # Pillow's own font has no µ
    labels = ((em, em), clock, "la"), ((width - em, height - 1.6 * em), scale, "rd")
    for place, text, anchor in labels:
        pen.text(place, text, "white", font, anchor, stroke_width=2, stroke_fill="black")
