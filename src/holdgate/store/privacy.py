"""The store holds copies of the data, so its files are for their owner and group alone."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import IO

_SHARED = stat.S_ISGID | stat.S_IWGRP


def create_private(path: Path) -> IO[bytes]:
    """A new file, in folders made as needed."""
    _make_folder(path.parent)
    file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o660), "wb")
    _share(path, 0o660)
    return file


def close_to_others(folder: Path) -> None:
    with suppress(OSError):  # only its owner may
        if (mode := folder.stat().st_mode) & stat.S_IRWXO:
            folder.chmod(stat.S_IMODE(mode) & ~stat.S_IRWXO)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        with suppress(FileExistsError):
            folder.mkdir(0o770)
            _share(folder, stat.S_ISGID | 0o770)


def _share(path: Path, mode: int) -> None:
    """In a folder that was set up for a group (chmod g+ws), every member must be able to write, whatever the umask."""
    if path.parent.stat().st_mode & _SHARED == _SHARED:
        with suppress(OSError):  # some mounts have no modes of their own
            path.chmod(mode)
