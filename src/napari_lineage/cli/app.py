"""The list of commands. Each imports what it needs when it runs, so that --help is quick."""

from typing import Annotated

import typer

from napari_lineage.cli import batch, convert, report, score, solve, tracing, train, window

app = typer.Typer(
    help="Trace cell lineages in lens-free and other label-free time-lapse movies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"napari-lineage {version('napari-lineage')}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


for command in (
    window.demo,
    window.open_,
    tracing.trace,
    tracing.detect,
    tracing.link,
    train.train,
    score.score,
    convert.convert,
    report.report,
    batch.batch,
    solve.solve,
):
    summary = (command.__doc__ or "").partition("\n")[0]  # which would otherwise be cut off
    app.command(command.__name__.rstrip("_"), short_help=summary)(command)
