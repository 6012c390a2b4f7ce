"""What each model is: a count likelihood and a list of latent terms."""
