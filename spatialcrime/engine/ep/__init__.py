"""The fast engine: expectation propagation."""
