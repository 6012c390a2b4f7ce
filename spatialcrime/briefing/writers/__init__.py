"""A handout in each file format."""
