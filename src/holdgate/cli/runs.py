"""Commands that take a model's config."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from holdgate.cli.models import export_run
from holdgate.cli.shell import Html, Json, Junit, Markdown, Reply, progress, verdict_reply
from holdgate.errors import InputError

if TYPE_CHECKING:
    from holdgate.store.records.result import Decision, Result
    from holdgate.tables.sources import ReadContext

ConfigPath = Annotated[Path, Argument(help="The model's YAML file.")]
Start = Annotated[str | None, Option(metavar="DATE", help="data_interval_start, for paths and queries that use it.")]
End = Annotated[str | None, Option(metavar="DATE", help="data_interval_end. By default now.")]


def run(
    config: ConfigPath,
    interval_start: Start = None,
    interval_end: End = None,
    report: Html = None,
    markdown: Markdown = None,
    junit: Junit = None,
    as_json: Json = False,
) -> Reply:
    """Split, train, score, evaluate, validate and promote, in one process with no Airflow."""
    with progress("reading the config") as on_step:
        from holdgate.config import load_config
        from holdgate.workflows.retrain import run_plan

        result = run_plan(load_config(config), _read_context(interval_start, interval_end), on_step)
        export_run(result, report, markdown, junit)
    return verdict_reply(result, _what_became_of(result), f"Report: {report or result.report}")


def _what_became_of(result: "Result") -> str:
    from holdgate.store.records.result import RunState

    champion = result.champion_version
    if result.promotion == RunState.PROMOTED:
        return f"Promoted: version {result.version} is the champion."
    if result.promotion == RunState.UNCHANGED:
        return f"Nothing has changed since version {champion}, which stays the champion."
    if result.promotion == RunState.AWAITING_APPROVAL:
        return f"Awaiting approval: holdgate promote {result.name} {result.run} --reason TEXT"
    if result.promotion == RunState.SUPERSEDED:
        return "Not promoted: a newer run came first."
    if not result.split:
        return "These predictions were made elsewhere, so there is no model to promote."
    return "Not promoted." + (f" Version {champion} stays the champion." if champion else "")


def monitor(config: ConfigPath, interval_start: Start = None, interval_end: End = None, as_json: Json = False) -> Reply:
    """Judge the champion on newly labelled rows, and alert when it regresses or recovers."""
    with progress("monitoring"):
        from holdgate.config import load_config
        from holdgate.store.records.run import RunKind
        from holdgate.workflows.breaks import starting
        from holdgate.workflows.monitor import run_monitor

        file, context = load_config(config), _read_context(interval_start, interval_end)
        with starting(file.config.name, RunKind.MONITOR):
            result = run_monitor(file, context)
    return verdict_reply(result, f"Report: {result.report}" if result.report else "")


def replay(
    config: ConfigPath,
    last: Annotated[int | None, Option(min=1, help="Only this many of the latest runs.")] = None,
    as_json: Json = False,
) -> Reply:
    """Show which past runs this config's rules would have passed. Nothing is changed."""
    with progress("replaying"):
        from holdgate.config import load_config
        from holdgate.report import terminal
        from holdgate.workflows.replay import replay as replay_runs

        results = replay_runs(load_config(config), last)

    def why(decision: "Decision") -> str:
        return "; ".join(rule.reason for rule in decision.rules) if decision.verdict == "approved" else decision.reason

    rows = [[each.run, terminal.coloured(each.was), terminal.coloured(each.verdict), why(each)] for each in results]
    passed = sum(each.verdict == "approved" for each in results)
    shown = [
        terminal.table(["run", "was", "would be", "why"], rows, range(4)),
        f"{passed} of {len(results)} would pass.",
    ]
    return Reply({"runs": [each.to_dict() for each in results], "passed": passed}, shown)


def _read_context(start: str | None, end: str | None) -> "ReadContext":
    from holdgate.tables.sources import ReadContext

    def moment(text: str) -> datetime:
        try:
            parsed = datetime.fromisoformat(text)
        except ValueError:
            raise InputError(f"{text!r} is not a date such as 2025-01-31 or 2025-01-31T06:00:00.") from None
        return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)

    return ReadContext(
        interval_start=moment(start) if start else None, interval_end=moment(end) if end else datetime.now(UTC)
    )
