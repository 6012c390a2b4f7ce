"""The fast engine's Leroux model on the simulated metropolis, with all criteria. One core.

python -m benchmarks.scale [AREAS]
"""

import resource
import sys
import time

import geopandas as gpd
import numpy as np
from scipy.stats import zscore

from benchmarks.metropolis import AREAS, INCIDENTS, SLOPES, simulate
from spatialcrime.engine.ep.fast import fit_fast, warm_up
from spatialcrime.engine.graph import Graph
from spatialcrime.importing.geography.boundaries import find_borders
from tests.helpers.truth import model_of

TARGETS = {"border": " (target 1 s)", "hubs, cutoff 3": " (target 15 s)", "local, cutoff 3": " (target 15 s)"}


def graphs(city):
    size, borders = len(city.shapes), find_borders(gpd.GeoDataFrame(geometry=city.shapes.to_crs(4326))).to_numpy()
    yield "border", Graph.from_pairs(size, borders)
    for cutoff in (3, 1):
        for kind, flows in city.commuting.items():
            ties = flows.loc[flows["commuters"] > cutoff, ["home", "work"]].to_numpy()
            yield f"{kind}, cutoff {cutoff}", Graph.from_pairs(size, borders, ties)


def main(areas=AREAS):
    warm_up()
    city = simulate(int(areas))
    counts = np.random.default_rng(0).multinomial(INCIDENTS, city.share).astype(float)
    people, x = city.table["population"].to_numpy(), zscore(city.table[list(SLOPES)].to_numpy())
    for name, graph in graphs(city):
        started = time.process_time()
        fit_fast(model_of("leroux", graph, counts, people * INCIDENTS / people.sum(), x))
        seconds, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"{name}, {len(graph.pairs):,} pairs: {seconds:.1f} s{TARGETS.get(name, '')}, {peak:.1f} GB", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
