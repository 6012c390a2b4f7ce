"""The PyMC engine: NUTS."""
