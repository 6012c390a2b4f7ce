"""The controls that set the question."""
