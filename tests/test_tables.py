import csv

import numpy as np
import pytest
from cultures import true_lineage
from hypothesis import given
from hypothesis import strategies as st

import napari_lineage as nl
from napari_lineage.exchange import as_lineage
from napari_lineage.files import replacing
from napari_lineage.formats import tables
from napari_lineage.formats.points_csv import read_detections
from napari_lineage.formats.spreadsheet import unguarded, write_table
from napari_lineage.settings import Calibration

CLEAN = "id,t,y,x,parent_id\n7,0,1.5,2,-1\n3,1,2.25,4,7\n"


def read(tmp_path, text, reader=as_lineage):
    (tmp_path / "a.csv").write_text(text, "utf-8", newline="")
    return reader(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "t,id,y,x,parent_id\n0,7,1.5,2,-1,,\n1,3,2.25,4,7,,,\n",
        CLEAN + "Total,1,3.75,6,6\n\nCounted on Monday\n",
        "y;x;id;t;parent_id\n1,5;2;7;0;-1\n2,25;4;3;1;7\nTotal;6;;;\n",
        CLEAN.replace(",", ", ").replace("-1", "−1"),
        "Well B2, day 3\n\n" + CLEAN.replace("\n3", "\n,,,,\n\n3"),
        'Note,X (px),Y,Frame,Parent ID,ID\n"a, b",2,1.5,0.0,,7\n,4,2.25,1,7.0,3\n',
    ],
)
@pytest.mark.parametrize("at_once", [0, 1000])
def test_tables_as_people_save_them(tmp_path, monkeypatch, text, at_once):
    monkeypatch.setattr(tables, "_CELLS_AT_ONCE", at_once)
    lineage = read(tmp_path, text)
    assert (lineage.t.tolist(), lineage.parent.tolist()) == ([0, 1], [-1, 0])
    assert lineage.yx.tolist() == [[1.5, 2], [2.25, 4]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("3,2,0,0,-1", "repeats an id"),
        ("4,2,0,0,9", "parent that is not in the table"),
        ("4,1,0,0,3", "not in an earlier frame"),
        ("4,2,,0,3", "no number for y"),
        ("4,2,0,inf,3", "no number for x"),
        ("4,2.5,0,0,3", "whole number for t"),
        ("4,1700000000,0,0,3", "frame number"),
        ("4,2,0,5,0,3", "more values than the header"),
        ('4,2,"1,234",0,3', "decimals or thousands"),
    ],
)
def test_a_fault_is_reported_with_its_line(tmp_path, line, cause):
    with pytest.raises(nl.LineageError, match=f"Line 4 of a.csv .*{cause}"):
        read(tmp_path, CLEAN + line)


@pytest.mark.parametrize("text", ["", "a,b\n1,2"])
def test_missing_columns_are_named(tmp_path, text):
    with pytest.raises(nl.LineageError, match="no header with the columns t, y, x"):
        read(tmp_path, text, read_detections)


def test_detections_in_micrometres_need_the_pixel_size(tmp_path):
    with pytest.raises(nl.LineageError, match="Give the pixel size"):
        read(tmp_path, "t,y (µm),x (µm)\n0,1,2", read_detections)
    assert read_detections(tmp_path / "a.csv", Calibration(0.5)).yx.tolist() == [[2, 4]]


@pytest.mark.parametrize("number", ['"1,234.5"', '"1.234,5"', "1 234.5", "1.2345E+03"])
def test_grouped_digits(tmp_path, number):
    assert read(tmp_path, f"t,y,x\n0,{number},2\n1,7,2").yx[:, 0].tolist() == [1234.5, 7]


def test_a_long_row_far_down_is_reported_with_its_line(tmp_path):
    with pytest.raises(nl.LineageError, match=r"Line 103 of a\.csv has more values"):
        read(tmp_path, "Title\nt,y,x\n" + "0,1,2\n" * 100 + "0,1,5,2,5\n")


def test_an_empty_score_column_is_no_score(tmp_path):
    assert read(tmp_path, "t,y,x,score\n0,1,2,\n", read_detections).score.tolist() == [1]


def test_a_header_alone_has_nothing_to_link(tmp_path):
    with pytest.raises(nl.LineageError, match="no detections"):
        read(tmp_path, "t,y,x\n", nl.link)


def test_a_lineage_round_trips_with_units(tmp_path):
    truth = true_lineage(frames=5)
    nl.save(truth, tmp_path / "a.csv", pixel_size=2, interval=30)
    again, table = (
        as_lineage(tmp_path / "a.csv"),
        np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True),
    )
    assert table.dtype.names[:8] == (
        "id",
        "t",
        "y",
        "x",
        "parent_id",
        "track_id",
        "lineage_id",
        "confidence",
    )
    assert np.array_equal(again.parent, truth.parent)
    assert np.allclose(again.yx, truth.yx, atol=1e-4)
    assert np.allclose(
        [table["x_um"], table["time_h"]], [2 * truth.yx[:, 1], truth.t / 2], atol=1e-4
    )


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def fill_the_disk():
        with replacing(tmp_path / "a.csv") as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(nl.LineageError, match="No space left"):
        fill_the_disk()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_that_is_open_elsewhere_is_named_as_the_cause(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")  # as Windows does

    (tmp_path / "a.csv").write_text("old")
    monkeypatch.setattr(type(tmp_path), "replace", refuse)
    with pytest.raises(nl.LineageError, match="Close it"), replacing(tmp_path / "a.csv") as scratch:
        scratch.write_text("new")


def test_files_are_made_with_the_rights_of_an_ordinary_folder(tmp_path):
    (tmp_path / "ordinary").mkdir()
    with replacing(tmp_path / "a.csv") as scratch:
        scratch.touch()
        assert scratch.parent.stat().st_mode == (tmp_path / "ordinary").stat().st_mode


@given(st.lists(st.text("=+-@'\" ,;\t\r\naµ1"), min_size=1))
def test_text_stays_text_and_reads_back(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "text.csv"
    write_table({"n": np.arange(len(texts)), "name": np.array(texts, object)}, path)
    for separator in ",;\t":
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file, delimiter=separator))
        assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]
        if separator == ",":
            assert [unguarded(row[1]) for row in rows[1:]] == texts
