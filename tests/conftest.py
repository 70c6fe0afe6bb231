import pytest
import spacy
from thinc.api import get_current_ops, get_ops, set_current_ops

import thinc_endian_safe
from thinc_endian_safe import _kernels
from thinc_endian_safe.hooks import installer
from thinc_endian_safe.rules._compiled import PRICES

pytest.register_assert_rewrite("support.helpers")


@pytest.fixture(autouse=True)
def activate(monkeypatch):
    """Every test starts with the backend selected. Calling this starts again with new settings."""

    def restart(mode="on", skip=""):
        # To prove the hooks anew for each test is slow under emulation. `uninstall` forgets.
        installer.uninstall(keep_proofs=True)
        monkeypatch.setenv("THINC_ENDIAN_SAFE", mode)
        monkeypatch.setenv("THINC_ENDIAN_SAFE_SKIP", skip)
        thinc_endian_safe.install()
        set_current_ops(get_ops("cpu"))

    restart()
    return restart


@pytest.fixture(params=_kernels.supported_kernels())
def ops(request, activate):
    """The backend, once with each kernel set that this CPU can run."""
    before = _kernels.current_kernel()
    _kernels.use_kernel(request.param)
    yield get_current_ops()
    _kernels.use_kernel(before)


@pytest.fixture
def vocab():
    return spacy.vocab.Vocab()


@pytest.fixture
def always_indexed(monkeypatch):
    """A matcher's index answers however small the job."""
    for price in ("search", "indexing", "copying", "token_of_doc"):
        monkeypatch.setattr(PRICES, price, 0)
