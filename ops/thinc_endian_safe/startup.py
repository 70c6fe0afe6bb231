"""What the .pth file runs. It imports neither Thinc nor NumPy, and only waits for them."""

from .patching import import_watch

ran = False


def watch_imports() -> None:
    global ran
    if not ran:
        ran = True
        import_watch.watch(_activate)


def _activate() -> None:
    from .hooks.activation import install_if_selected

    install_if_selected()
