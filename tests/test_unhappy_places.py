"""Odd names, full disks and forbidden folders, for each kind of file."""

import errno
import os
from contextlib import closing, contextmanager
from pathlib import Path

import av
import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
import zarr
from editing import do, small_forest
from forests import random_forest, shapes

from napari_lineage import LineageError, exchange, open_movie
from napari_lineage.converting import convert
from napari_lineage.lineage import edits
from napari_lineage.project import Facts, MovieReference, Project, read_project

SUFFIXES = [".csv", ".geff", ".xml", ".lineage", ".ctc"]
ODD = "Žluťoučký kůň 細胞 ~1 [a] #2 %20 %d & 'b'"
FRAMES = np.random.default_rng(0).integers(0, 255, (12, 64, 64), np.uint8)


@contextmanager
def disk_with_room_for(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def visible(folder):
    return {path.name for path in folder.iterdir() if path.suffix != ".lock"}


def write_movie(path):
    if path.suffix == ".tif":
        tifffile.imwrite(path, FRAMES)
    elif path.suffix == ".zarr":
        zarr.create_array(zarr.storage.LocalStore(path), data=FRAMES)
    elif path.suffix == ".avi":
        with path.open("wb") as file, av.open(file, "w", "avi") as video:
            stream = video.add_stream("ffv1", width=64, height=64, pix_fmt="gray")
            for frame in (*(av.VideoFrame.from_ndarray(each, "gray") for each in FRAMES), None):
                video.mux(stream.encode(frame))
    else:
        path.mkdir()
        for t, frame in enumerate(FRAMES):
            picture = iio.imwrite("<bytes>", frame, extension=path.suffix[:4])
            (path / f"é {t}{path.suffix[:4]}").write_bytes(picture)


@pytest.mark.parametrize(
    ("suffix", "container"),
    list(zip(SUFFIXES, [".tif", ".zarr", ".avi", ".pngs", ".bmps"], strict=True)),
)
def test_any_name_will_do(tmp_path, suffix, container):
    (folder := tmp_path / ODD).mkdir()
    write_movie(folder / f"{ODD}{container}")
    movie, lineage = open_movie(folder / f"{ODD}{container}"), random_forest(0)
    assert np.array_equal(movie, FRAMES)
    exchange.save(lineage, folder / f"{ODD}{suffix}", movie=movie)
    convert(folder / f"{ODD}{suffix}", folder / "é.lineage", movie=movie)
    forest, facts = read_project(folder / "é.lineage")
    assert shapes(exchange.project_contents(forest, facts).lineage) == shapes(lineage)
    assert facts.movie.open().path == movie.path


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("room", [0, 900])
def test_a_full_disk_leaves_the_old_export(tmp_path, suffix, room):
    old, path = random_forest(0), tmp_path / f"a{suffix}"
    new = random_forest(1, 400, side=300)
    exchange.save(old, path)
    with pytest.raises(LineageError, match="Free some space"), disk_with_room_for(room):
        exchange.save(new, path)
    assert shapes(exchange.as_lineage(path)) == shapes(old)
    assert visible(tmp_path) == {path.name}


def test_a_project_on_a_full_disk_goes_on_once_there_is_room(tmp_path):
    with closing(Project.create(tmp_path / "a.lineage", small_forest(), Facts())) as project:
        do(project, edits.delete, 9)
        before = project.forest.records().tobytes()
        for refused in (
            lambda: do(project, edits.add, 0, (1, 1)),
            project.undo,
            lambda: project.store_tracing(small_forest(), Facts()),
            lambda: project.copy_to(tmp_path / "b.lineage"),
        ):
            with pytest.raises(LineageError, match="Free some space"), disk_with_room_for(5000):
                refused()
            assert read_project(project.path)[0].records().tobytes() == before
            assert project.forest.records().tobytes() == before
        project.undo()
        assert read_project(project.path)[0].alive.sum() == 10
    assert visible(tmp_path) == {"a.lineage"}


@pytest.mark.skipif(os.name == "nt", reason="Windows deletes nothing that is open")
def test_a_project_that_is_deleted_while_open_can_be_saved_again(tmp_path):
    with closing(Project.create(tmp_path / "a.lineage", small_forest(), Facts())) as project:
        do(project, edits.delete, 9)
        project.path.unlink()
        with pytest.raises(LineageError, match="moved or deleted"):
            do(project, edits.add, 0, (1, 1))
        project.copy_to(tmp_path / "b.lineage")
    assert read_project(tmp_path / "b.lineage")[1].corrections == 1


@pytest.mark.skipif(os.name == "nt", reason="Windows has no umask")
def test_a_project_is_as_open_to_the_lab_as_any_other_file(tmp_path):
    before = os.umask(0o002)
    try:
        exchange.save(random_forest(0), tmp_path / "a.lineage")
        convert(tmp_path / "a.lineage", tmp_path / "b.lineage")
    finally:
        os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o664}


def test_a_project_opens_though_its_movie_is_in_a_forbidden_folder(tmp_path, monkeypatch):
    write_movie(tmp_path / "theirs.tif")
    facts = Facts(MovieReference.of(open_movie(tmp_path / "theirs.tif")))
    Project.create(tmp_path / "a.lineage", small_forest(), facts).close()

    def stat(path, *arguments, real=os.stat, **options):
        if Path(path).name == "theirs.tif":
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, *arguments, **options)

    monkeypatch.setattr(os, "stat", stat)
    with pytest.raises(LineageError, match="is missing"):
        read_project(tmp_path / "a.lineage")[1].movie.open()
    with pytest.raises(LineageError, match="Permission denied"):
        open_movie(tmp_path / "theirs.tif")
