"""Boundaries, coordinates and grids."""
