"""Writing TrackMate's XML. A tree is one of its tracks, and a cell without links a bare spot."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np

from napari_lineage.files import replacing
from napari_lineage.formats.contents import Contents
from napari_lineage.formats.marks import TEXTS
from napari_lineage.formats.trackmate.parsing import FEATURES, TEXT_ELEMENT
from napari_lineage.lineage import Lineage
from napari_lineage.monitor import Monitor

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DIMENSIONS = {f"POSITION_{axis}": "POSITION" for axis in "XYZ"}
_DIMENSIONS |= {"POSITION_T": "TIME", "RADIUS": "LENGTH", "AREA": "AREA", "QUALITY": "QUALITY"}
_ROWS_AT_ONCE = 10_000


def write(contents: Contents, path: Path, monitor: Monitor) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(_document(contents, monitor, f"Writing {path.name}"))


def _document(contents: Contents, monitor: Monitor, stage: str) -> Iterator[str]:
    lineage, calibration = contents.lineage, contents.calibration
    space = "micrometer" if calibration.pixel_size else "pixel"
    time = "minute" if calibration.interval else "frame"
    features = _features(contents, np.empty(0, int))
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<TrackMate version="7.11.1">\n<Log />\n'
    yield f'<Model spatialunits="{space}" timeunits="{time}">\n<FeatureDeclarations>\n'
    yield _declared("Spot", {name: v.dtype.kind != "f" for name, v in features.items()})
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


def _features(contents: Contents, rows: np.ndarray) -> dict[str, np.ndarray]:
    lineage, calibration = contents.lineage, contents.calibration
    size, ones = calibration.pixel_size or 1, np.ones(len(rows))
    decimals = 4 - min(int(np.floor(np.log10(size))), 0)
    t, (y, x) = lineage.t[rows], lineage.yx[rows].T.astype(float) * size
    columns = {name: lineage.columns[name][rows] for name in FEATURES if name in lineage.columns}
    features = {
        "FRAME": t,
        "POSITION_X": x.round(decimals),
        "POSITION_Y": y.round(decimals),
        "POSITION_Z": 0 * ones,
        "POSITION_T": (ones * t * (calibration.interval or 1)).round(8),
        "RADIUS": (ones * contents.radii(rows) * size).round(decimals),
        "QUALITY": np.nan_to_num(ones * columns.get("confidence", 1), nan=1).round(4),
        "VISIBILITY": ones.astype(int),
    }
    if "area" in columns:
        features["AREA"] = (ones * columns.pop("area") * size**2).round(2 * decimals - 4)
    for name, values in columns.items():
        is_whole = values.dtype.kind != "f"
        features[name.upper()] = values.astype(int) if is_whole else (ones * values).round(4)
    return features


def _declared(kind: str, is_whole: dict[str, bool]) -> str:
    lines = [
        f'<Feature feature="{key}" name="{name}" shortname="{name}" '
        f'dimension="{_DIMENSIONS.get(key, "NONE")}" isint="{str(whole).lower()}" />\n'
        for key, whole in is_whole.items()
        for name in [key.replace("_", " ").capitalize()]
    ]
    return f"<{kind}Features>\n{''.join(lines)}</{kind}Features>\n"


def _spots(contents: Contents) -> Iterator[tuple[int, str]]:
    """With how many are done."""
    t = contents.lineage.t
    order = np.argsort(t, kind="stable")
    for start, rows, firsts in _in_blocks(order, t):
        features = _features(contents, rows)
        spot = '<Spot ID="%s" name="ID%s" ' + "".join(f'{key}="%s" ' for key in features) + "/>\n"
        columns = [values.tolist() for values in (rows, rows, *features.values())]
        lines = [spot % values for values in zip(*columns, strict=True)]
        for at in firsts:
            end = "</SpotsInFrame>\n" * bool(start + at)
            lines[at] = f'{end}<SpotsInFrame frame="{t[rows[at]]}">\n{lines[at]}'
        yield start, "".join(lines).replace('"nan"', '"NaN"')  # as Java spells it
    yield len(order), "</SpotsInFrame>\n" * bool(len(order))


def _tracks(lineage: Lineage) -> Iterator[str]:
    children = np.flatnonzero(lineage.parent >= 0)
    children = children[np.argsort(lineage.tree[children], kind="stable")]
    names, index = lineage.columns.get("name"), 0
    yield "<AllTracks>\n"
    for _, rows, firsts in _in_blocks(children, lineage.tree):
        lines = [
            f'<Edge SPOT_SOURCE_ID="{parent}" SPOT_TARGET_ID="{child}" LINK_COST="-1.0" />\n'
            for parent, child in zip(lineage.parent[rows].tolist(), rows.tolist(), strict=True)
        ]
        for at in firsts:
            name = _quoted((names is not None and names[rows[at]]) or f"Track_{index}")
            track = f'<Track name={name} TRACK_ID="{index}" TRACK_INDEX="{index}">\n'
            lines[at], index = "</Track>\n" * bool(index) + track + lines[at], index + 1
        yield "".join(lines)
    yield "</Track>\n" * bool(index) + "</AllTracks>\n<FilteredTracks>\n"
    yield from (f'<TrackID TRACK_ID="{number}" />\n' for number in range(index))
    yield "</FilteredTracks>\n"


def _in_blocks(rows: np.ndarray, group: np.ndarray) -> Iterator[tuple[int, np.ndarray, list[int]]]:
    """Where each block starts, its rows, and which of them are the first of their group."""
    is_first = np.diff(group[rows], prepend=-1) != 0
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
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
