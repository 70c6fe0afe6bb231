"""Hooks that change no result."""
