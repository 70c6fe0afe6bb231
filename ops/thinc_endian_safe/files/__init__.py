"""`inspect` and `convert`: what order each file is in, and how to make it little-endian."""
