"""What a file may be, checked before any work is spent on it, and refusing one that is damaged."""

import csv
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile

from isal import isal_zlib
from pyarrow import ArrowException
from pyarrow.parquet import FileMetaData

from spatialcrime.errors import InputError

LARGEST_FILE_BYTES = 2 * 2**30
# Real tables shrink to about a tenth. Far beyond that, a packed file is not data.
MOST_SHRINKAGE, ALWAYS_ALLOWED_BYTES = 200, 2**26
_BAD_CONTAINER: tuple[Any, ...] = (OSError, EOFError, BadZipFile, zlib.error, isal_zlib.error, LZMAError)
# The parsers meet damage in the middle of their own code, and so raise nearly anything.
_BAD_CONTENT = (RuntimeError, ValueError, TypeError, LookupError, AttributeError, SyntaxError, StopIteration)
DAMAGE = (*_BAD_CONTAINER, *_BAD_CONTENT, OverflowError, csv.Error, ArrowException)


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"{name} cannot be opened. Close it in any other program, and check who may read it."
        ) from error
    except DAMAGE as error:
        raise InputError(f"{name} cannot be read; it may be cut short or damaged ({error}).") from error


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size == 0:
        raise InputError(f"{path.name} is empty.")
    check_unpacked(path, path.stat().st_size)
    if path.suffix.lower() != ".gz" and is_zipfile(path):
        with ZipFile(path) as archive:
            check_unpacked(path, sum(member.file_size for member in archive.infolist()))


def check_parquet(path: Path, about: FileMetaData) -> None:
    check_unpacked(path, sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))


def check_unpacked(path: Path, size: int) -> None:
    if size > LARGEST_FILE_BYTES:
        raise InputError(f"{path.name} holds more than the limit of 2 GB. Split it, for example by year.")
    if size > max(MOST_SHRINKAGE * path.stat().st_size, ALWAYS_ALLOWED_BYTES):
        raise InputError(f"{path.name} unpacks to over {MOST_SHRINKAGE} times its size, which is the limit.")
