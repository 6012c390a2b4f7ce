"""Model -> Fit, by the fast engine or by PyMC."""
