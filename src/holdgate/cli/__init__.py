"""The `holdgate` command. Each command imports its own libraries, so that `--help` is instant."""

import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

import holdgate
from holdgate.cli import demo, models, predictions, project, runs, serving
from holdgate.cli.shell import Reply, guarded

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)

PANELS: dict[str, list[Callable[..., Reply]]] = {
    "Start": [demo.demo, project.init, project.schema],
    "Train and gate": [runs.run, runs.monitor, runs.replay],
    "Predictions made elsewhere": [predictions.evaluate, predictions.check],
    "Serve": [serving.predict, serving.export],
    "Registry": [
        models.history,
        models.report,
        models.promote,
        models.rollback,
        models.prune,
        models.sync,
    ],
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(guarded(command))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"holdgate {holdgate.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """A quality gate for retrained classifiers that fails closed.

    Exit codes: 0 approved, 1 rejected, 2 bad config or data, 3 inconclusive, 4 anything else broke.
    """


def main() -> None:
    # Native libraries print straight to descriptor 1, so results get a descriptor of their own.
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
    os.dup2(2, 1)
    # Importing GX makes millions of long-lived objects; collecting among them, then and at exit, is wasted time.
    gc.set_threshold(500_000)
    try:
        app(prog_name="holdgate")
    finally:
        gc.freeze()
