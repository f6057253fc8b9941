"""Writing TrackMate's XML. A tree is one of its tracks, and a cell without links a bare spot."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np

from napari_lineage.files import replacing
from napari_lineage.formats.contents import Contents
from napari_lineage.formats.lines import LINES_AT_ONCE, lines, numbers
from napari_lineage.formats.marks import TEXTS
from napari_lineage.formats.trackmate.parsing import FEATURES, TEXT_ELEMENT
from napari_lineage.lineage import Lineage
from napari_lineage.monitor import Monitor

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DIMENSIONS = {f"POSITION_{axis}": "POSITION" for axis in "XYZ"}
_DIMENSIONS |= {"POSITION_T": "TIME", "RADIUS": "LENGTH", "AREA": "AREA", "QUALITY": "QUALITY"}


def write(contents: Contents, path: Path, monitor: Monitor) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        for part in _document(contents, monitor, f"Writing {path.name}"):
            file.write(part.encode() if isinstance(part, str) else part)


def _document(contents: Contents, monitor: Monitor, stage: str) -> Iterator[str | bytes]:
    lineage, calibration = contents.lineage, contents.calibration
    space = "micrometer" if calibration.pixel_size else "pixel"
    time = "minute" if calibration.interval else "frame"
    features = _features(contents, np.empty(0, int))
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<TrackMate version="7.11.1">\n<Log />\n'
    yield f'<Model spatialunits="{space}" timeunits="{time}">\n<FeatureDeclarations>\n'
    yield _declared("Spot", {name: v.dtype.kind != "f" for name, (v, _) in features.items()})
    yield _declared("Edge", {"SPOT_SOURCE_ID": True, "SPOT_TARGET_ID": True, "LINK_COST": False})
    yield _declared("Track", {"TRACK_ID": True, "TRACK_INDEX": True})
    yield f'</FeatureDeclarations>\n<AllSpots nspots="{len(lineage)}">\n'
    for done, spots in _spots(contents):
        monitor.step(stage, done, len(lineage))
        yield spots
    yield "</AllSpots>\n"
    for part in _tracks(lineage):
        monitor.check()
        yield part
    yield "</Model>\n"
    yield _settings(contents)
    yield '<GUIState state="ConfigureViews" />\n'
    yield from _texts(lineage)
    yield "</TrackMate>\n"


def _features(contents: Contents, rows: np.ndarray) -> dict[str, tuple[np.ndarray, int]]:
    """Each with its number of decimals."""
    lineage, calibration = contents.lineage, contents.calibration
    size, ones = calibration.pixel_size or 1, np.ones(len(rows))
    decimals = 4 - min(int(np.floor(np.log10(size))), 0)
    t, (y, x) = lineage.t[rows], lineage.yx[rows].T * float(size)
    columns = {name: lineage.columns[name][rows] for name in FEATURES if name in lineage.columns}
    features = {
        "FRAME": (t, 0),
        "POSITION_X": (x, decimals),
        "POSITION_Y": (y, decimals),
        "POSITION_Z": (0 * ones, 1),
        "POSITION_T": (ones * t * (calibration.interval or 1), 8),
        "RADIUS": (contents.radii(rows) * size, decimals),
        "QUALITY": (np.nan_to_num(columns.get("confidence", ones), nan=1), 4),
        "VISIBILITY": (ones.astype(int), 0),
    }
    if "area" in columns:
        features["AREA"] = columns.pop("area").astype(float) * size**2, 2 * decimals - 4
    return features | {name.upper(): (values, 4) for name, values in columns.items()}


def _declared(kind: str, is_whole: dict[str, bool]) -> str:
    lines = [
        f'<Feature feature="{key}" name="{name}" shortname="{name}" '
        f'dimension="{_DIMENSIONS.get(key, "NONE")}" isint="{str(whole).lower()}" />\n'
        for key, whole in is_whole.items()
        for name in [key.replace("_", " ").capitalize()]
    ]
    return f"<{kind}Features>\n{''.join(lines)}</{kind}Features>\n"


def _spots(contents: Contents) -> Iterator[tuple[int, str | bytes]]:
    """With how many are done."""
    t = contents.lineage.t
    order = np.argsort(t, kind="stable")
    for start, rows, firsts in _in_blocks(order, t):
        opening = {
            at: "</SpotsInFrame>\n" * bool(start + at) + f'<SpotsInFrame frame="{t[rows[at]]}">\n'
            for at in firsts
        }
        parts: list[str | np.ndarray] = ['<Spot ID="', ids := numbers(rows), '" name="ID', ids]
        for name, (values, decimals) in _features(contents, rows).items():
            parts += f'" {name}="', numbers(values, decimals, nan="NaN")  # as Java spells it
        yield start, lines([*parts, '" />\n'], opening)
    yield len(order), "</SpotsInFrame>\n" * bool(len(order))


def _tracks(lineage: Lineage) -> Iterator[str | bytes]:
    children = np.flatnonzero(lineage.parent >= 0)
    children = children[np.argsort(lineage.tree[children], kind="stable")]
    names, index = lineage.columns.get("name"), 0
    yield "<AllTracks>\n"
    for _, rows, firsts in _in_blocks(children, lineage.tree):
        opening = {}
        for at in firsts:
            name = _quoted((names is not None and names[rows[at]]) or f"Track_{index}")
            track = f'<Track name={name} TRACK_ID="{index}" TRACK_INDEX="{index}">\n'
            opening[at], index = "</Track>\n" * bool(index) + track, index + 1
        source = '<Edge SPOT_SOURCE_ID="', numbers(lineage.parent[rows])
        target = '" SPOT_TARGET_ID="', numbers(rows)
        yield lines([*source, *target, '" LINK_COST="-1.0" />\n'], opening)
    yield "</Track>\n" * bool(index) + "</AllTracks>\n<FilteredTracks>\n"
    yield lines(['<TrackID TRACK_ID="', numbers(np.arange(index)), '" />\n'])
    yield "</FilteredTracks>\n"


def _in_blocks(rows: np.ndarray, group: np.ndarray) -> Iterator[tuple[int, np.ndarray, list[int]]]:
    """Where each block starts, its rows, and which of them are the first of their group."""
    is_first = np.diff(group[rows], prepend=-1) != 0
    for start in range(0, len(rows), LINES_AT_ONCE):
        block = slice(start, start + LINES_AT_ONCE)
        yield start, rows[block], np.flatnonzero(is_first[block]).tolist()


def _settings(contents: Contents) -> str:
    (frames, height, width), movie = contents.extent(), contents.movie_path
    size, interval = contents.calibration.pixel_size or 1.0, contents.calibration.interval or 1.0
    name, folder = contents.movie_name, str(movie.absolute().parent) if movie else ""
    return (
        f"<Settings>\n<ImageData filename={_quoted(name)} folder={_quoted(folder)} "
        f'width="{width}" height="{height}" nslices="1" nframes="{frames}" pixelwidth="{size}" '
        f'pixelheight="{size}" voxeldepth="{size}" timeinterval="{interval}" />\n'
        f'<BasicSettings xstart="0" xend="{width - 1}" ystart="0" yend="{height - 1}" zstart="0" '
        f'zend="0" tstart="0" tend="{frames - 1}" />\n'
        '<DetectorSettings DETECTOR_NAME="MANUAL_DETECTOR" RADIUS="5.0" />\n'
        '<InitialSpotFilter feature="QUALITY" value="0.0" isabove="true" />\n'
        '<SpotFilterCollection />\n<TrackerSettings TRACKER_NAME="MANUAL_TRACKER" />\n'
        "<TrackFilterCollection />\n<AnalyzerCollection>\n<SpotAnalyzers />\n<EdgeAnalyzers />\n"
        "<TrackAnalyzers />\n</AnalyzerCollection>\n</Settings>\n"
    )


def _texts(lineage: Lineage) -> Iterator[str]:
    """TrackMate's features are all numbers, so text goes in elements that it passes over."""
    columns = {name: lineage.columns[name] for name in TEXTS if name in lineage.columns}
    for root in np.flatnonzero(lineage.parent < 0).tolist() if columns else ():
        if given := [f"{name}={_quoted(v[root])}" for name, v in columns.items() if v[root]]:
            yield f'<{TEXT_ELEMENT} SPOT_ID="{root}" {" ".join(given)} />\n'


def _quoted(text: str) -> str:
    return quoteattr(_NOT_IN_XML.sub("\ufffd", text))
