"""Trips, stations and transit lines."""
