"""Lineages as other programs write them."""

import numpy as np
import pytest
from forests import counts
from geff import GeffMetadata
from geff.core_io import write_arrays

from napari_lineage import LineageError, exchange, open_movie
from napari_lineage.formats.headings import ColumnMap, UnclearColumns
from napari_lineage.formats.trackmate import parsing
from napari_lineage.settings import Calibration

SPOTS = """LABEL,ID,TRACK_ID,QUALITY,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME,VISIBILITY
Label,Spot ID,Track ID,Quality,X,Y,Z,T,Frame,Visibility
Label,Spot ID,Track ID,Quality,X,Y,Z,T,Frame,Visibility
,,,(quality),(micron),(micron),(micron),(sec),,
ID12,12,0,9.1,3.0,1.0,0.0,300.0,1,1
ID11,11,0,9.1,2.0,1.0,0.0,0.0,0,1
ID13,13,0,9.1,1.0,2.0,0.0,300.0,1,1
ID14,14,,9.1,8.0,8.0,0.0,300.0,1,1
ID15,15,,0.1,9.0,9.0,0.0,300.0,1,0
"""
EDGES = """LABEL,TRACK_ID,SPOT_SOURCE_ID,SPOT_TARGET_ID,LINK_COST
Label,Track ID,Source spot ID,Target spot ID,Edge cost
Label,Track ID,Source ID,Target ID,Cost
,,,,(cost)
ID11 → ID12,0,11,12,1.0
ID13 → ID11,0,13,11,1.0
"""
MODEL = """<?xml version="1.0" encoding="UTF-8"?>
<TrackMate version="7.13.2"><Model spatialunits="µm" timeunits="sec"><AllSpots>
<Spot ID="1" FRAME="0" POSITION_X="1.0" POSITION_Y="2.0" VISIBILITY="1" AREA="4.0" />
<Spot ID="2" FRAME="2" POSITION_X="2.0" POSITION_Y="2.0" VISIBILITY="1" />
<Spot ID="3" FRAME="0" POSITION_X="5.0" POSITION_Y="5.0" VISIBILITY="1" />
<Spot ID="4" FRAME="1" POSITION_X="5.0" POSITION_Y="5.0" VISIBILITY="1" />
<Spot ID="5" FRAME="1" POSITION_X="7.0" POSITION_Y="7.0" VISIBILITY="0" />
</AllSpots><AllTracks>
<Track name="Mine" TRACK_ID="7"><Edge SPOT_SOURCE_ID="2" SPOT_TARGET_ID="1" /></Track>
<Track name="Track_8" TRACK_ID="8"><Edge SPOT_SOURCE_ID="3" SPOT_TARGET_ID="4" /></Track>
</AllTracks><FilteredTracks><TrackID TRACK_ID="7" /></FilteredTracks></Model>
<Settings><ImageData width="30" height="20" nframes="4" pixelwidth="0.5" pixelheight="0.25"
timeinterval="90.0" /></Settings></TrackMate>"""
PARTICLES = """<Tracks nTracks="2" spaceUnits="micron" frameInterval="2.0" timeUnits="min">
<particle><detection t="1" x="2" y="1" z="0" /><detection t="0" x="1" y="1" z="0" /></particle>
<particle><detection t="1" x="5" y="5" z="0" /></particle></Tracks>"""


@pytest.fixture
def load(tmp_path):
    def load(text, name="a.csv", *more, encoding="utf-8", **options):
        (tmp_path / name).write_text(text, encoding)
        return exchange.load(tmp_path / name, *more, **options)

    return load


@pytest.mark.parametrize(
    "text",
    [
        " ,Track n°,Slice n°,X,Y,Distance\n1,1,1,2,4,-1\n2,1,2,3,5,1.4\n3,2,2,8,9,-1",
        "Image Plane,Elapsed Time,Object #,Frame #,X,Y\n1,00:00.0,1,1,2,4\n2,00:00.1,1,2,3,5\n"
        "2,00:00.1,2,1,8,9",
        ",y,x,mass,size,frame,particle\n0,4,2,70,2,0,0\n1,5,3,70,2,1,0\n2,9,8,70,2,1,1",
        "Cell;Frame;X;Y\nA1;0;2,000;4,000\nA1;1;3,000;5,000\nB;1;8,000;9,000",
        "Track\tTime (min)\tx [µm]\ty [µm]\n1\t0\t1\t2\n1\t5\t1.5\t2.5\n2\t5\t4\t4.5",
        "track time x_nm y_nm\n1 0 1000 2000\n1 1 1500 2500\n2 1 4000 4500",
        "id,t,y,x,parent\n1,0,4,2,0\n2,1,5,3,1\n3,1,9,8,0",
        "track_id,t,y,x,parent_track_id\n4,0,4,2,-1\n5,1,5,3,4\n6,1,9,8,6",
    ],
)
def test_tables_of_tracks(load, text):
    lineage = load(text, "a.csv", Calibration(0.5), encoding="cp1252" if "°" in text else "utf-8")
    lineage = lineage.lineage
    assert (lineage.t.tolist(), lineage.parent.tolist()) == ([0, 1, 1], [-1, 0, -1])
    assert lineage.yx.tolist() == [[4, 2], [5, 3], [9, 8]]


def test_ids_that_recur_are_tracks(load):
    rows = [f"{i} {t} {i} {t} {1 if i > 1 else i}" for i in (1, 2, 3) for t in range(3)]
    text = "\n".join(["ID t x y parent", *rows[:3]]) + "\n"
    text += "\n".join(f"{i} {t} 1 1 1" for i in (2, 3) for t in (3, 4, 5))
    assert counts(load(text, "a.txt").lineage) == (9, 8, 1)


def test_rounded_times_find_their_frames(load):
    frames = [0, 1, 2, 3, 7, 8, 9, 10, 11, 12, *range(14, 400)]
    found = load("track,time (h),x,y\n" + "\n".join(f"1,{t / 12:.3f},1,1" for t in frames))
    assert found.lineage.t.tolist() == frames
    assert found.calibration.interval == pytest.approx(5, rel=1e-3)


def test_micrometres_are_never_taken_for_pixels(load, tmp_path):
    text = "track,frame,x (µm),y (µm),area\n1,0,4,2,3\n"
    alone = load(text)
    assert (alone.calibration.pixel_size, alone.lineage.yx.tolist()) == (1, [[2, 4]])
    assert "taken to be 1 µm" in alone.remarks[0]
    assert load(text, "a.csv", Calibration(0.5)).lineage.columns["area"].tolist() == [12]
    with pytest.raises(LineageError, match="Give the pixel size"):
        load(text, movie=open_movie(np.zeros((2, 9, 9))))
    exchange.save(alone.lineage, tmp_path / "b.csv", pixel_size=2)
    both = exchange.in_same_pixels(tmp_path / "a.csv", tmp_path / "b.csv")
    assert both[0].yx.tolist() == [[1, 2]]
    with pytest.raises(LineageError, match="Give the pixel size"):
        exchange.in_same_pixels(tmp_path / "a.csv", alone.lineage)


@pytest.mark.parametrize(
    ("text", "cause", "columns"),
    [
        ("Zelle;Bild;H;V\n1;0;2,5;4\n1;1;3;5", "columns t, y, x", {"t": "bild", "x": 2, "y": 3}),
        ("1,0,2.5,4\n1,1,3,5", "columns t, y, x", {"t": 1, "x": 2, "y": 3}),
        ("n,t,x,y,x\n1,0,2.5,4,0\n1,1,3,5,0", "two columns for x", {"x": 2}),
        ("n,time,x,y\n1,0,2.5,4\n1,5,3,5", "frames, seconds or minutes", "min"),
        ("n,t,x (a.u.),y (a.u.)\n1,0,2.5,4\n1,1,3,5", "a.u.", "px"),
    ],
)
def test_an_unclear_table_is_read_once_its_columns_are_given(load, text, cause, columns):
    with pytest.raises(UnclearColumns, match=cause):
        load(text)
    units = {"min": {"time_unit": "min"}, "px": {"length_unit": "px"}}
    chosen = ColumnMap(
        {"track": 0} | (columns if isinstance(columns, dict) else {}), **units.get(str(columns), {})
    )
    lineage = load(text, columns=chosen).lineage
    assert (lineage.t.tolist(), lineage.parent.tolist()) == ([0, 1], [-1, 0])
    assert lineage.yx.tolist() == [[4, 2.5], [5, 3]]


def test_frames_from_one_get_a_remark_unless_the_first_is_given(load):
    assert "begins at frame 1" in load("track,frame,x,y\n1,1,2,2").remarks[0]
    told = load("track,frame,x,y\n1,1,2,2", columns=ColumnMap(first_frame=1))
    assert (told.lineage.t.tolist(), told.remarks) == ([0], ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("track,t,x,y\n1,0,1,1\n\n1,0,2,2", "Line 4 .* repeats a frame of its track"),
        ("id,t,x,y,parent\n1,0,1,1,-1\n2,1,1,1,3\n3,2,1,1,2", "Line 3 .* cycle"),
        ("id,t,x,y,parent\n1,0,1,1,1", "Line 2 .* cycle"),
        ("track,t,x,y,mother\n1,0,1,1,2\n2,1,1,1,1", "Line 2 .* cycle"),
        ("track,t,x,y,mother\n1,0,1,1,\n2,1,1,1,5", "Line 3 .* not in the table"),
        ("track,t (s),x,y\n1,0,1,1\n1,10,1,1\n1,20,1,1\n1,36,1,1", "between frames"),
        ("Track n¡,Slice n¡,X,Y\n1,0,1,1", "taken to count from 1"),
        ("t,y,x" + "," * 3000, "more than 2,000 columns"),
        ("PK\3\4\0\0", "not plain text"),
    ],
)
def test_faults_of_links_and_times(load, text, cause):
    with pytest.raises(LineageError, match=cause):
        load(text)


@pytest.mark.parametrize("opened", ["Well_allspots.csv", "Well_edges.csv"])
def test_trackmates_tables(load, tmp_path, opened):
    with pytest.raises(LineageError, match="edges table"):
        load(SPOTS, "Well_allspots.csv")
    (tmp_path / "Well_edges.csv").write_text(EDGES, "utf-8")
    found = exchange.load(tmp_path / opened, Calibration(0.5))
    assert found.lineage.parent.tolist() == [1, -1, 1, -1]
    assert found.lineage.yx[0].tolist() == [2, 6]
    assert found.calibration == Calibration(0.5, 5)
    with pytest.raises(LineageError, match=r"Line 7 of Well_edges\.csv .* not among the cells"):
        load(EDGES + ",0,11,99,1.0", "Well_edges.csv")
    with pytest.raises(LineageError, match="no cells"):
        load(EDGES, "Other_edges.csv")


def test_trackmates_filters_units_and_names(load):
    found = load(MODEL, "a.xml")
    assert (found.lineage.t.tolist(), found.lineage.parent.tolist()) == ([0, 2], [-1, 0])
    assert found.lineage.yx.tolist() == [[8, 2], [8, 4]]
    assert (found.calibration, found.shape) == (Calibration(0.5, 1.5), (4, 20, 30))
    assert found.lineage.columns["name"].tolist() == ["Mine", "Mine"]
    assert found.lineage.columns["area"][0] == 32
    assert "3 spots" in found.remarks[0]


@pytest.mark.parametrize("block", [37, 1000])
def test_xml_gives_the_same_in_blocks_of_any_size(load, monkeypatch, block):
    monkeypatch.setattr(parsing, "_BYTES_AT_ONCE", block)
    cells = load(MODEL.replace('X="2.0"', 'X=" 0.2E1"'), "a.xml").lineage
    assert (cells.yx.tolist(), cells.parent.tolist()) == ([[8, 2], [8, 4]], [-1, 0])


def test_trackmates_tracks_only_file(load):
    found = load(PARTICLES, "a.xml", Calibration(0.5))
    assert found.lineage.parent.tolist() == [1, -1, -1]
    assert (found.lineage.yx[0].tolist(), found.calibration.interval) == ([2, 4], 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MODEL[:400], "cut short"),
        (MODEL.replace('ID="2" F', 'ID="1" F'), "Line 4 .* repeats an id"),
        (MODEL.replace('X="2.0"', 'X="two"'), "Line 4 .* no number for x"),
        (MODEL.replace('TARGET_ID="1"', 'TARGET_ID="9"'), "Line 9 .* not among the cells"),
        (PARTICLES.replace('t="0"', 't="1"'), "cannot hold divisions"),
        ('<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><Tracks>&d;</Tracks>', "entities"),
        ("<html />", "no TrackMate tracks"),
    ],
)
def test_faults_of_xml(load, text, cause):
    with pytest.raises(LineageError, match=cause):
        load(text, "a.xml")


@pytest.mark.parametrize(
    ("properties", "axes", "calibration"),
    [
        ({"t": [0, 2], "y": [4, 6], "x": [2, 2]}, None, (2, None)),
        ({"time": [0, 2], "pos": [[4, 2], [6, 2]]}, None, (2, None)),
        (
            {"when": [0, 600], "frame": [0, 2], "row": [8, 12], "col": [4, 4]},
            [
                ("when", "time", "second"),
                ("row", "space", "micrometer"),
                ("col", "space", "micrometer"),
            ],
            (2, 5),
        ),
    ],
)
@pytest.mark.parametrize("version", [2, 3])
def test_geff_with_and_without_axes(tmp_path, properties, axes, calibration, version):
    metadata = GeffMetadata(
        directed=False,
        axes=axes and [dict(zip(("name", "type", "unit"), axis, strict=True)) for axis in axes],
        node_props_metadata={},
        edge_props_metadata={},
    )
    ids = np.array([2**63 + 1, 2**63 + 2], np.uint64)
    nodes = {name: {"values": np.array(v), "missing": None} for name, v in properties.items()}
    folder = tmp_path / "all.zarr" / "tracks"
    write_arrays(folder, ids, nodes, ids[None, ::-1], {}, metadata, zarr_format=version)
    found = exchange.load(tmp_path / "all.zarr", Calibration(2))
    assert (found.lineage.t.tolist(), found.lineage.parent.tolist()) == ([0, 2], [-1, 0])
    assert found.lineage.yx.tolist() == [[4, 2], [6, 2]]
    assert found.calibration == Calibration(*calibration)
