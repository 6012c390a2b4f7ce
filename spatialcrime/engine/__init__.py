"""Arrays and a graph -> a fit. It imports nothing about cities or crime."""
