import tempfile

import pytest
from spacy.kb import InMemoryLookupKB

from support.artifacts import kb_facts, knowledge_base, load_kb
from support.handmade import KB_FACTS, kb_contents, kb_folder
from support.helpers import SELECTED, run_code
from thinc_endian_safe import ByteOrderError

ORDERS = pytest.mark.parametrize("order", ["little", "big"])


@ORDERS
def test_either_order_loads_unchanged_and_saves_little_endian(tmp_path, order):
    source = kb_folder(tmp_path / "source", kb_contents(order))
    kb = load_kb(source)
    assert kb_facts(kb) == KB_FACTS
    assert (source / "contents").read_bytes() == kb_contents(order)
    kb.to_disk(tmp_path / "saved")
    assert (tmp_path / "saved/contents").read_bytes() == kb_contents("little")
    assert {path.name for path in (tmp_path / "saved").iterdir()} == {"contents", "strings.json"}


@ORDERS
def test_loading_needs_no_temporary_folder(tmp_path, monkeypatch, order):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert kb_facts(load_kb(kb_folder(tmp_path, kb_contents(order)))) == KB_FACTS


@ORDERS
@pytest.mark.parametrize("width", [0, 1, 300])
def test_an_empty_kb_keeps_its_width(tmp_path, order, width):
    kb = load_kb(kb_folder(tmp_path, bytes(8) + width.to_bytes(8, order) + bytes(8)))
    assert (len(kb), kb.entity_vector_length) == (0, width)


def test_exclude_is_honoured(tmp_path, vocab):
    kb = InMemoryLookupKB(vocab, 3)
    kb.from_disk(kb_folder(tmp_path, b"not read"), exclude=["contents"])
    assert len(kb) == 0 and "bank" in vocab.strings


@ORDERS
@pytest.mark.parametrize(
    "damage",
    [
        lambda order: b"",
        lambda order: kb_contents(order)[:-1],
        lambda order: kb_contents(order) + bytes(12),
        lambda order: kb_contents(order, entities=2**60),
        lambda order: kb_contents(order, width=-1),
        lambda order: kb_contents(order, row=3),
        lambda order: kb_contents(order, entity=3),
        lambda order: kb_contents(order)[:56] + kb_contents(order)[40:56] + kb_contents(order)[72:],
    ],
)
def test_damaged_contents_are_refused_and_the_target_is_kept(tmp_path, order, damage):
    kb = knowledge_base()
    with pytest.raises(ByteOrderError, match="byte order.*truncated or corrupt"):
        kb.from_disk(kb_folder(tmp_path, damage(order)))
    assert kb_facts(kb) == kb_facts(knowledge_base())
    assert "bank" not in kb.vocab.strings


def test_damaged_strings_leave_the_target_too(tmp_path):
    kb = knowledge_base()
    (kb_folder(tmp_path, kb_contents("big")) / "strings.json").write_text('["Q1", ')
    with pytest.raises(ValueError):
        kb.from_disk(tmp_path)
    assert kb_facts(kb) == kb_facts(knowledge_base())


def test_the_proof_survives_a_lack_of_descriptors():
    """spaCy's reader would close a file that it never opened, and crash."""
    code = """
        import os, resource, spacy, thinc_endian_safe
        from thinc_endian_safe.hooks import installer
        from thinc_endian_safe.hooks.registry import HOOKS

        (hook,) = (each for each in HOOKS if each.name == "kb")
        os.close(free := os.open(os.devnull, os.O_RDONLY))
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (free + 1, limits[1]))
        assert "could not be tried" in installer._status(hook).reason
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        assert installer._status(hook).state == "on"
    """
    run_code(code, **SELECTED)
