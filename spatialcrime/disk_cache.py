"""Keeping folders of files that can be made again from growing without end."""

import shutil
from contextlib import suppress
from pathlib import Path

from spatialcrime import __version__
from spatialcrime.paths import home


def trim(folder: Path, most_bytes: int, keep: Path) -> None:
    """Marks `keep` as used, then deletes the files that were used longest ago until the rest fit."""
    keep.touch()
    room = most_bytes
    # Another process may be trimming too, or on Windows have a file open.
    with suppress(OSError):
        files = {path: path.stat() for path in folder.iterdir() if path.is_file()}
        for path in sorted(files, key=lambda path: (path == keep, files[path].st_mtime_ns), reverse=True):
            if (room := room - files[path].st_size) < 0 and path != keep:
                path.unlink()


def version_folder() -> Path:
    """The folder for what only this version can use. Making it clears away those of other versions."""
    if not (folder := home() / "cache" / __version__).exists():
        for other in folder.parent.glob("[0-9]*.[0-9]*.*"):
            shutil.rmtree(other, ignore_errors=True)
    return folder
