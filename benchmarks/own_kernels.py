"""The hand-written sparse Cholesky and date parser against the library routes that they replace. One core.

python -m benchmarks.own_kernels
"""

import time

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.sparse.linalg import splu
from threadpoolctl import threadpool_limits

from spatialcrime.engine.cholesky import Factor, Layout, inverse_diagonal
from spatialcrime.engine.graph import Graph
from spatialcrime.importing.tables.dates import Stamps
from spatialcrime.importing.tables.sheet import as_sheet
from tests.helpers.town import grid_graph

DATES = 500_000


def timed(work):
    """The result, and the least processor time of three runs."""
    seconds = []
    for _ in range(3):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return result, min(seconds)


def race(job, ours, peers, same):
    answer, seconds = timed(ours)
    ratios = []
    for name, peer in peers.items():
        theirs, taken = timed(peer)
        assert same(answer, theirs), name
        ratios.append(f"{name} takes {taken / seconds:.1f} times as long")
    print(f"{job}: {seconds:.3f} s; {'; '.join(ratios)}", flush=True)


def variances(graph, kind):
    """The inverse's diagonal, which every sweep of a fit needs. The ordering is done once a fit, so is not timed."""
    precision = sparse.csc_array(graph.laplacian + sparse.eye_array(graph.size))
    layout = Layout(precision)
    values = layout.flatten([precision], [0]) @ np.ones(1)

    def by_superlu():
        return splu(precision, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve(np.eye(graph.size)).diagonal()

    def by_lapack():
        return (linalg.lapack.dtrtri(linalg.cholesky(precision.toarray()))[0] ** 2).sum(axis=1)

    peers = {"SuperLU": by_superlu, "dense LAPACK": by_lapack}
    race(f"{graph.size:,} areas, {kind}", lambda: inverse_diagonal(Factor(layout, values.copy())), peers, np.allclose)


def dates(pattern):
    minutes = np.random.default_rng(0).integers(5 * 365 * 1440, size=DATES)
    frame = pd.DataFrame({"Date": (pd.Timestamp("2020-01-01") + pd.to_timedelta(minutes, "min")).strftime(pattern)})
    peers = {
        "pandas, told the format,": lambda: pd.to_datetime(frame["Date"], format=pattern),
        "pandas on mixed formats": lambda: pd.to_datetime(frame["Date"], format="mixed"),
    }

    def ours():
        return Stamps(as_sheet("dates", frame), "Date").local_times(False, "UTC").times

    race(f"{DATES:,} dates like {frame['Date'][0]}", ours, peers, np.array_equal)


def main():
    random = np.random.default_rng(0)
    for side in (30, 70):
        borders = grid_graph(side)
        ties = np.column_stack(
            [np.arange(borders.size).repeat(8), random.integers(borders.size // 15, size=8 * borders.size)]
        )
        variances(borders, "borders")
        variances(Graph.from_pairs(borders.size, borders.pairs, ties), "with ties to hubs")
    for pattern in ("%m/%d/%Y %I:%M:%S %p", "%Y-%m-%d %H:%M:%S"):
        dates(pattern)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
