"""Answers -> maps, charts, tables and sentences. Everything leaves through `masking`."""
