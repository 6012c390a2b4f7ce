"""A stored city in words and tables."""
