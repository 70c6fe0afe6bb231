import pytest

from thinc_endian_safe.tools.check import cases


@pytest.fixture
def pipeline(tmp_path_factory, activate):
    """The folder of a tiny trained pipeline, written once."""
    folder = tmp_path_factory.getbasetemp() / "tiny"
    if not folder.exists():
        cases.tiny_pipeline().to_disk(folder)
    return folder
