class ByteOrderError(ValueError):
    """The byte order of some data is mixed, or cannot be established from its content."""


class UnreadableError(ValueError):
    """Data that may well be sound, but is past a limit or in a form that cannot be read here."""


class Unsupported(NotImplementedError):
    """Only PyTorch can do this."""
