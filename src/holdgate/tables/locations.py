"""Open a path or a URI, and tell bad input from a fault that may pass."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from holdgate.errors import HoldgateError, InputError, describe, redact

_WORTH_A_RETRY = (408, 425, 429)


def filesystem(location: str) -> tuple[Any, str]:
    import fsspec

    if "://" not in location:
        return fsspec.filesystem("file"), str(Path(location).absolute())
    try:
        return fsspec.core.url_to_fs(location)
    except (ImportError, ValueError) as error:
        raise InputError(f"this kind of URI cannot be opened: {error}") from None


def can_open(location: str) -> bool:
    try:
        files, path = filesystem(location)
        return files.exists(path)
    except Exception:  # each store's driver has errors of its own
        return False


def is_web(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def download_if_unseekable(location: str) -> bytes | None:
    """The whole file, from a web server that cannot send a part of one.

    Asking also brings out the server's own status, which fsspec would otherwise report as a missing file.
    """
    if not is_web(location):
        return None
    files, path = filesystem(location)
    content = files.cat_file(path, start=0, end=1, headers={"Accept-Encoding": "identity"})
    return None if len(content) == 1 else content


@contextmanager
def reading_faults(location: str) -> Iterator[None]:
    try:
        yield
    except HoldgateError:
        raise
    except Exception as error:
        cause = error.__cause__ if is_web(location) and error.__cause__ else error
        status = getattr(cause, "status", None) or 0
        if isinstance(cause, FileNotFoundError) or status in (404, 410):
            raise InputError("there is no such file or folder.") from None
        if 400 <= status < 500 and status not in _WORTH_A_RETRY:
            raise InputError(f"the server refused it with status {status}. Check the address and its access.") from None
        # A local file that will not open or unpack is bad input; a remote one may answer on the next try.
        is_input = "://" not in location or isinstance(cause, ValueError | EOFError | zlib.error)
        if is_input and not isinstance(error, MemoryError):
            raise InputError(f"cannot be read: {describe(error)}") from None
        reason = f"the server answered with status {status}" if status else describe(cause)
        raise HoldgateError(f"{redact(location)} cannot be read: {reason}. Try again later.") from None
