"""Incident files, and what each adds to the stored ones."""
