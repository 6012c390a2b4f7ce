"""Simulated crime and flows by area and hour of the week, with a known effect."""

import numpy as np

HOURS = np.arange(168)


def rhythms(random, areas, strength):
    """Each area peaks at its own time of day."""
    return strength * np.cos(2 * np.pi * (HOURS / 24 - random.normal(0.6, 0.15, (areas, 1))))


def simulate_week(seed, slope, areas=120, own_rhythm=0.6, dispersion=0.2):
    """Counts, and flows in hundreds of trips. A few areas carry most of the trips, as in a real city."""
    random = np.random.default_rng(seed)
    busy = random.normal(size=(areas, 1))
    flows = random.poisson(30 * np.exp(0.9 * busy + rhythms(random, areas, 1))) / 100
    mean = np.exp(
        0.5 * busy + 0.5 * random.normal(size=(areas, 1)) + rhythms(random, areas, own_rhythm) + slope * flows
    )
    return random.poisson(0.5 * mean * random.gamma(1 / dispersion, dispersion, mean.shape)), flows
