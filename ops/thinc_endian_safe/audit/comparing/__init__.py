"""Holds one run against another, from a single array up to the whole record."""
