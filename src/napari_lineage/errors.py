"""The exceptions that the front ends show without a traceback."""


class LineageError(ValueError):
    """Bad input. The message names the cause and the remedy, in a biologist's words."""


class Cancelled(Exception):
    """The user stopped the work."""


class NotAHologram(LineageError):
    """The detector knows only holograms, so it must be taught this movie's cells."""
