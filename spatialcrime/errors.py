"""Errors whose message is written for the analyst and shown without a traceback."""


class SpatialCrimeError(Exception):
    """Something the analyst can act on. The message gives the cause and the remedy."""


class InputError(SpatialCrimeError):
    """A file or an option cannot be used as given."""


class AmbiguityError(InputError):
    """The files allow several readings. The analyst has to pick one, as the value of an option."""

    def __init__(self, message: str, option: str = "", choices: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.option, self.choices = option, choices or {}
        """A field of Sources, and a label for each value that it could take."""


class DownloadError(SpatialCrimeError):
    """A service could not be reached, or did not send what was asked for."""


class MissingError(DownloadError):
    """It has nothing at that address."""


class FitError(SpatialCrimeError):
    """The question cannot be answered from these data, or the fit failed its checks."""
