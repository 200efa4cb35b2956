"""Tell people and MLflow what has happened. Nothing that fails here can change a verdict."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from holdgate.config import Config
from holdgate.errors import HoldgateError, describe
from holdgate.notify.alerts import Target, apprise_targets
from holdgate.notify.delivery import announce, redeliver
from holdgate.notify.messages import alert_for, broke, moved
from holdgate.store.records.history import Event
from holdgate.store.records.result import Result
from holdgate.store.records.run import RunKind
from holdgate.store.registry import Registry
from holdgate.store.run import Run

log = logging.getLogger("holdgate")


def mirror(name: str) -> list[str]:
    """Bring MLflow up to date. Returns what went wrong; the next call catches up."""
    try:
        from holdgate.tracking import sync

        sync(name)
    except Exception as error:
        failure = f"MLflow is behind ({describe(error)[:300]}). The next run, or `holdgate sync {name}`, catches up"
        log.error(failure)
        return [failure]
    return []


def latest_config(name: str) -> Config:
    """For what has no config to hand, such as a rollback: that of the newest run that can still be read."""
    for entry in reversed(Registry().runs(20, judged=True, name=name)):
        with suppress(HoldgateError):
            return Run(name, entry.run).config
    return Config.model_construct(name=name)


def announce_move(event: Event, config: Config, targets: Mapping[str, Target]) -> list[str]:
    """After a person has changed the champion. Only an approval is ever passed over."""
    failures = announce(moved(event), targets) if event.kind != "promotion" or config.alerts.promotions else []
    return failures + (mirror(event.name) if config.mlflow else [])


def conclude(config: Config, result: Result, targets: Mapping[str, Target], link: str | None = None) -> Result:
    """Send the alert and update MLflow, noting in the result whatever did not get through."""
    redeliver(config.name, targets)
    alert = alert_for(result, config.alerts.promotions, link, _names(config, result)) if targets else None
    failures = announce(alert, targets)
    if config.mlflow and result.kind in (RunKind.TRAINING, RunKind.MONITOR):
        failures += mirror(config.name)
    return result.model_copy(update={"delivery_failures": failures}) if failures else result


@contextmanager
def alerting_on_error(config: Config) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        announce(broke(config.name, error), apprise_targets(config.alerts))
        raise


def _names(config: Config, result: Result) -> set[str]:
    """What an alert may quote: columns, and the classes that the config itself spells out."""
    names = {config.data.label, config.data.positive, *(rule.label for rule in config.rules)}
    names.update(cause.column for cause in (result.diagnosis.causes if result.diagnosis else ()))
    with suppress(HoldgateError):
        if result.run:
            run = Run(result.name, result.run)
            names.update(run.training.features if result.kind == RunKind.TRAINING else ())
            names.update(run.record.champion.training.features if run.record.champion else ())
    return set(filter(None, names))
