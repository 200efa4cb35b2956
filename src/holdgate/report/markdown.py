"""The verdict for a pull request or a job summary."""

import re

from holdgate.errors import printable
from holdgate.report import wording
from holdgate.report.fallback import or_plainly
from holdgate.report.wording import interval, number
from holdgate.store.records.result import Result


@or_plainly(lambda line: _escape(line) + "\n")
def render_markdown(result: Result) -> str:
    lines = [f"## {wording.headline(result)}: {_escape(result.name)}", ""]
    if result.verdict:
        lines += [_escape(wording.main_reason(result)), "", "| Outcome | Rule | Finding |", "|---|---|---|"]
        for finding in wording.worst_first(result):
            status = wording.status(finding)
            seen = f"{wording.sentence(finding.reason)} {wording.skipped_groups(finding)}".strip()
            lines.append(f"| {wording.MARKS[status]} {status} | {_escape(finding.rule)} | {_escape(seen)} |")
        lines.append("")
    lines += [f"- Warning: {_escape(warning)}." for warning in result.warnings]
    lines += [f"- Measured on {_escape(wording.subject(result))}.", *(f"- {_escape(note)}" for note in result.notes)]
    lines += ["", "| Metric | Value | 95% interval | Champion | Change |", "|---|--:|---|--:|--:|"]
    for name, figure in result.metrics.items():
        compared = f"{number(figure.champion)} | {number(figure.change.value, True)}" if figure.change else " | "
        lines.append(f"| {name} | {number(figure.value)} | {_escape(interval(figure))} | {compared} |")
    return "\n".join(lines) + "\n"


def _escape(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|~$&#{}]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)", r"\\\g<0>", printable(text))
    # The comment shows as nothing, and stops a code host from notifying @someone.
    return text.replace("<", "&lt;").replace("@", "@<!-- -->")
