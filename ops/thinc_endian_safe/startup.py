"""What Python runs as it starts. It imports neither Thinc nor NumPy, and only waits for them."""

import os
import sys

ran = False


def watch_imports_if_selected() -> None:
    """Named by the .start file. The .pth file, which older Pythons read, tests the same itself."""
    if sys.byteorder == "big" or os.environ.get("THINC_ENDIAN_SAFE", "").strip().lower() == "on":
        watch_imports()


def watch_imports() -> None:
    global ran
    if not ran:
        from .hooks import PATCHED_PACKAGES
        from .patching import import_watch

        ran = True
        # Submodules too: one thread can import them while another is still in the package.
        import_watch.watch(lambda name: name.partition(".")[0] in PATCHED_PACKAGES, _activate)


def _activate(imported: str) -> None:
    from .hooks.activation import install_if_selected

    install_if_selected()
