"""Writing a file or a folder whole or not at all, and never over an input."""

import errno
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from napari_lineage.errors import LineageError

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if all goes well."""
    with _scratch_folder(path) as folder:
        scratch = folder / path.name
        yield scratch
        try:
            if scratch.is_dir() and path.exists():
                _swap(scratch, path, folder / f"{path.name}.old")
            else:
                scratch.replace(path)
        except PermissionError as error:  # Windows replaces nothing that is open, as in Excel
            raise _unwritten(path, error, "Close it in other programs, or choose") from error


def check_writable(path: Path) -> None:
    """Before long work. Only trying tells, on a network or on Windows."""
    with _scratch_folder(path) as folder:
        (folder / path.name).write_bytes(b"?")


def explained(error: OSError) -> str:
    """For whatever the system refuses, where nobody has said it better."""
    name = error.filename or "A file"
    return f"{name} could not be used ({error.strerror or error}). Check it and its folder."


@contextmanager
def explaining_refusals() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LineageError(explained(error)) from error


@contextmanager
def _scratch_folder(path: Path) -> Iterator[Path]:
    """Not tempfile's: on Windows, what is made in those stays private to its owner when moved."""
    folder = path.parent / f".writing-{secrets.token_hex(4)}"
    try:
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        remedy = "Free some space, or choose" if error.errno in _FULL else "Choose"
        raise _unwritten(path, error, remedy) from error


def _unwritten(path: Path, error: OSError, remedy: str) -> LineageError:
    return LineageError(
        f"{path} could not be written ({error.strerror or error}). {remedy} another place."
    )


def _swap(new: Path, path: Path, aside: Path) -> None:
    """A folder cannot be renamed onto something that exists."""
    path.rename(aside)
    try:
        new.rename(path)
    except BaseException:
        aside.rename(path)
        raise


def check_not_input(output: Path, *inputs: Path | None) -> None:
    """Nor may a folder that holds an input be replaced."""
    for path in filter(None, inputs) if output.exists() else ():
        if path.exists() and any(map(output.samefile, (path, *path.resolve().parents))):
            raise LineageError(
                f"{output} is an input, so it is not replaced. Choose another output."
            )
