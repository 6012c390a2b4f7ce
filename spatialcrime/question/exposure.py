"""What crime is measured against: people, land, another measure, or nothing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialcrime.city.city import City
from spatialcrime.errors import InputError
from spatialcrime.question.covariates import name_measure
from spatialcrime.question.question import NONE

RESIDENTS_AND_JOBS = "residents+jobs"
# A rate over fewer people than this says more about the denominator than about crime.
FEWEST_PEOPLE = 100


@dataclass(frozen=True)
class Exposure:
    values: np.ndarray
    noun: str
    """Completes "for its ...". Empty when there is no exposure."""
    least: float
    """Below this, an area gets no risk, flag or rank."""


def exposure_choices(city: City) -> dict[str, str]:
    """Key -> label, the default first."""
    residents, jobs, land = (city.measure_for(role) for role in ("population", "jobs", "land"))
    keys = [residents] if residents else []
    if residents and jobs:
        # Commuting that misses part of the city would make that part look more dangerous.
        keys.insert(0 if city.values[jobs].notna().mean() >= 0.9 else 1, RESIDENTS_AND_JOBS)
    labels = {RESIDENTS_AND_JOBS: "Residents plus jobs", NONE: "Nothing (plain counts)"}
    labels |= {name: measure.label for name, measure in city.measures.items()}
    amounts = [name for name, measure in city.measures.items() if not measure.unit and city.values[name].min() >= 0]
    return {key: labels[key] for key in [*keys, land, NONE, *amounts] if key}


def name_exposure(city: City, wanted: str | None) -> str:
    if wanted is None:
        return next(iter(exposure_choices(city)))
    if wanted.lower() == RESIDENTS_AND_JOBS and RESIDENTS_AND_JOBS not in exposure_choices(city):
        raise InputError(f"{city.name} needs a population table and commuting data to count residents plus jobs.")
    if wanted.lower() in (NONE, RESIDENTS_AND_JOBS):
        return wanted.lower()
    name = name_measure(city, wanted)
    if city.values[name].min() < 0:
        raise InputError(f"{city.measures[name].label} has negative values, so it cannot be the exposure.")
    return name


def measures_in(city: City, key: str) -> list[str]:
    """The measures that an exposure is made of."""
    if key == RESIDENTS_AND_JOBS:
        return [name for role in ("population", "jobs") if (name := city.measure_for(role))]
    return [] if key == NONE else [key]


def measure_exposure(city: City, measures: pd.DataFrame, key: str) -> Exposure:
    """`measures` is from `values_during`."""
    if key == NONE:
        return Exposure(np.ones(len(measures)), "", 0)
    if key == RESIDENTS_AND_JOBS:
        # Where residents are unknown, jobs alone would understate who is there.
        residents, jobs = (measures[name] for name in measures_in(city, key))
        return Exposure((residents + jobs.fillna(0)).to_numpy(), "residents and jobs", FEWEST_PEOPLE)
    measure, values = city.measures[key], measures[key]
    counts_people = measure.role in ("population", "jobs") or (
        measure.role != "land" and values.median() >= 5 * FEWEST_PEOPLE
    )
    noun = {"population": "residents", "jobs": "jobs", "land": "land area"}.get(measure.role, measure.label)
    return Exposure(values.to_numpy(), noun, FEWEST_PEOPLE if counts_people else 0)
