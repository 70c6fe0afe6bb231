"""What a file must be, given its name and its place in a pipeline."""

import configparser
import re
from pathlib import Path

from ..weights.files import LFS_POINTER

MODEL, MSGPACK, JSON, JSON_LINES, CONFIG = "Thinc model", "msgpack", "JSON", "JSON lines", "config"
_ROLES = {
    "model": MODEL,
    **dict.fromkeys(("moves", "tokenizer", "key2row", "trees", "lookups.bin", "patterns"), MSGPACK),
    **dict.fromkeys(("cfg", "meta.json", "strings.json", "vectors.cfg"), JSON),
    "patterns.jsonl": JSON_LINES,
    "config.cfg": CONFIG,
    "vectors": "npy",
    "contents": "knowledge base",
}
_BESIDE = {"model": "cfg", "moves": "cfg", "vectors": "key2row", "key2row": "vectors"}
_SPACYS_FACTORIES = re.compile(
    r"(beam_)?(parser|ner)|tok2vec|tagger|morphologizer|senter|textcat(_multilabel)?|span_finder"
    r"|spancat(_singlelabel)?|(trainable_)?lemmatizer|entity_linker|(curated_)?transformer"
    r"|(attribute|entity|future_entity|span)_ruler"
)
_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|error)\b", re.I)


def ruin(path: Path, head: bytes) -> str | None:
    """What a failed download or a crash has left in the file's place."""
    if head.startswith(LFS_POINTER):
        return "it is only a Git LFS pointer. Fetch the file: git lfs pull"
    if path.name in _ROLES and _PAGE.match(head):
        return "it is a web page, as a failed download leaves"
    # A knowledge base with nothing in it is 24 zeros.
    if path.name in _ROLES and len(head) > 24 and not head.strip(b"\0"):
        return "it starts with nothing but zeros, as a crash leaves"
    return None


def of(path: Path) -> str | None:
    """None for a file that is not spaCy's, since a custom component may use any name."""
    role = _ROLES.get(path.name)
    if role is None:
        return None
    folders = list(path.absolute().parents)[:3]
    root = next((each for each in folders if _is_a_pipeline(each)), None)
    if root is None:  # A component or a vocabulary may have been saved on its own.
        return (
            role if path.name in _BESIDE and path.with_name(_BESIDE[path.name]).is_file() else None
        )
    part = path.absolute().relative_to(root).parts[0]
    if part == "tokenizer":
        return (
            role if _setting(root, "nlp.tokenizer", "@tokenizers") == "spacy.Tokenizer.v1" else None
        )
    has_own_vectors = _setting(root, "nlp.vectors", "@vectors") not in ("", "spacy.Vectors.v1")
    if part == "vocab" and has_own_vectors and path.name not in ("strings.json", "lookups.bin"):
        return None
    if part in ("vocab", "config.cfg", "meta.json"):
        return role
    factory = _setting(root, f"components.{part}", "factory")
    if not _SPACYS_FACTORIES.fullmatch(factory):
        return None
    return JSON_LINES if path.name == "patterns" and factory != "attribute_ruler" else role


def _is_a_pipeline(folder: Path) -> bool:
    return all((folder / name).is_file() for name in ("config.cfg", "meta.json"))


def _setting(root: Path, section: str, key: str) -> str:
    config = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        config.read(root / "config.cfg", "utf-8-sig")
    except (configparser.Error, ValueError):  # That file gets its own finding.
        return ""
    # A section of one setting may be written inline, as in `tokenizer = {"@tokenizers":"..."}`.
    parent, _, name = section.rpartition(".")
    inline = re.search(f'"{key}": *"(.*?)"', config.get(parent, name, fallback=""))
    return inline[1] if inline else config.get(section, key, fallback="").strip('"')
