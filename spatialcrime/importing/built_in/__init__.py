"""The cities that need no file."""
