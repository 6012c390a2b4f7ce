"""City -> graph: which areas count as neighbors."""
