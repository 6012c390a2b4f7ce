"""Questions -> Fits -> answers."""
