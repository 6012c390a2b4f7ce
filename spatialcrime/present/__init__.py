"""Answers -> maps, charts, tables and sentences."""
