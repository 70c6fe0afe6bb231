class ByteOrderError(ValueError):
    """The byte order of some data is mixed, or cannot be established from its content."""
