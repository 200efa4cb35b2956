"""The verdict for a pull request or a job summary."""

import re

from holdgate.errors import printable
from holdgate.report import wording
from holdgate.report.wording import Document, interval, number


def render_markdown(result: Document) -> str:
    lines = [f"## {wording.headline(result)}: {_escape(result.get('name', 'predictions'))}", ""]
    if "verdict" in result:
        lines += [_escape(wording.main_reason(result)), "", "| Outcome | Rule | Finding |", "|---|---|---|"]
        for entry in wording.worst_first(result):
            status, finding = (
                wording.status(entry),
                f"{wording.sentence(entry['reason'])} {wording.skipped_groups(entry)}",
            )
            lines.append(
                f"| {wording.MARKS[status]} {status} | {_escape(entry['rule'])} | {_escape(finding.strip())} |"
            )
        lines.append("")
    lines += [f"- Warning: {_escape(warning)}." for warning in result.get("warnings", [])]
    lines += [f"- Measured on {_escape(wording.subject(result))}.", *(f"- {_escape(note)}" for note in result["notes"])]
    lines += ["", "| Metric | Value | 95% interval | Champion | Change |", "|---|--:|---|--:|--:|"]
    for name, entry in result["metrics"].items():
        compared = (
            f"{number(entry['champion'])} | {number(entry['change']['value'], True)}" if "change" in entry else " | "
        )
        lines.append(f"| {name} | {number(entry['value'])} | {_escape(interval(entry))} | {compared} |")
    return "\n".join(lines) + "\n"


def _escape(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|~$&#{}]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)", r"\\\g<0>", printable(text))
    # The comment shows as nothing, and stops a code host from notifying @someone.
    return text.replace("<", "&lt;").replace("@", "@<!-- -->")
