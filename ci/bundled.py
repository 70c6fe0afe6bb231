"""The program that the task `bundle` freezes with PyInstaller."""

import thinc_endian_safe


def run() -> None:
    thinc_endian_safe.install()
    import thinc.api

    from thinc_endian_safe.cli import main
    from thinc_endian_safe.hooks import installer

    states = {status.hook.name: status.state for status in installer.status()}
    assert set(states.values()) <= {"on", "stood down", "waiting", "not needed"}, states
    assert states["layer_sums"] == "on" and thinc.api.Linear().ops.name == "endian_safe"
    main()


run()
