"""Hooks without which a host rounds differently from x86."""
