"""What a stored city is, and where it is kept."""
