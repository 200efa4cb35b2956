"""Keep values from the data out of alerts, which reach more people and last longer than the data may."""

import re
from collections.abc import Collection, Iterable

from holdgate.errors import ConfigError, HoldgateError, describe
from holdgate.store.records.result import Result

HIDDEN = "…"
_QUOTED = re.compile(
    r"""(?P<named>\b(?:column|connection|key|sheet) )?(?<!\w)b?(?P<mark>['"])(?P<text>(?:\\.|[^\\])*?)(?:(?P=mark)|$)"""
)
_UNQUOTED = re.compile(
    r"""(?x)
      (?<=Error:\ ) (?!\[Errno) .*                  # another library's words, which may hold anything
    | (?<=Exception:\ ) .*
    | (?<=could\ not\ be\ evaluated:\ ) .*
    | (?<=:\ found\ ) [^;\n]*                       # what one of the user's own expectations observed
    | (?<!\w) \[ (?!Errno) [^\]\n]* \]
    | [\w.+-]+ @ [\w-]+ \. [\w.-]+
    """
)


def cause_of(error: BaseException | str | None) -> str:
    """Why a run broke, on one line. The log has it in full."""
    if isinstance(error, ConfigError):
        text = describe(error)
    elif isinstance(error, BaseException):
        text = masked(describe(error)) if isinstance(error, HoldgateError | OSError) else type(error).__name__
    else:
        text = masked(error or "the task ended without saying why")
    return " ".join(text.split())[:1500]


def masked(text: str, names: Collection[str] = ()) -> str:
    """Messages quote both names and values, so what is quoted stays only if it is known to be a name."""
    unquoted = _QUOTED.sub(lambda found: found[0] if found["named"] or found["text"] in names else HIDDEN, text)
    return re.sub(f"{HIDDEN}(, {HIDDEN})+", HIDDEN, _UNQUOTED.sub(HIDDEN, unquoted))


def masked_findings(texts: Iterable[str], result: Result, names: Collection[str]) -> list[str]:
    """Rules also name classes and slices, as in 'recall of CLASS where region is SLICE'."""
    checks = [check for finding in (*result.rules, *result.guards) for check in (finding, *finding.groups)]
    metrics = _any_of(check.metric for check in checks)
    classes = _any_of(label for label in (*result.classes, *(check.label for check in checks)) if label not in names)
    slicings = _any_of(part.by for part in result.slices)
    slices = _any_of(part.slice for part in result.slices)
    value = re.compile(rf"(\b(?:{metrics}) of )(?:{classes})(?!\w)|(\bwhere (?:{slicings}) is )(?:{slices})(?!\w)")
    return [masked(value.sub(lambda found: (found[1] or found[2]) + HIDDEN, text), names) for text in texts]


def _any_of(texts: Iterable[str | None]) -> str:
    return "|".join(map(re.escape, sorted(set(filter(None, texts)), key=len, reverse=True))) or "(?!)"
