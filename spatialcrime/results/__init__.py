"""A question's counts, fitted: the figures of each area."""
