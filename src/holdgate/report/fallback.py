"""A fault in showing a result must never cost its verdict."""

import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar

from holdgate.errors import describe
from holdgate.store.records.result import Result

Shown = TypeVar("Shown")
log = logging.getLogger("holdgate.report")


def or_plainly(plain: Callable[[str], Shown]) -> Callable[[Callable[..., Shown]], Callable[..., Shown]]:
    """Should the rendering fail, `plain` is given the verdict, its reason and the fault as one line."""

    def decorate(render: Callable[..., Shown]) -> Callable[..., Shown]:
        @functools.wraps(render)
        def rendered(result: Result, *arguments: Any, **options: Any) -> Shown:
            try:
                return render(result, *arguments, **options)
            except Exception as error:
                log.exception("%s failed", render.__name__)
                verdict = f"{result.verdict.upper()}: {result.reason}. " if result.verdict else ""
                return plain(f"{verdict}The details could not be shown ({describe(error)}); the JSON has them.")

        return rendered

    return decorate
