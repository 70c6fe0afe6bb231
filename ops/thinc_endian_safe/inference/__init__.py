"""Whole networks, or their inner loops, on our kernels."""
