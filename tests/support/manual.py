"""The manual's examples, and what it says that they print."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted(DOCS.rglob("*.md"))]


class Example(NamedTuple):
    language: str
    code: str
    shown: str | None  # The `text` block that follows it.


def examples(page):
    found = []
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf8"), re.M | re.S):
        if language == "text":
            assert found and not found[-1].shown, f"{page} shows the output of nothing:\n{code}"
            found[-1] = found[-1]._replace(shown=code)
        else:
            found.append(Example(language, code, None))
    return found


def blocks(page, language):
    return [each.code for each in examples(page) if each.language == language]


def assert_shown(shown, printed):
    """Three dots stand for anything. Spaces and line breaks vary with what they stand for."""
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
    is_as_shown = re.fullmatch(pattern, " ".join(printed.split()))
    assert is_as_shown, f"The manual shows:\n{shown}\nBut it prints:\n{printed}"
