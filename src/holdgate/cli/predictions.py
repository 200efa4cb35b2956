"""Commands on a table of predictions made elsewhere."""

import re
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from holdgate.cli.shell import (
    Html,
    Json,
    Junit,
    Markdown,
    Reply,
    export,
    progress,
    refuse_overwriting,
    verdict_reply,
    write_file,
)
from holdgate.errors import InputError, redact

if TYPE_CHECKING:
    from holdgate.config import Overrides
    from holdgate.store.records.result import Result

Label = Annotated[str | None, Option(help="The column of true labels.")]
Score = Annotated[list[str] | None, Option(help="The positive class's scores; or CLASS=COLUMN, once per class.")]
Prediction = Annotated[str | None, Option(help="The column of predicted labels.")]
Positive = Annotated[str | None, Option(help="The positive class. Not needed for 0/1 or true/false.")]
Cutoff = Annotated[float | None, Option(help="Positive means score >= cutoff. By default 0.5.")]
Weight = Annotated[str | None, Option(help="The column of sample weights.")]
Group = Annotated[str | None, Option(help="Rows that share a value here are not independent.")]
By = Annotated[list[str] | None, Option(help="Report each slice of this column. Repeatable.")]
ChampionScore = Annotated[list[str] | None, Option(help="As --score, for the champion.")]
ChampionPrediction = Annotated[str | None, Option(help="As --prediction, for the champion.")]
ChampionCutoff = Annotated[float | None, Option(help="By default the same as --cutoff.")]
Sheet = Annotated[str | None, Option(help="The spreadsheet's sheet. By default the first.")]
Decimal = Annotated[str | None, Option(help="'.' or ',', where the file leaves it in doubt.")]
Stream = Annotated[bool | None, Option(help="Read Parquet a part at a time. By default above 20 million rows.")]
Spark = Annotated[str | None, Option(metavar="MASTER", help="Tally Parquet on this Spark cluster.")]
Limits = Annotated[list[str] | None, Option(metavar="METRIC=X", help="A blocking rule. Repeatable.")]


def evaluate(
    file: Annotated[str, Argument(help="A table of predictions: a path or a URI.")],
    label: Label = None,
    score: Score = None,
    prediction: Prediction = None,
    positive: Positive = None,
    cutoff: Cutoff = None,
    weight: Weight = None,
    group: Group = None,
    by: By = None,
    champion_score: ChampionScore = None,
    champion_prediction: ChampionPrediction = None,
    champion_cutoff: ChampionCutoff = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    stream: Stream = None,
    spark: Spark = None,
    config: Annotated[Path | None, Option(help="Take the columns and the way to read them from this config.")] = None,
    curves: Annotated[bool, Option("--curves", help="Put the ROC and precision-recall points in the JSON.")] = False,
    report: Html = None,
    markdown: Markdown = None,
    as_json: Json = False,
) -> Reply:
    """Measure a table of predictions. No verdict."""
    overrides = _overrides(locals())
    with progress("measuring"):
        from holdgate.config import Job, load_config, parse_config
        from holdgate.store.records.result import Result
        from holdgate.tables.sources import ReadContext
        from holdgate.workflows.predictions import measure_source

        job = load_config(config, overrides).config if config else parse_config(Job, {}, overrides=overrides)
        evaluation = measure_source(job, ReadContext(), curves=curves or bool(report))
        return _reply(Result(**evaluation.summary().fields()), Path(redact(file)).name, report, markdown, None, curves)


def check(
    file: Annotated[str | None, Argument(help="A table of predictions. By default the config's data.")] = None,
    config: Annotated[Path | None, Option(help="Take rules and columns from this config.")] = None,
    min: Limits = None,
    max: Limits = None,
    waive: Annotated[list[str] | None, Option(metavar="GUARD", help="Switch a guard off. Repeatable.")] = None,
    label: Label = None,
    score: Score = None,
    prediction: Prediction = None,
    positive: Positive = None,
    cutoff: Cutoff = None,
    weight: Weight = None,
    group: Group = None,
    by: By = None,
    champion_score: ChampionScore = None,
    champion_prediction: ChampionPrediction = None,
    champion_cutoff: ChampionCutoff = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    stream: Stream = None,
    spark: Spark = None,
    report: Html = None,
    markdown: Markdown = None,
    junit: Junit = None,
    as_json: Json = False,
) -> Reply:
    """Measure a table of predictions, then judge it by rules."""
    overrides = replace(_overrides(locals()), rules=[*_rules("min", min), *_rules("max", max)])
    if not (config or overrides.rules):
        raise InputError("there are no rules to check. Give --min METRIC=X, --max METRIC=X or --config FILE.")
    with progress("checking"):
        from holdgate.config import Config, ConfigFile, load_config, parse_config
        from holdgate.workflows.check import check_source

        if config:
            gate = load_config(config, overrides)
        else:
            gate = ConfigFile(parse_config(Config, {}, overrides=overrides), Path(), "")
        result = check_source(gate, curves=bool(report), report=str(report.absolute()) if report else None)
        return _reply(result, gate.config.name, report, markdown, junit, curves=False)


def _overrides(options: dict[str, Any]) -> "Overrides":
    """An option overrides the key of its own name."""
    from holdgate.config import Overrides

    file = options["file"]
    refuse_overwriting(file, options["report"], options["markdown"], options.get("junit"))
    return replace(
        Overrides(**{key.name: options.get(key.name) for key in fields(Overrides)}),
        path=file if file is None or "://" in file else str(Path(file).absolute()),
        score=_score_columns(options["score"]),
        champion_score=_score_columns(options["champion_score"]),
        slices=options["by"],
    )


def _score_columns(given: list[str] | None) -> str | dict[str, str] | None:
    if not given or (len(given) == 1 and not re.fullmatch(r"[^(\[]+=.+", given[0])):
        return given[0] if given else None
    # The class may itself hold a comparison, as in "<=50K=p_low".
    pairs = [re.fullmatch(r"(.*?[^<>=])=(.+)", each) for each in given]
    columns = {pair[1]: pair[2] for pair in pairs if pair}
    if len(columns) < len(given):
        raise InputError("give --score once as COLUMN, or once per class as CLASS=COLUMN.")
    return columns


def _rules(kind: str, given: list[str] | None) -> list[dict[str, str | float]]:
    rules: list[dict[str, str | float]] = []
    for each in given or []:
        metric, _, limit = each.partition("=")
        try:
            rules.append({"metric": metric, kind: float(limit)})
        except ValueError:
            raise InputError(f"--{kind} {each}: write it as METRIC=NUMBER, such as --{kind} recall=0.8.") from None
    return rules


def _reply(
    result: "Result", name: str, report: Path | None, markdown: Path | None, junit: Path | None, curves: bool
) -> Reply:
    named = result.model_copy(update={"name": name})
    if report:
        from holdgate.report.html import render_html

        write_file(report, render_html(named))
        result.report = str(report.absolute())
    export(named, markdown, junit)
    return verdict_reply(result if curves else result.without_curves(), f"Report: {report}" if report else "")
