"""The commuting study's figures for Detroit, as far as the public data allow.

python -m benchmarks.detroit
"""

import os
import tempfile

from spatialcrime import Question, Sources, compare, fit, import_city, sweep
from spatialcrime.analyses.commuting import network
from spatialcrime.city.neighbors import DEFAULT_CUTOFF, Neighbors
from spatialcrime.engine.models.priors import COMMUTING_STUDY_PRIORS
from tests.helpers.shared import DATA, REAL_CITIES

STUDY_COVARIATES = ["median_income", "upemp_rate", "total_pop", "perc_male", "med_age", "herf_index"]
TRACTS = Sources(
    DATA / "detroit/areas.geojson",
    table=[DATA / "detroit/acs_tracts_2015.csv", DATA / "detroit/incidents_counts_tracts.csv"],
    counts=["crime_freq"],
    commuting=[DATA / "detroit/lodes_tracts_2018.csv.gz"],
)


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["SPATIALCRIME_HOME"] = home
        import_city("Block groups", REAL_CITIES["Detroit"])
        print(compare(Question("Block groups", "all", covariates=STUDY_COVARIATES, exposure="none"), study=True))

        # Some tracts' counts cover only part of them, and pop_counted is that part's population.
        city, question = (
            import_city("Tracts", TRACTS),
            Question("Tracts", "all", exposure="pop_counted", priors=COMMUTING_STUDY_PRIORS),
        )
        print(compare(question, study=True), sweep(question), sep="\n\n")
        print(*network.describe(city, Neighbors("commuting", DEFAULT_CUTOFF), fit(question)), sep="\n\n")


if __name__ == "__main__":
    main()
