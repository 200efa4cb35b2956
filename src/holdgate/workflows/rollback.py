"""Make an earlier version the champion again."""

import getpass
from contextlib import suppress

from holdgate.errors import HoldgateError, InputError
from holdgate.store.records.history import Decider
from holdgate.store.registry import Registry


def current_user() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return "unknown"


def roll_back(name: str, to: int | None = None, decider: Decider | None = None) -> tuple[int, int]:
    """Restore a version, by default the one before the champion. Returns the champion before and after."""
    from holdgate.models.loading import open_version

    registry = Registry()
    champion, versions = registry.require_champion(name), registry.versions(name)
    if to is None and (to := registry.before(champion)) is None:
        raise InputError(f"{name!r} has no version before {champion.version} to roll back to.")
    if to not in versions:
        raise InputError(f"{name!r} has no version {to}. Its versions are 1 to {max(versions)}.")
    try:
        open_version(versions[to])
    except HoldgateError as error:
        raise HoldgateError(f"version {to} cannot be restored: {error}") from None
    if to != champion.version:
        registry.roll_back(versions[to], champion, decider or Decider(actor=current_user()))
    return champion.version, to
