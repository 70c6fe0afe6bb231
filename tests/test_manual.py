"""Runs the manual's examples, and checks what it refers to."""

import re
import shlex

import pytest

from support import handmade
from support.command import endian_safe
from support.corpus import annotated_docs
from support.helpers import BIG_ENDIAN, TESTS
from support.manual import blocks
from thinc_endian_safe.hooks.registry import HOOKS

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted(ROOT.glob("docs/*.md"))]
NEED_NO_CLUSTER = [page for page in PAGES if page.name != "clusters.md"]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.skipif(
    BIG_ENDIAN, reason="loading a pipeline for each example is slow under emulation"
)
@pytest.mark.parametrize("page", NEED_NO_CLUSTER, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, vocab):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts.txt").write_text("The loan was approved.\n")
    (tmp_path / "old-corpora").mkdir()
    corpus = handmade.packed(handmade.docbin_message(annotated_docs(vocab, 2), "big"))
    (tmp_path / "old-corpora/train.spacy").write_bytes(corpus)

    exec("\n".join(blocks(page, "python")), {})
    for line in "".join(blocks(page, "sh")).splitlines():
        for program, *arguments in (shlex.split(part, comments=True) for part in line.split("&&")):
            if program == "endian-safe":
                # The manual shows `inspect` finding a big-endian file.
                endian_safe(*arguments, expect=int(arguments[0] == "inspect"))
            else:  # Scripts and installs have checks of their own.
                assert program == "pip" or (ROOT / program).is_file()


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf8")):
        text = ((page.parent / target) if target else page).read_text("utf8")
        titles = re.findall(r"^#+ (.*)", text, re.M)
        headings = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
        assert not anchor or anchor in headings


def test_every_hook_is_described():
    described = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/hooks.md").read_text("utf8"), re.M)
    assert sorted(described) == sorted(hook.name for hook in HOOKS)
