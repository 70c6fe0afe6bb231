import re

from .helpers import TESTS

DOCS = TESTS.parent / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf8"), re.M | re.S)
