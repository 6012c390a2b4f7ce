"""A city's districts, beats and neighborhoods."""
