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
    lineage, calibration, features = contents.lineage, contents.calibration, _features(contents)
    space = "micrometer" if calibration.pixel_size else "pixel"
    time = "minute" if calibration.interval else "frame"
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<TrackMate version="7.11.1">\n<Log />\n'
    yield f'<Model spatialunits="{space}" timeunits="{time}">\n<FeatureDeclarations>\n'
    yield _declared("Spot", {name: v.dtype.kind != "f" for name, v in features.items()})
    yield _declared("Edge", {"SPOT_SOURCE_ID": True, "SPOT_TARGET_ID": True, "LINK_COST": False})
    yield _declared("Track", {"TRACK_ID": True, "TRACK_INDEX": True})
    yield f'</FeatureDeclarations>\n<AllSpots nspots="{len(lineage)}">\n'
    yield from _spots(lineage, features, monitor, stage)
    yield "</AllSpots>\n"
    yield from _tracks(lineage)
    yield "</Model>\n"
    yield _settings(contents)
    yield '<GUIState state="ConfigureViews" />\n'
    yield from _texts(lineage)
    yield "</TrackMate>\n"


def _features(contents: Contents) -> dict[str, np.ndarray]:
    lineage, calibration = contents.lineage, contents.calibration
    size, ones = calibration.pixel_size or 1, np.ones(len(lineage))
    digits = 4 - min(int(np.floor(np.log10(size))), 0)
    y, x = (lineage.yx * size).T.astype(float).round(digits)
    features = {"FRAME": lineage.t, "POSITION_X": x, "POSITION_Y": y, "POSITION_Z": 0 * ones}
    features["POSITION_T"] = (ones * lineage.t * (calibration.interval or 1)).round(8)
    features["RADIUS"] = (contents.radii() * size).round(digits)
    features["QUALITY"] = np.nan_to_num(lineage.columns.get("confidence", ones), nan=1)
    features["QUALITY"] = features["QUALITY"].astype(float).round(4)
    features["VISIBILITY"] = ones.astype(int)
    for name in filter(lineage.columns.__contains__, FEATURES):
        values = lineage.columns[name]
        if name == "area":
            features["AREA"] = (values.astype(float) * size**2).round(2 * digits - 4)
        else:
            whole = values.dtype.kind != "f"
            features[name.upper()] = values.astype(int) if whole else values.astype(float).round(4)
    return features


def _declared(kind: str, is_whole: dict[str, bool]) -> str:
    lines = [
        f'<Feature feature="{key}" name="{name}" shortname="{name}" '
        f'dimension="{_DIMENSIONS.get(key, "NONE")}" isint="{str(whole).lower()}" />\n'
        for key, whole in is_whole.items()
        for name in [key.replace("_", " ").capitalize()]
    ]
    return f"<{kind}Features>\n{''.join(lines)}</{kind}Features>\n"


def _spots(
    lineage: Lineage, features: dict[str, np.ndarray], monitor: Monitor, stage: str
) -> Iterator[str]:
    template = '<Spot ID="%s" name="ID%s" ' + "".join(f'{name}="%s" ' for name in features) + "/>\n"
    order, frame = np.argsort(lineage.t, kind="stable"), None
    for start in range(0, len(order), _ROWS_AT_ONCE):
        monitor.step(stage, start, len(order))
        rows, lines = order[start : start + _ROWS_AT_ONCE], []
        ids, values = rows.tolist(), [column[rows].tolist() for column in features.values()]
        for t, spot in zip(
            lineage.t[rows].tolist(), zip(ids, ids, *values, strict=True), strict=True
        ):
            if t != frame:
                lines += ["</SpotsInFrame>\n"] * (frame is not None)
                lines.append(f'<SpotsInFrame frame="{t}">\n')
                frame = t
            lines.append(template % spot)
        yield "".join(lines).replace('"nan"', '"NaN"')  # as Java spells it
    yield "</SpotsInFrame>\n" * (frame is not None)


def _tracks(lineage: Lineage) -> Iterator[str]:
    children = np.flatnonzero(lineage.parent >= 0)
    children = children[np.argsort(lineage.tree[children], kind="stable")]
    starts = np.flatnonzero(np.diff(lineage.tree[children], prepend=0)).tolist()
    names = lineage.columns.get("name", np.full(len(lineage), ""))
    edges = [
        f'<Edge SPOT_SOURCE_ID="{parent}" SPOT_TARGET_ID="{child}" LINK_COST="-1.0" />\n'
        for parent, child in zip(lineage.parent[children].tolist(), children.tolist(), strict=True)
    ]
    yield "<AllTracks>\n"
    for index, (start, stop) in enumerate(zip(starts, [*starts[1:], len(edges)], strict=False)):
        name = _quoted(names[children[start]] or f"Track_{index}")
        yield f'<Track name={name} TRACK_ID="{index}" TRACK_INDEX="{index}">\n'
        yield "".join(edges[start:stop]) + "</Track>\n"
    yield "</AllTracks>\n<FilteredTracks>\n"
    yield from (f'<TrackID TRACK_ID="{index}" />\n' for index in range(len(starts)))
    yield "</FilteredTracks>\n"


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
