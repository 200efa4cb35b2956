"""Record that a run broke."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from holdgate.errors import HoldgateError
from holdgate.notify.masking import cause_of
from holdgate.store.records.history import Trigger
from holdgate.store.records.result import RunState
from holdgate.store.records.run import RunKind
from holdgate.store.registry import Registry
from holdgate.store.run import Run


def record_break(run: Run, error: BaseException | str | None) -> None:
    with suppress(HoldgateError, OSError):  # the registry may be what broke
        Registry().change_state(run.id, RunState.BROKE, note=cause_of(error))


def record_false_start(
    name: str, kind: RunKind, error: BaseException | str | None, trigger: Trigger | None = None
) -> None:
    with suppress(HoldgateError, OSError):
        Registry().record_false_start(name, kind, trigger, cause_of(error))


@contextmanager
def starting(name: str, kind: RunKind) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        record_false_start(name, kind, error)
        raise
