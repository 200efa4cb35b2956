"""Refuse a schedule that Airflow would, but by its key and with the fix."""

from holdgate.config.schema import Config
from holdgate.errors import ConfigError, suggest

PRESETS = ("@hourly", "@daily", "@weekly", "@monthly", "@quarterly", "@yearly", "@once", "@continuous")


def refuse_bad_schedules(config: Config, origin: str) -> None:
    schedules = {"schedule": config.schedule, "monitor.schedule": config.monitor and config.monitor.schedule}
    for key, schedule in schedules.items():
        if isinstance(schedule, str) and schedule not in PRESETS and not _is_cron(schedule):
            raise ConfigError(
                f"{origin}: {key}: {schedule!r} is neither a preset nor a cron line such as '0 6 * * 1'. "
                f"{suggest(schedule, PRESETS)} Keep the quotes."
            )


def _is_cron(schedule: str) -> bool:
    from croniter import croniter

    return croniter.is_valid(schedule)
