"""The Census, LODES and police portals -> files."""
