"""Large files, read a piece at a time on several threads."""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from spatialcrime.importing.sources import File
from spatialcrime.importing.tables.readers import pieces
from spatialcrime.importing.tables.sheet import Piece, Sheet

MOST_THREADS = 4


def read_pieces[Columns, Extract](
    paths: Sequence[File], recognize: Callable[[Sheet], Columns], extract: Callable[[Sheet, Columns], Extract]
) -> list[list[Extract]]:
    """The extracts by file, then by piece. Each file's columns are recognized once, from its first piece."""
    waiting = numbered_pieces(paths)
    columns: list[Future[Columns]] = [Future() for _ in paths]
    done: list[dict[int, Extract]] = [{} for _ in paths]
    turn, stop = threading.Lock(), threading.Event()

    def read(file: int, number: int, piece: Piece) -> Extract:
        try:
            sheet = piece()
            if number == 0:
                columns[file].set_result(recognize(sheet))
        except BaseException as error:
            if number == 0:
                columns[file].set_exception(error)
            raise
        return extract(sheet, columns[file].result())

    def work() -> None:
        try:
            while not stop.is_set():
                with turn:
                    if (task := next(waiting, None)) is None:
                        return
                done[task[0]][task[1]] = read(*task)
        finally:
            stop.set()

    with closing(waiting), ThreadPoolExecutor(count := min(os.cpu_count() or 1, MOST_THREADS)) as threads:
        try:
            for worker in [threads.submit(work) for _ in range(count)]:
                worker.result()
        finally:
            stop.set()
    return [[extracts[number] for number in sorted(extracts)] for extracts in done]


def numbered_pieces(paths: Sequence[File]) -> Generator[tuple[int, int, Piece]]:
    """By file and piece. Close them after an error, since Windows cannot delete a file that is open."""
    for file, path in enumerate(paths):
        with closing(pieces(Path(path))) as own:
            for number, piece in enumerate(own):
                yield file, number, piece


def stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Column by column, emptying the frames as it goes, so that the rows are never in memory twice."""
    columns = {}
    for name in list(frames[0]):
        parts = [frame.pop(name) for frame in frames]
        is_category = isinstance(parts[0].dtype, pd.CategoricalDtype)
        columns[name] = union_categoricals(parts) if is_category else np.concatenate(parts)
    return pd.DataFrame(columns, copy=False)


def categories(text: pd.Series) -> pd.Categorical:
    return pd.Categorical.from_codes(*pd.factorize(text))
