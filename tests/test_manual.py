"""Runs the manual's examples, and checks what they print and what it refers to."""

import pickle
import re
import shlex
import shutil

import pytest
import typer
from spacy.tokens import DocBin

from support import classifiers, handmade
from support.command import endian_safe
from support.corpus import annotated_docs
from support.helpers import BIG_ENDIAN
from support.manual import DOCS, PAGES, ROOT, assert_shown, examples
from support.old_classifiers import trained_by_stock
from thinc_endian_safe.cli import app
from thinc_endian_safe.hooks.registry import HOOKS

# These need both hosts, so tests/exchange follows them. tests/tasks has the scripts' commands.
FOLLOWED_ELSEWHERE = [DOCS / f"how-to/{name}.md" for name in ("audit", "clusters", "deploy")]
FOLLOWED_ELSEWHERE += [DOCS / "tutorial.md"]


def our_commands(example):
    lines = example.code.replace("&&", "\n").splitlines() * (example.language == "sh")
    words = (shlex.split(line, comments=True) for line in lines)
    return [arguments for program, *arguments in words if program == "endian-safe"]


def runnable(page):
    return [each for each in examples(page) if each.language == "python" or our_commands(each)]


def is_about_s390x(example):
    return "s390x, big-endian" in (example.shown or "")


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


OTHER_PAGES = [page for page in PAGES if page not in FOLLOWED_ELSEWHERE]


@pytest.mark.skipif(BIG_ENDIAN, reason="loading pipelines is slow under emulation")
@each_of([page for page in OTHER_PAGES if runnable(page)])
def test_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch, vocab, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old-corpora").mkdir()
    corpus = handmade.packed(handmade.docbin_message(annotated_docs(vocab, 2), "big"))
    (tmp_path / "old-corpora/train.spacy").write_bytes(corpus)

    shutil.copy(ROOT / "examples/texts.txt", tmp_path)

    if page.name == "migrate.md":
        old = trained_by_stock("big", classifiers.MODELS["v3"], tmp_path / "old-pipeline")
        with old.with_suffix(".pickle").open("rb") as file:
            DocBin(docs=pickle.load(file).pipe(classifiers.TEXTS)).to_disk("before.spacy")

    scope = {}
    for example in runnable(page):
        if example.language == "python":
            assert example.shown or "assert " in example.code, "this example proves nothing"
            exec(example.code, scope)
            printed = capsys.readouterr().out
        for arguments in our_commands(example):
            # The manual shows `inspect` finding a big-endian file.
            printed = endian_safe(*arguments, expect=int(arguments[0] == "inspect"))
        if example.shown and not is_about_s390x(example):
            assert_shown(example.shown, printed)


@pytest.mark.skipif(not BIG_ENDIAN, reason="it is what s390x prints")
def test_commands_print_on_s390x_what_is_shown(activate):
    activate("auto")
    (example,) = (each for page in OTHER_PAGES for each in examples(page) if is_about_s390x(each))
    assert_shown(example.shown, endian_safe(*our_commands(example)[-1]))


def test_the_commands_for_a_cluster_parse():
    program = typer.main.get_command(app)
    (example,) = filter(our_commands, examples(DOCS / "how-to/clusters.md"))
    for name, *arguments in our_commands(example):
        given = program.commands[name].make_context(name, arguments).params
        assert given["scheduler"] or given["workers"] > 1


def test_no_output_is_shown_that_is_never_compared():
    for page in OTHER_PAGES:
        shown = {each for each in examples(page) if each.shown}
        # The tasks `service` and `builder-s390x` run these.
        elsewhere = {each for each in shown if re.match("curl|deploy/build-wheelhouse", each.code)}
        assert shown - elsewhere <= set(runnable(page)), page


def test_an_output_must_be_whole_and_in_order():
    assert_shown("Host   x86\n...\nPASS", "Host x86\nKernel avx2\nPASS\n")
    for printed in ("Host x86\nFAIL", "PASS\nHost x86", "Host x86\nPASS\nmore"):
        with pytest.raises(AssertionError):
            assert_shown("Host   x86\n...\nPASS", printed)


def test_links_lead_somewhere_and_the_readme_leads_to_every_page():
    reached = {}
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf8")):
            target = (page.parent / name).resolve() if name else page
            titles = re.findall(r"^#+ (.*)", target.read_text("utf8"), re.M)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in titles]
            assert not anchor or anchor in anchors, f"{page} links to {name}#{anchor}"
            reached.setdefault(page, set()).add(target)
    assert reached[PAGES[0]] >= set(PAGES[1:])


def test_every_hook_is_described():
    page = (DOCS / "reference/hooks.md").read_text("utf8")
    assert sorted(re.findall(r"^\| `(\w+)` \|", page, re.M)) == sorted(hook.name for hook in HOOKS)
