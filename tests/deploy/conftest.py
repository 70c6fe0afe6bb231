import os

import pytest


@pytest.fixture
def pip_conf(tmp_path, monkeypatch):
    """The machine's pip.conf, in a world with no other setting for pip or uv."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / ".etc"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    (tmp_path / ".etc/pip").mkdir(parents=True)
    return tmp_path / ".etc/pip/pip.conf"
