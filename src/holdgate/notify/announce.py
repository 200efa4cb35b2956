"""Tell people, once, and tell MLflow. Nothing that fails here can change a verdict."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from holdgate.config import Config
from holdgate.errors import HoldgateError, describe
from holdgate.notify.alerts import Alert, Target, alert_for, apprise_targets, broke, moved
from holdgate.store.records.result import Result
from holdgate.store.records.run import RunKind

log = logging.getLogger("holdgate")


def announce(alert: Alert | None, targets: Mapping[str, Target]) -> list[str]:
    """Send to each target that has not heard this yet. Returns what could not be delivered."""
    if alert is None or not targets:
        return []
    from holdgate.store.registry import Registry

    heard: dict[str, str] = {}
    with suppress(HoldgateError, OSError):  # a lost registry is when people most need to hear
        rows = Registry().deliveries(name=alert.name, topic=alert.topic, delivered=True)
        heard = {delivery.target: delivery.state for delivery in rows}
    failures = []
    for target, send in targets.items():
        if heard.get(target, "recovered") == alert.state:
            continue
        delivered = True
        try:
            send(alert)
        except Exception as error:
            # Only the kind of error: its text may quote the target's secret.
            failures.append(f"the alert to {target} was not delivered ({type(error).__name__})")
            log.error("%s: %s", alert.title, failures[-1])
            delivered = False
        with suppress(HoldgateError, OSError):
            Registry().record_delivery(
                name=alert.name, topic=alert.topic, target=target, state=alert.state, delivered=delivered
            )
    return failures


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


def announce_move(name: str) -> list[str]:
    """After a promotion or rollback by hand. Those have no config, so the latest version's says whom to tell."""
    from holdgate.store.registry import Registry

    registry = Registry()
    versions = registry.versions(name)
    config = versions[max(versions)].training.config
    failures = (
        announce(moved(registry.events(name)[-1]), apprise_targets(config.alerts)) if config.alerts.promotions else []
    )
    return failures + (mirror(name) if config.mlflow else [])


def conclude(config: Config, result: Result, targets: Mapping[str, Target], link: str | None = None) -> Result:
    """Send the alert and update MLflow, noting in the result whatever did not get through."""
    failures = announce(alert_for(result, config.alerts.promotions, link), targets)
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
