"""Results for a terminal or a task log. Users' text goes in as Text, so rich never reads it as markup."""

import io
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from holdgate.errors import printable
from holdgate.report import wording
from holdgate.report.fallback import or_plainly
from holdgate.report.wording import interval, number
from holdgate.store.records.result import Result

_MOST_CLASSES, _MOST_LINES = 12, 10
_COLOURS = {
    "pass": "green",
    "approved": "green",
    "fail": "red",
    "rejected": "red",
    "inconclusive": "yellow",
    "warning": "yellow",
}


def text(content: object, style: str = "") -> Text:
    return Text(printable(content), style)


def coloured(word: str | None, label: str | None = None) -> Text:
    return text(label or word, f"bold {_COLOURS.get(str(word), 'dim')}")


def table(headers: Sequence[str], rows: Sequence[Sequence[object]], left: Sequence[int] = (0,)) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, header in enumerate(headers):
        grid.add_column(text(header), justify="left" if index in left else "right", overflow="fold")
    for row in rows:
        grid.add_row(*(cell if isinstance(cell, Text) else text(cell) for cell in row))
    return grid


def as_log(renderable: RenderableType) -> str:
    Console(file=(log := io.StringIO()), width=120, color_system=None).print(renderable)
    return log.getvalue()


@or_plainly(lambda line: Group(text(line)))
def result_view(result: Result, metrics: bool = True) -> Group:
    parts = [
        *_causes(result),
        *(_measurements(result) if metrics else ()),
        *(_verdict(result) if result.verdict else ()),
    ]
    return Group(*(piece for part in parts for piece in (part, Text())))


def _causes(result: Result) -> Iterator[RenderableType]:
    if causes := result.diagnosis and result.diagnosis.causes:
        yield Group(*(text(f"Damage: {cause.text}", "bold yellow") for cause in causes[:_MOST_LINES]))


def _measurements(result: Result) -> Iterator[RenderableType]:
    if not result.metrics:
        return
    yield Group(text(wording.subject(result), "bold"), *(text(note, "dim") for note in result.notes))
    classes = result.classes
    if len(classes) <= _MOST_CLASSES:
        rows = [[name, *map(number, row)] for name, row in zip(classes, result.confusion_matrix, strict=True)]
        yield table(["true \\ predicted", *classes], rows)
    compared = any(entry.change for entry in result.metrics.values())
    rows = []
    for name, entry in result.metrics.items():
        rows.append([name, number(entry.value), interval(entry) or entry.cause or ""])
        if entry.change:
            rows[-1] += [number(entry.champion), number(entry.change.value, signed=True)]
    yield table(["metric", "value", "95% interval", *(["champion", "change"] if compared else [])], rows, (0, 2))
    if any(entry.unreliable for entry in result.metrics.values()):
        yield text("* unreliable: too few rows of evidence", "dim")
    for what, parts in [("class", wording.worst_classes(result)), ("slice", wording.worst_slices(result))]:
        if columns := wording.breakdown_columns(parts):
            rows = [[part.name, f"{part.rows:,}", *_values(part, columns)] for part in parts[:_MOST_LINES]]
            shown = f" ({_MOST_LINES} of {len(parts):,})" if len(parts) > _MOST_LINES else ""
            yield table([f"{what}, worst first{shown}", "rows", *columns], rows)


def _values(part: wording.Part, metrics: Sequence[str]) -> list[str]:
    return [number(part.metrics[name].value) if name in part.metrics else "" for name in metrics]


def _verdict(result: Result) -> Iterator[RenderableType]:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for entry in wording.worst_first(result):
        status = wording.status(entry)
        details = filter(None, (entry.reason, wording.skipped_groups(entry)))
        lines = Text("\n").join([text(entry.rule), *(text(detail, "dim") for detail in details)])
        grid.add_row(coloured(status, f"{wording.MARKS[status]} {status}"), lines)
    if grid.row_count:
        yield grid
    verdict = Text.assemble(
        coloured(result.verdict, wording.headline(result).upper()), ": ", text(wording.main_reason(result, "above"))
    )
    warnings = [*result.warnings, *result.delivery_failures]
    yield Group(verdict, *(text(f"Warning: {warning}", "yellow") for warning in warnings))
