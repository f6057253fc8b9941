"""Command-line options made from the settings."""

import functools
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import Field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from napari_lineage.errors import LineageError
from napari_lineage.files import check_not_input, check_writable
from napari_lineage.formats import kinds
from napari_lineage.settings import Settings

if TYPE_CHECKING:
    from napari_lineage.movie import Movie

Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]
FORMATS = "Its extension picks the format: .csv, .geff, .ctc, .xml (TrackMate) or .lineage."
LineageOutput = Annotated[Path, typer.Option("--output", "-o", help=FORMATS)]
Channel = Annotated[int | None, typer.Option(help="The channel or colour to use, from 0.")]
Frames = Annotated[
    str | None, typer.Option(metavar="FIRST-LAST", help="Use only these frames, counted from 0.")
]
Region = Annotated[
    str | None, typer.Option(metavar="X,Y,WIDTH,HEIGHT", help="Use only these pixels.")
]
OverMovie = Annotated[
    Path | None, typer.Option(help="The movie of these cells, for its size and calibration.")
]
Annotations = Annotated[
    Path | None, typer.Option(help="A lineage of some or all cells, to learn from and follow.")
]


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter that is a kind of `Settings` into one option for each of its fields."""
    parameters = inspect.signature(command).parameters.values()
    groups = {
        p.name: p.annotation
        for p in parameters
        if isinstance(p.annotation, type) and issubclass(p.annotation, Settings)
    }

    @functools.wraps(command)
    def flattened(**given: Any) -> None:
        for name, kind in groups.items():
            given[name] = kind(
                **{setting.name: given.pop(setting.name) for setting in fields(kind)}
            )
        command(**given)

    flat = [p for p in parameters if p.name not in groups]
    flat += [_option(setting) for kind in groups.values() for setting in fields(kind)]
    flattened.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    flattened.__annotations__ = {p.name: p.annotation for p in flat}
    return flattened


def _option(setting: Field[Any]) -> inspect.Parameter:
    annotation = Annotated[setting.type, typer.Option(help=setting.metadata["help"])]  # type: ignore[name-defined]
    return inspect.Parameter(
        setting.name, inspect.Parameter.KEYWORD_ONLY, default=setting.default, annotation=annotation
    )


def chosen_movie(
    path: Path, channel: int | None = None, frames: str | None = None, region: str | None = None
) -> "Movie":
    from napari_lineage.movie import open_movie

    movie = open_movie(path, channel=channel, **part_from(frames, region))
    for remark in movie.remarks:
        typer.echo(remark, err=True)
    return movie


def part_from(frames: str | None, region: str | None) -> dict[str, Any]:
    """The arguments of `open_movie`."""
    return {
        "frames": _numbers(frames, "--frames", "10-99"),
        "region": _numbers(region, "--region", "0,0,640,480"),
    }


def _numbers(text: str | None, option: str, example: str) -> list[int] | None:
    if text is None:
        return None
    if not re.fullmatch(re.sub(r"\d+", r" *[0-9]{1,9} *", example), text):
        raise LineageError(f"{option} cannot be '{text}'. Write it like {example}.")
    return list(map(int, re.findall(r"\d+", text)))


def check_output(output: Path, force: bool, *inputs: Path | None) -> None:
    """Refuse before the work starts, not after it."""
    if output.is_dir():
        raise LineageError(f"{output} is a folder. Give the name of a file.")
    _check_free(output, force, *inputs)


def check_lineage_output(output: Path, force: bool, *inputs: Path | None) -> None:
    """Some formats are folders."""
    kind = kinds.kind_to_write(output)
    if kind is kinds.PROJECT and output.is_file():
        check_not_input(output, *inputs)
        _check_project(output, force)
    _check_free(output, force, *inputs)


def _check_project(path: Path, force: bool) -> None:
    """People's corrections are in it, and it may be open."""
    from napari_lineage.project.locks import lock_project
    from napari_lineage.project.project import read_facts

    lock_project(path).release()
    corrections = 0
    with suppress(LineageError):
        corrections = read_facts(path).corrections
    if corrections and not force:
        raise LineageError(
            f"{path} exists already, with corrections ({corrections:,}) that --force would throw "
            "away. Choose another name, or trace it again in napari, which keeps them."
        )


def _check_free(output: Path, force: bool, *inputs: Path | None) -> None:
    if not output.parent.is_dir():
        raise LineageError(
            f"The folder {output.parent} does not exist. Create it, or choose another."
        )
    check_not_input(output, *(part for path in inputs if path for part in kinds.parts_of(path)))
    if output.exists() and not force and not (output.is_dir() and not any(output.iterdir())):
        raise LineageError(f"{output} exists already. Choose another name, or add --force.")
    check_writable(output)
