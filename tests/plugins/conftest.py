from importlib.util import find_spec

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "without_pytorch: for an environment that lacks PyTorch")
    config.addinivalue_line("markers", "with_pytorch: for an environment that has PyTorch")


def pytest_runtest_setup(item):
    other = "without_pytorch" if find_spec("torch") else "with_pytorch"
    if item.get_closest_marker(other):
        pytest.skip(f"it is for an environment {other.replace('_', ' ')}")
