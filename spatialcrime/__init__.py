"""Spatial crime models on a live map."""

__version__ = "0.1.0"
