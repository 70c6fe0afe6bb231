"""Has every Matcher use its index at once. Upstream's tests have too few patterns to need one."""


def pytest_configure():
    from thinc_endian_safe.rules import _compiled, index, matching

    _compiled.PRICES.search = _compiled.PRICES.indexing = _compiled.PRICES.token_of_doc = 0
    index.pays_to_copy = matching.pays_to_copy = lambda *arguments: True
