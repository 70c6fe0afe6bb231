"""Which files a pipeline must have, and what each must be, given its name and its place."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..weights.files import LFS_POINTER

MODEL, MSGPACK, JSON, JSON_LINES, CONFIG = "Thinc model", "msgpack", "JSON", "JSON lines", "config"
NPY, KB = "npy", "knowledge base"
BY_NAME = {
    "model": MODEL,
    **dict.fromkeys(("moves", "tokenizer", "key2row", "trees", "lookups.bin", "patterns"), MSGPACK),
    **dict.fromkeys(("cfg", "meta.json", "strings.json", "vectors.cfg"), JSON),
    "patterns.jsonl": JSON_LINES,
    "config.cfg": CONFIG,
    "vectors": NPY,
    "contents": KB,
}
_BESIDE = {"model": "cfg", "moves": "cfg", "vectors": "key2row", "key2row": "vectors"}
# What each of spaCy's factories saves in its folder.
_SAVED_BY = {
    "tok2vec|tagger|morphologizer|senter|textcat(_multilabel)?|span_finder": "cfg model",
    "spancat(_singlelabel)?|(curated_)?transformer": "cfg model",
    "(beam_)?(parser|ner)": "cfg model moves",
    "trainable_lemmatizer": "cfg model trees",
    "entity_linker": "cfg model kb/contents kb/strings.json",
    "lemmatizer": "lookups/lookups.bin",
    "(attribute|future_entity|span)_ruler": "patterns",
    "entity_ruler": "cfg patterns.jsonl",
    "doc_cleaner|token_splitter": "cfg",
}
_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|error)\b", re.I)


def ruin(path: Path, head: bytes) -> str | None:
    """What a failed download or a crash has left in the file's place."""
    if head.startswith(LFS_POINTER):
        return "it is only a Git LFS pointer. Fetch the file: git lfs pull"
    if path.name in BY_NAME and _PAGE.match(head):
        return "it is a web page, as a failed download leaves"
    # A knowledge base with nothing in it is 24 zeros.
    if path.name in BY_NAME and len(head) > 24 and not head.strip(b"\0"):
        return "it starts with nothing but zeros, as a crash leaves"
    return None


def of(path: Path) -> str | None:
    """None for a file that is not spaCy's, since a custom component may use any name."""
    if (role := BY_NAME.get(path.name)) is None:
        return None
    if (root := pipeline_of(path)) is None:  # A component or a vocabulary may be saved on its own.
        is_spacys = path.name in _BESIDE and path.with_name(_BESIDE[path.name]).is_file()
        return role if is_spacys else None
    name, config = path.absolute().relative_to(root).as_posix(), config_in(root)
    if name not in _called_for(config):
        return None
    factory = setting(config, "components", path.absolute().parent.name, "factory")
    return JSON_LINES if path.name == "patterns" and factory != "attribute_ruler" else role


def missing(files: dict[str, Path]) -> Iterator[tuple[str, Path]]:
    """The files that the pipelines among these call for and lack, named as `files` would."""
    for name, path in list(files.items()):
        if path.name in ("config.cfg", "meta.json") and _is_a_pipeline(root := path.parent):
            for wanted in _called_for(config_in(root)):
                if not (root / wanted).is_file() and _is_needed(root, wanted):
                    yield name.removesuffix(path.name) + wanted, root / wanted


def pipeline_of(path: Path) -> Path | None:
    return next(filter(_is_a_pipeline, list(path.absolute().parents)[:3]), None)


def config_in(root: Path) -> dict[str, Any]:
    """Empty if it cannot be read. That file then gets its own finding."""
    from thinc.api import Config

    try:
        return Config().from_str((root / "config.cfg").read_text("utf-8-sig"), interpolate=False)
    except Exception:  # The parser has many ways to fail.
        return {}


def setting(config: Any, *keys: str, default: str = "") -> Any:
    for key in keys:
        config = config.get(key) if isinstance(config, dict) else None
    return default if config is None else config


def _is_a_pipeline(folder: Path) -> bool:
    """A package has a meta.json of its own, and a training config may lie anywhere."""
    signs = "config.cfg", "meta.json", "vocab/strings.json"
    return sum((folder / name).is_file() for name in signs) > 1


def _called_for(config: dict[str, Any]) -> Iterator[str]:
    yield from ("config.cfg", "meta.json", "vocab/strings.json", "vocab/lookups.bin")
    if setting(config, "nlp", "tokenizer", "@tokenizers") == "spacy.Tokenizer.v1":
        yield "tokenizer"
    if setting(config, "nlp", "vectors", "@vectors") in ("", "spacy.Vectors.v1"):
        yield from ("vocab/vectors", "vocab/key2row", "vocab/vectors.cfg")
    for name in map(str, setting(config, "nlp", "pipeline")):
        factory = str(setting(config, "components", name, "factory"))
        kb = setting(config, "components", name, "generate_empty_kb", "@misc", default="spacy.")
        saved = next((each for key, each in _SAVED_BY.items() if re.fullmatch(key, factory)), "")
        for file in saved.split():
            if str(kb).startswith("spacy.") or not file.startswith("kb/"):
                yield f"{name}/{file}"
        if factory == "sentencizer":
            yield f"{name}.json"


def _is_needed(root: Path, name: str) -> bool:
    """Early releases of spaCy 3 left out the vectors' settings, and had no floret."""
    meta = root / "meta.json"
    return name != "vocab/vectors.cfg" or meta.is_file() and b'"floret"' in meta.read_bytes()
