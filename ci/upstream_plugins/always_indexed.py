"""Has every Matcher use its index at once. Upstream's tests have too few patterns to need one."""


def pytest_configure():
    from thinc_endian_safe.rules import index

    index.SEARCHING_COST = index.INDEXING_COST = 0
    index.PatternIndex.pays_to_copy = lambda *arguments: True
