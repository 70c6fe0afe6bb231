"""Loads a pipeline, and takes the digests of the code that comes with it."""

import functools
import hashlib
from pathlib import Path
from typing import Any

from ...disk import digests, folders
from ..model.job import BY_OPTION, IN_PACKAGE, PACKAGES_LOADER

_OF_SPACY = {"spacy", "spacy_legacy", "spacy_transformers", "spacy_curated_transformers"}


def load(pipeline: str, code: tuple[Path, ...]) -> tuple[Any, dict[str, str]]:
    try:
        import spacy
    except ImportError:
        raise ImportError("this command needs spaCy: pip install 'spacy>=3.7.5,<3.9'") from None
    sources: dict[str, str] = {}
    for path in code:
        try:
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            _import_once(path, digest)
        except (Exception, SystemExit) as error:
            raise ValueError(f"cannot import {path}: {type(error).__name__}: {error}") from error
        name = BY_OPTION + path.name
        sources[f"{BY_OPTION}{path}" if name in sources else name] = digest
    try:
        nlp = spacy.load(pipeline)
    except (Exception, SystemExit) as error:  # A damaged file can fail in any way.
        cause = f"it raised {error!r}" if isinstance(error, SystemExit) else str(error).strip()
        first, *lines = cause.splitlines() or [repr(error)]
        refusal: Any = ValueError(f"cannot load the pipeline {pipeline}: {first}")
        hint = [] if code else ["If it has custom components, name their file with --code."]
        refusal.__notes__ = [*filter(None, lines), *hint]
        raise refusal from None
    if spacy.util.is_package(pipeline):
        sources |= _beside_the_data(spacy.util.get_package_path(pipeline), nlp.path)
    return nlp, sources


def has_custom_code(nlp: Any, sources: dict[str, str]) -> bool:
    parts = [nlp.tokenizer, *(component for _, component in nlp.pipeline)]
    homes = {getattr(part, "__module__", type(part).__module__) for part in parts}
    packages = {str(home).partition(".")[0] for home in homes}
    return bool(sources.keys() - {PACKAGES_LOADER, f"{PACKAGES_LOADER}c"} or packages - _OF_SPACY)


def _beside_the_data(package: Path, data: Path | None) -> dict[str, str]:
    return {
        IN_PACKAGE + name: digests.of_file(path)
        for name, path in folders.files(package).items()
        if path.is_file() and data not in path.parents and name != "meta.json"
    }


@functools.cache
def _import_once(code: Path, digest: str) -> None:
    """A cluster's worker outlives a command, and spaCy refuses an extension that is set twice."""
    import spacy

    spacy.util.import_file("python_code", code)
