import re

import pytest

from support.helpers import SELECTED, run

pytestmark = pytest.mark.slow_on_s390x


def test_thincs_own_ops_tests_pass_on_our_class(tmp_path):
    arguments = ["-q", "-p", "support.thinc_ops_plugin", "-p", "no:cacheprovider"]
    arguments += ["--pyargs", "thinc.tests.backends.test_ops"]
    output = run("-m", "pytest", *arguments, cwd=tmp_path, **SELECTED).stdout
    assert int(re.search(r"(\d+) tests were given", output)[1]) > 100
