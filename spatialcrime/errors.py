"""Errors whose message is written for the analyst and shown without a traceback."""


class SpatialCrimeError(Exception):
    """Something the analyst can act on. The message gives the cause and the remedy."""


class InputError(SpatialCrimeError):
    """A file or an option cannot be used as given."""


class FitError(SpatialCrimeError):
    """The question cannot be answered from these data, or the fit failed its checks."""
