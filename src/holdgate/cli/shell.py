"""What all commands share: their options, their output and their exit codes."""

import functools
import json
import logging
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from holdgate.errors import HoldgateError, InputError, describe, printable

if TYPE_CHECKING:
    from holdgate.store.records.result import Result

EXIT_CODES = {"approved": 0, "rejected": 1, "inconclusive": 3}

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Name = Annotated[str, typer.Argument(help="The model's name.")]
Html = Annotated[Path | None, typer.Option("--report", help="Write the HTML report here.")]
Markdown = Annotated[Path | None, typer.Option(help="Write the result as Markdown here.")]
Junit = Annotated[Path | None, typer.Option(help="Write the verdict as JUnit XML here.")]


@dataclass
class Reply:
    """What a command has to say: a document for programs, and for people lines of text or rich renderables."""

    document: Mapping[str, object]
    shown: list[Any] = field(default_factory=list)
    exit_code: int = 0
    raw: str = ""  # printed exactly as it is


def verdict_reply(result: "Result", *lines: str) -> Reply:
    from holdgate.report.terminal import result_view

    return Reply(
        result.to_dict(), [result_view(result), *filter(None, lines)], EXIT_CODES[result.verdict or "approved"]
    )


def guarded(command: Callable[..., Reply]) -> Callable[..., None]:
    @functools.wraps(command)
    def wrapper(**options: Any) -> None:
        logging.getLogger("holdgate").addHandler(logging.NullHandler())
        try:
            with redirect_stdout(sys.stderr):
                reply = command(**options)
            _print(reply, options.get("as_json", False))
        except BrokenPipeError:
            raise
        except (Exception, SystemExit) as error:  # a library that exits with 0 must not read as an approval
            if os.environ.get("HOLDGATE_DEBUG"):
                traceback.print_exc()
            code, message = error.exit_code if isinstance(error, HoldgateError) else 4, describe(error)
            print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
            reply = Reply({"error": message, "exit_code": code}, exit_code=code)
            _print(reply, options.get("as_json", False))
        raise typer.Exit(reply.exit_code)

    return wrapper


def _print(reply: Reply, as_json: bool) -> None:
    if as_json:
        print(json.dumps(reply.document, allow_nan=False))
    else:
        from rich.console import Console

        console = Console(width=None if sys.stdout.isatty() else 120)
        for item in reply.shown:
            console.out(printable(item), highlight=False) if isinstance(item, str) else console.print(item)
        sys.stdout.write(reply.raw)
    sys.stdout.flush()


@contextmanager
def progress(first: str) -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal, and nothing anywhere else."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    from rich.console import Console

    with Console(stderr=True).status(f"{first}…") as status:
        yield lambda step: status.update(f"{step}…")


def write_file(path: Path, content: str | bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise HoldgateError(f"cannot write {path}: {error.strerror}.") from None


def refuse_overwriting(source: str | None, *targets: Path | None) -> None:
    for target in filter(None, targets):
        if source and target.resolve() == Path(source).resolve():
            raise InputError(f"{target} is the input file. Write the output somewhere else.")


def export(result: "Result", markdown: Path | None, junit: Path | None) -> None:
    if markdown:
        from holdgate.report.markdown import render_markdown

        write_file(markdown, render_markdown(result))
    if junit:
        from holdgate.report.junit import render_junit

        write_file(junit, render_junit(result))
