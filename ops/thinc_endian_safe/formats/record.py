"""How a record begins. `inspect` has to know one, and the audit holds the rest of the format."""

MAGIC = b"endian-safe record\n"
