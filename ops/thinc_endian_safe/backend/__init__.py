"""The Thinc backend."""

from .ops import EndianSafeOps, copy_ops

__all__ = ["EndianSafeOps", "copy_ops"]
