"""Upstream's file formats: how to tell their byte order and change it. Nothing here patches."""
