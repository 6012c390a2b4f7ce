"""The Census, LODES and police portals -> files, and from them a stored city."""
