"""Entry points. Thinc and srsly import this on every host, so it has to stay light."""

from typing import Any

from . import startup
from .hooks import activation


class _ByName:
    """What `use_ops("endian_safe")` calls. Thinc asks of it only a name and a call."""

    name = "endian_safe"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        from .backend import EndianSafeOps

        activation.install()
        return EndianSafeOps(*args, **kwargs)


by_name = _ByName()


def pass_on(value: Any, chain: Any = None) -> Any:
    """An encoder that does nothing. srsly loads it while spaCy imports, before any file is read."""
    return value if chain is None else chain(value)


# The fallback for installs whose .pth file Python does not read, such as on PYTHONPATH.
if not startup.ran:
    activation.install_if_selected()
