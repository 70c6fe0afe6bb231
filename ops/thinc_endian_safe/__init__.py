"""A Thinc backend that gives spaCy x86's exact results on big-endian machines.

The names in `__all__` are the whole public API. Every submodule is internal.
"""

__version__ = "0.3.0"

# Big-endian hosts import this module whenever Python starts, so it imports nothing, not
# even `typing`, until a name is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .audit.live import require as require
    from .backend import EndianSafeOps as EndianSafeOps
    from .check.process import status as status
    from .errors import ByteOrderError as ByteOrderError
    from .hooks.activation import adopt as adopt
    from .hooks.activation import install as install
    from .hooks.activation import uninstall as uninstall
    from .hooks.byte_order.ngram_order import set_ngram_order as set_ngram_order
    from .weights import load_weights as load_weights
    from .weights import read_weights as read_weights
    from .weights import save_weights as save_weights
del TYPE_CHECKING

_HOMES = {
    "ByteOrderError": "errors",
    "EndianSafeOps": "backend",
    "adopt": "hooks.activation",
    "install": "hooks.activation",
    "load_weights": "weights",
    "read_weights": "weights",
    "require": "audit.live",
    "save_weights": "weights",
    "set_ngram_order": "hooks.byte_order.ngram_order",
    "status": "check.process",
    "uninstall": "hooks.activation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
