"""Errors whose message is written for the analyst and shown without a traceback."""


class SpatialCrimeError(Exception):
    """Something the analyst can act on.

    The message gives the cause and the remedy in no interface's terms. `options` are the fields, of Sources or of an
    analysis, that would mend it: the command line names their flags, and a page their controls.
    """

    def __init__(self, message: str, *options: str) -> None:
        super().__init__(message)
        self.options = options
        if options:
            self.add_note(f"See the option{'s' if len(options) > 1 else ''}: {', '.join(options)}.")


class InputError(SpatialCrimeError):
    """A file or an option cannot be used as given."""


class AmbiguityError(InputError):
    """The files allow several readings. `choices` labels each value that the first option could take."""

    def __init__(self, message: str, *options: str, choices: dict[str, str] | None = None) -> None:
        super().__init__(message, *options)
        self.choices = choices or {}


class DamagedError(InputError):
    """A stored city is not as it was written."""


class DownloadError(SpatialCrimeError):
    """A service could not be reached, or did not send what was asked for."""


class MissingError(DownloadError):
    """A service has nothing at that address."""


class FitError(SpatialCrimeError):
    """The question cannot be answered from these data, or the fit failed its checks."""
