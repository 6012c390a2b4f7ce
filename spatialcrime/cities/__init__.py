"""Files -> City: reading, placing incidents, storing, and the two built-in cities."""
