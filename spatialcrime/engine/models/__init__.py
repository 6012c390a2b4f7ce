"""Latent Gaussian models, declared once for both engines."""
