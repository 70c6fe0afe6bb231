"""Recording what a pipeline answers on one host, and verifying it on another."""

from collections.abc import Callable

# Told the share of the work that is done, from 0 to 1.
Progress = Callable[[float], None]
