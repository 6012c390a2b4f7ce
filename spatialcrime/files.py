"""Replacing and deleting files that another program may have open for a moment."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from time import sleep

# On Windows a file cannot be moved or deleted while it is open, and antivirus opens every new one.
WAITS = (0.05, 0.1, 0.2, 0.5, 1, 2, 4)


def patiently(change: Callable[..., object], *paths: Path) -> None:
    for wait in WAITS:
        with suppress(PermissionError):
            change(*paths)
            return
        sleep(wait)
    change(*paths)


def replace_file(path: Path, content: bytes) -> None:
    """Whole or not at all. Two writers in one folder need a lock."""
    partial = path.with_name("partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    patiently(Path.replace, partial, path)


@contextmanager
def scratch_folder(within: Path | None = None) -> Iterator[Path]:
    """It is deleted afterward. Finished work is not lost if that cannot be done."""
    folder = Path(mkdtemp(prefix="spatialcrime-", dir=within))
    try:
        yield folder
    finally:
        with suppress(OSError):
            patiently(shutil.rmtree, folder)
