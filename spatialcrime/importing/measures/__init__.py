"""Tables by area, and commuting flows."""
