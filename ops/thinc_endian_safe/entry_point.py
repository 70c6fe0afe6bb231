"""The `thinc_ops` entry point. Thinc imports this on every host, so it has to stay light."""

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

# The fallback for installs whose .pth file Python does not read, such as on PYTHONPATH.
if not startup.ran:
    activation.install_if_selected()
