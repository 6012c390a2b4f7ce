"""A question -> protected counts, exposure, factors and periods."""
