"""The errors holdgate raises on purpose, and the helpers that word them."""

import difflib
import re
from collections.abc import Iterable


class HoldgateError(Exception):
    """Something broke that a retry may mend: a full disk, a lost database."""

    exit_code = 4


class InputError(HoldgateError, ValueError):
    """The config or the data is wrong. The message says where, and how to fix it."""

    exit_code = 2


class ConfigError(InputError):
    """The config alone is wrong, so the message quotes nothing from the data."""


class PromotionRefused(HoldgateError):
    """This run's model may not become the champion. Retrying will not change that."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote the names, cutting a long list short."""
    quoted = [repr(str(name)[:60]) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def suggest(name: str, valid: Iterable[str]) -> str:
    """Point from a wrong name to the nearest valid one, or list them all."""
    by_lower = {choice.lower(): choice for choice in valid}
    nearest = difflib.get_close_matches(name.lower(), by_lower, n=1)
    if nearest:
        return f"Did you mean {by_lower[nearest[0]]!r}?"
    return f"Choose from {listing(by_lower.values(), most=25)}."


def counted(number: int, noun: str) -> str:
    """'1 row', '2,000 rows'."""
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def redact(text: str) -> str:
    """Hide the credentials and query string of every URL in the text."""
    text = re.sub(r"(?<=://)(?:[^\s/:@]*:[^\s]*|[^\s/]*)@", "***@", text)
    return re.sub(r"(://[^\s?]*)\?[^\s'\"]*", r"\1?***", text)


def describe(error: BaseException) -> str:
    """What to tell a person about any error, with no secret in it."""
    return redact(str(error) if isinstance(error, HoldgateError) else f"{type(error).__name__}: {error}")


def printable(text: object) -> str:
    """Users' text on one line, with control characters shown rather than obeyed."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\ufffe\uffff]", lambda m: repr(m[0])[1:-1], str(text))
