"""What entry points, start-up files and pickles name, and so can never move."""

import pkgutil
from importlib import metadata

import pytest

import thinc_endian_safe


@pytest.mark.parametrize(
    "path",
    [
        "entry_point:by_name",
        "entry_point:pass_on",
        "cli:main",
        "startup:watch_imports",
        "backend:EndianSafeOps",
        "errors:ByteOrderError",
        "formats.docbin:MixedOrderError",
    ],
)
def test_a_released_path_imports(path):
    assert callable(pkgutil.resolve_name(f"thinc_endian_safe.{path}"))


def test_reports_name_the_version_that_is_installed():
    assert thinc_endian_safe.__version__ == metadata.version("thinc-endian-safe")
