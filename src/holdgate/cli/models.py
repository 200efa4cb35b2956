"""Commands on the registry."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from holdgate.cli.shell import Json, Junit, Markdown, Name, Reply, export, write_file
from holdgate.errors import HoldgateError, counted

if TYPE_CHECKING:
    from holdgate.store.records.history import RunEntry
    from holdgate.store.records.result import Result

RunId = Argument(help="A run's id, or a unique part of it.")
_LATEST_RUNS = 15


def history(
    name: Annotated[str | None, Argument(help="The model's name. Leave out to list them.")] = None,
    as_json: Json = False,
) -> Reply:
    """Show a model's champion, its promotions and rollbacks, and its latest runs."""
    from holdgate.report.terminal import coloured, table
    from holdgate.report.wording import number
    from holdgate.store.history import history as read_history
    from holdgate.store.registry import Registry

    if name is None:
        models = Registry().models()
        return Reply({"models": models}, [table(["model", "champion"], [[n, v or "none"] for n, v in models.items()])])
    past = read_history(Registry(), name, judged=False)
    events = [[_when(e.at), e.kind, e.version, e.previous or "", e.actor, e.reason or ""] for e in past.events]
    latest = past.runs[-_LATEST_RUNS:]
    metrics = list(dict.fromkeys(["balanced_accuracy", *(run.headline_metric for run in latest if run.figures)]))
    runs = [
        [run.run, run.kind, coloured(run.verdict, _state(run)), run.version or ""]
        + [number(run.figure(metric)) if metric in (run.figures or {}) else "" for metric in metrics]
        for run in latest
    ]
    shown: list[Any] = [
        f"{name}: " + (f"the champion is version {past.champion}." if past.champion else "no champion yet."),
        "",
    ]
    if events:
        shown += [table(["when (UTC)", "event", "version", "replaced", "by", "why"], events, (0, 1, 4, 5)), ""]
    shown.append(table(["run", "kind", "state", "version", *metrics], runs, (0, 1, 2)))
    shown += [f"{run.run} broke: {run.note}" for run in latest[-1:] if run.state == "broke" and run.note]
    shown += [f"Alert not delivered: {a.state}, to {a.target}, at {_when(a.at)}." for a in past.failed_alerts[-5:]]
    return Reply(past.to_dict(), shown)


def report(
    name: Name,
    run: Annotated[str | None, RunId] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Copy the HTML report here.")] = None,
    markdown: Markdown = None,
    junit: Junit = None,
    as_json: Json = False,
) -> Reply:
    """Find or export a past report. By default the latest."""
    from holdgate.report.wording import headline
    from holdgate.store.history import find_run
    from holdgate.store.records.result import Result
    from holdgate.store.run import REPORT

    found = find_run(name, run)
    result = found.folder.load(Result)
    result.report = str(found.folder / REPORT)
    export_run(result, output, markdown, junit)
    return Reply(result.to_dict(), [f"{headline(result)}: {result.reason}", str(output or result.report)])


def export_run(result: "Result", html: Path | None, markdown: Path | None, junit: Path | None) -> None:
    from holdgate.store.run import REPORT, Run

    if html:
        write_file(html, Run(result.name, str(result.run)).folder.read(REPORT))
    export(result, markdown, junit)


def promote(
    name: Name,
    run: Annotated[str, RunId],
    reason: Annotated[str, Option(help="Why. It is recorded with your user name.")],
    as_json: Json = False,
) -> Reply:
    """Promote a run by hand: approve it, or override its verdict."""
    from holdgate.store.records.history import Decider
    from holdgate.store.records.result import RunState
    from holdgate.workflows.accept import accept
    from holdgate.workflows.rollback import current_user

    result = accept(name, run, Decider(actor=current_user(), reason=reason))
    if result.promotion == RunState.UNCHANGED:
        return Reply(result.to_dict(), ["That run's model is already the champion."])
    return _after_a_move(name, result.to_dict(), f"Version {result.version} is the champion.")


def rollback(
    name: Name,
    to: Annotated[int | None, Option(help="The version to restore. By default the one before the champion.")] = None,
    reason: Annotated[str | None, Option(help="Why. It is recorded with your user name.")] = None,
    as_json: Json = False,
) -> Reply:
    """Make an earlier version the champion again."""
    from holdgate.store.records.history import Decider
    from holdgate.workflows.rollback import current_user, roll_back

    was, version = roll_back(name, to, Decider(actor=current_user(), reason=reason))
    if version == was:
        return Reply({"champion": version}, [f"Version {version} is already the champion."])
    return _after_a_move(name, {"champion": version}, f"Version {version} is the champion, in place of version {was}.")


def prune(
    name: Annotated[str | None, Argument(help="The model's name. By default every model.")] = None,
    keep: Annotated[int, Option(min=0, help="Leave this many of the latest runs of each kind whole.")] = 10,
    days: Annotated[float, Option(min=0, help="Leave runs younger than this whole.")] = 0,
    row_days: Annotated[float, Option(min=0, help="Remove every row from runs older than this, kept or not.")] = 365,
    champion_rows: Annotated[
        bool, Option("--champion-rows", help="Apply --row-days to the champion's run too.")
    ] = False,
    versions: Annotated[
        int | None, Option(min=0, help="Keep the models of only this many of the latest versions. By default all.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
    as_json: Json = False,
) -> Reply:
    """Remove old runs' rows and unpromoted models, and old versions. History and reports stay."""
    from holdgate.store.registry import Registry
    from holdgate.store.retention import Retention
    from holdgate.store.retention import prune as prune_runs

    retention = Retention(keep, days, row_days, champion_rows, versions)
    pruned = {each: prune_runs(each, retention, dry_run) for each in ([name] if name else Registry().models())}
    verb = "would free" if dry_run else "freed"
    shown = [
        f"{each}: {verb} {p.bytes / 1e6:,.1f} MB in {counted(p.runs, 'run')} and {counted(p.versions, 'version')}."
        for each, p in pruned.items()
    ]
    return Reply({each: p.to_dict() for each, p in pruned.items()}, list(shown))


def sync(name: Name, as_json: Json = False) -> Reply:
    """Bring MLflow up to date with the registry."""
    from holdgate.notify.announce import mirror
    from holdgate.store.registry import Registry

    Registry().require(name)
    if failures := mirror(name):
        raise HoldgateError(failures[0])
    return Reply({"name": name}, ["MLflow is up to date."])


def _after_a_move(name: str, document: dict[str, object], line: str) -> Reply:
    from holdgate.notify.alerts import apprise_targets
    from holdgate.notify.announce import announce_move, latest_config
    from holdgate.store.registry import Registry

    config = latest_config(name)
    failures = announce_move(Registry().events(name)[-1], config, apprise_targets(config.alerts))
    return Reply(document | {"delivery_failures": failures}, [line, *(f"Warning: {failure}." for failure in failures)])


def _state(run: "RunEntry") -> str:
    from holdgate.report.wording import verdict_word

    word = verdict_word(run.verdict, run.kind).lower() if run.state == run.verdict else str(run.state)
    return word + (f" by {run.actor}" if run.actor not in (None, "holdgate") else "")


def _when(at: str) -> str:
    return at[:16].replace("T", " ")
