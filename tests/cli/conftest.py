import pytest

from support.helpers import TESTS
from support.saved_pipelines import copy_with_components
from thinc_endian_safe.check import cases


@pytest.fixture
def pipeline(tmp_path_factory, activate):
    """The folder of a tiny trained pipeline, written once."""
    folder = tmp_path_factory.getbasetemp() / "tiny"
    if not folder.exists():
        cases.tiny_pipeline().to_disk(folder)
    return folder


@pytest.fixture
def custom(pipeline):
    """That pipeline with the tests' own components, and the option that registers them."""
    folder = pipeline.with_name("custom")
    if not folder.exists():
        copy_with_components(pipeline, folder, "dies", "leaks")
    return folder, "--code", TESTS / "support/components.py"
