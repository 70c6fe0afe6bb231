"""Tells from a file's content what it is and which byte order it is in. Nothing is unpickled."""

import codecs
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..byteorder import orders_of
from ..errors import ByteOrderError, UnreadableError
from ..formats import docbin, kb, msgpack, npy, record
from ..weights import manifest
from ..weights.files import pytorch
from ..weights.files.msgpack import holds_flax_arrays
from ..weights.files.npy import MANIFEST_FILE
from . import classifiers, roles, room, weight_files
from .finding import Finding, combined, has_big_ngrams
from .tagged_parts import TaggedParts

_HEAD_BYTES = 65536
_MSGPACK_SUFFIXES = (".bin", ".msgpack", ".doc")
_TEXT = "text has no byte order, or states it"
_WEIGHT_SUFFIXES = (".safetensors", ".npz", ".h5", ".hdf5", ".keras", ".mat", ".onnx")
_PICKLE_SUFFIXES = (".pickle", ".pkl", ".joblib")
_UNICODE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def examine_each(files: dict[str, Path]) -> Iterator[tuple[str, Path, Finding]]:
    """A file of raw memory is known only by the ONNX model that names it, so those go first."""
    models = {name: examine(path) for name, path in files.items() if path.suffix.lower() == ".onnx"}
    owners = {file: name for name, model in models.items() for file in model.data_files}
    if absent := owners.keys() - {path.resolve() for path in files.values() if owners}:
        for name in {owners[file] for file in absent}:
            models[name].warnings.append("Its arrays lie in other files, which must go with it.")
    for name, path in files.items():
        if owner := owners and owners.get(path.resolve()):
            yield name, path, Finding("weights", "little", f"it holds the arrays of {owner}")
        else:
            yield name, path, models.get(name) or examine(path)


def examine(path: Path, name: str = "") -> Finding:
    """`name` stands in for the file's own, which is a hint for formats that have no magic."""
    if path.is_dir() or not (path.exists() or path.is_symlink()):
        return Finding("other", "unknown", "the pipeline calls for it, but it is missing", True)
    if not path.is_file():
        return Finding("other", "unknown", "not a regular file", damaged=not path.exists())
    with room.naming(path):
        return _examine(path, name)


def _examine(path: Path, name: str) -> Finding:
    kind = "other"
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if ruin := roles.ruin(path, head):
            raise ValueError(ruin)
        role = roles.of(path)
        # An empty file would pass for text, and is what a full disk leaves.
        expected = role or roles.BY_NAME.get(path.name)
        has_content = expected or path.suffix in (*_MSGPACK_SUFFIXES, ".npy")
        if not head and has_content and expected not in (roles.JSON_LINES, roles.KB):
            raise ValueError("the file is truncated: it is empty")
        kind, reader = _BY_ROLE.get(role) or _recognise(Path(name or path.name), head)
        finding = reader(path)
        if role == roles.MODEL and finding.kind != role:
            raise ValueError("it is not a Thinc model, which spaCy needs in this place")
        return finding
    except docbin.MixedOrderError as error:
        return Finding(kind, "mixed", str(error), damaged=True)
    except msgpack.TooManyObjectsError as error:  # Bad input, rather than damage.
        raise ValueError(f"{path}: {error}") from None
    except npy.PickleInsideError as error:
        return Finding("pickle", "unknown", str(error))
    except (UnreadableError, ByteOrderError) as error:
        return Finding(kind, "unknown", str(error), damaged=kind not in ("weights", "npy"))
    except (ValueError, OSError, RecursionError) as error:
        return Finding(kind, "unknown", str(error), damaged=True)
    except ImportError as error:
        return Finding(kind, "unknown", f"cannot be read here: {error}")


def _recognise(path: Path, head: bytes) -> tuple[str, Callable[[Path], Finding]]:
    def fixed(kind: str, order: str, evidence: str) -> tuple[str, Callable[[Path], Finding]]:
        return kind, lambda _: Finding(kind, order, evidence)

    is_zlib = head[:2] in (b"x\x01", b"x\x9c", b"x\xda")
    if head.startswith(npy.MAGIC):
        return "npy", _npy
    if path.suffix.lower() in _WEIGHT_SUFFIXES:
        return "weights", partial(weight_files.examine, suffix=path.suffix.lower())
    if pytorch.is_one(head):
        return "weights", partial(weight_files.examine, suffix=".pt")
    if manifest.is_manifest(head[:100].decode("latin-1")):
        if path.name == MANIFEST_FILE:
            return "weights", lambda path: weight_files.examine(path.parent, ".npy")
        if path.suffix.lower() == ".msgpack":
            return "weights", weight_files.examine
    if path.suffix == ".spacy" or (is_zlib and _holds_a_docbin(head)):
        return "DocBin", _docbin
    if roles.BY_NAME.get(path.name) == roles.KB and not (head and _is_text(head)):
        return "knowledge base", _knowledge_base
    # A lone 0x80 is msgpack's empty map. Followed by a protocol number, it starts a pickle.
    if path.suffix in _PICKLE_SUFFIXES or re.match(rb"\x80[\2-\5]", head):
        return fixed("pickle", "unknown", "a pickle can run code, so it is never opened")
    if head.startswith(record.MAGIC):
        return fixed("record", "neutral", "records are read alike on every host")
    if roles.BY_NAME.get(path.name) == roles.JSON and head[:1] in b"[{":
        return "text", _json
    if _is_text(head):
        return fixed("text", "neutral", _TEXT)
    if msgpack.starts_like_a_container(head):
        return "msgpack", _msgpack
    return fixed("other", "unknown", "not a format of spaCy or Thinc")


def _holds_a_docbin(head: bytes) -> bool:
    try:
        return b"\xa5attrs" in zlib.decompressobj().decompress(head, 64)
    except zlib.error:
        return False


def _is_text(head: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return head.startswith(_UNICODE_MARKS)
    return b"\0" not in head


def _npy(path: Path) -> Finding:
    def convert() -> Any:
        room.claim(path)
        converted = io.BytesIO()
        with path.open("rb") as file:
            npy.copy_as_little(file, size, converted)
        return converted.getbuffer()

    size = path.stat().st_size
    with path.open("rb") as file:
        headers = list(npy.headers(file, size))
        file.seek(max(size - 100, 0))
        if b'\\"sha256\\": ' in file.read():  # The end of a manifest.
            return weight_files.examine(path, ".npy")
    if not headers:
        raise ValueError("it is not a NumPy array, which spaCy needs in this place")
    first = headers[0]
    evidence = f"its header says {first.small_float or first.dtype.str}, shape {first.shape}"
    evidence += f", and {len(headers) - 1:,} more follow" * (len(headers) > 1)
    for header in headers:
        npy.refuse_foreign_long_double(header.dtype)
    orders = (order for header in headers for order in orders_of(header.dtype))
    return Finding("npy", combined(orders), evidence, convert=convert)


def _json(path: Path) -> Finding:
    try:
        json.loads(_whole(path))
    except ValueError as error:
        raise ValueError(f"the JSON is truncated or corrupt: {error}") from None
    return Finding("text", "neutral", _TEXT)


def _json_lines(path: Path) -> Finding:
    for number, line in enumerate(_whole(path).splitlines(), 1):
        try:
            if line.strip() and not isinstance(json.loads(line), dict):
                raise ValueError("it is no object")
        except ValueError as error:
            raise ValueError(f"line {number} is truncated or corrupt: {error}") from None
    return Finding("text", "neutral", _TEXT)


def _config(path: Path) -> Finding:
    room.claim(path)
    if "nlp" not in roles.config_in(path.parent):
        raise ValueError("the config is truncated or corrupt: spaCy finds no [nlp] section in it")
    return Finding("text", "neutral", _TEXT)


def _whole(path: Path) -> bytes:
    room.claim(path)
    return path.read_bytes()


def _knowledge_base(path: Path) -> Finding:
    data = _whole(path)
    layout = kb.read(data)
    swap = partial(kb.swapped, data, layout)
    return Finding(roles.KB, layout.order, layout.evidence, convert=swap)


def _docbin(path: Path) -> Finding:
    corpus = docbin.read_untrusted(_whole(path))
    fields = docbin.reordered(corpus.message, corpus.order, "little")
    tagged = TaggedParts()
    extras = {name: fields[name] for name in ("cats", "span_groups", "user_data") if name in fields}
    little = {**fields, **msgpack.map_maps(extras, tagged)}
    evidence = corpus.evidence + (f"; it also holds {tagged}" if tagged.counts else "")
    order = combined([corpus.order, *tagged.orders])
    return Finding("DocBin", order, evidence, convert=lambda: docbin.write(little))


def _msgpack(path: Path) -> Finding:
    try:
        message = msgpack.unpack(_whole(path), "the msgpack file", decode_arrays=False)
    except ValueError:
        is_spacys = roles.BY_NAME.get(path.name) in (roles.MODEL, roles.MSGPACK)
        if is_spacys or path.suffix in _MSGPACK_SUFFIXES:
            raise
        return Finding("other", "unknown", "not a format of spaCy or Thinc")
    if not isinstance(message, (dict, tuple)):
        raise ValueError("the msgpack file is corrupt: it holds a lone value")
    if holds_flax_arrays(message):
        return weight_files.examine(path, ".msgpack")
    tagged = TaggedParts()
    little = msgpack.map_maps(message, tagged)
    keys = set(message) if isinstance(message, dict) else set()
    kinds = {"nodes": "Thinc model", "array_body": "Doc", "bloom": "lookup table"}
    found = classifiers.in_models(tagged.models, path, message)
    return Finding(
        next((kind for key, kind in kinds.items() if key in keys), "msgpack"),
        "unknown" if tagged.is_opaque else combined(tagged.orders),
        f"it holds {tagged}" if tagged.counts else "msgpack without arrays",
        convert=None if tagged.is_opaque else lambda: msgpack.pack(little),
        warnings=[classifiers.WARNING] if has_big_ngrams(found) else [],
        classifiers=found,
    )


_BY_ROLE: dict[str | None, tuple[str, Callable[[Path], Finding]]] = {
    roles.MODEL: ("msgpack", _msgpack),
    roles.MSGPACK: ("msgpack", _msgpack),
    roles.JSON: ("text", _json),
    roles.JSON_LINES: ("text", _json_lines),
    roles.CONFIG: ("text", _config),
    roles.NPY: ("npy", _npy),
    roles.KB: ("knowledge base", _knowledge_base),
}
