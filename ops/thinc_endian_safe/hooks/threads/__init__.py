"""Hooks that keep a request safe beside other threads and forks."""
