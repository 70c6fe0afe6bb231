"""Hooks without which a big-endian host misreads data, or writes what x86 misreads."""
