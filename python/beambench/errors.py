"""The package's exceptions. Their messages are those that the command prints."""

import sys
import warnings


class Error(RuntimeError):
    """Work of the bench has failed."""


class InputError(Error, ValueError):
    """A setting, an argument, an array or a file is wrong. The command exits with status 2 for these."""


class BackendUnavailable(InputError):
    """A backend was named that this build or this machine lacks."""


class DeviceError(Error):
    """A digitizer, an instrument, a GPU, a disk or the database has failed, or does not answer."""


class DataWarning(UserWarning):
    """A result does not cover all of the data, or a part of it could not be computed."""


def warn(message: str) -> None:
    """Give a DataWarning that points at the user's line."""
    level = 1
    while (frame := sys._getframe(level)).f_back and frame.f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(message, DataWarning, stacklevel=level + 1)
