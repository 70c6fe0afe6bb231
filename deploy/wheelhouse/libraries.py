"""Names the code that is in a package and is not its own, as scanners know it."""

import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from packageurl import PackageURL
from packaging.utils import canonicalize_name

from . import auditing, building, toolchain
from .recipes import Recipe
from .toolchain import ZIG


class Library(NamedTuple):
    name: str
    version: str | None  # None where nothing in the package says.
    purl: str | None
    cpe: str | None = None
    licence: str | None = None  # An SPDX expression.
    texts: Mapping[str, bytes] = {}  # Its licence files.


class _Known(NamedTuple):
    folder: str  # The end of its path in a source.
    file: str  # Which states its version.
    pattern: str  # Its groups are the version's parts.
    purl: str  # With a place for the version.
    product: str = ""  # As "vendor:product", in the National Vulnerability Database.


_PARTS = r"(?s)_MAJOR +(\d+).*?_MINOR +(\d+).*?_PATCH +(\d+)"
_QUOTED = r'(?i)version_* +=? *"([\d.]+)"'
_KNOWN = {
    "libuv": _Known(
        "libuv", "include/uv/version.h", _PARTS, "github/libuv/libuv@v{}", "libuv:libuv"
    ),
    "llhttp": _Known(
        "llhttp", "include/llhttp.h", _PARTS, "github/nodejs/llhttp@v{}", "llhttp:llhttp"
    ),
    "http-parser": _Known("http-parser", "http_parser.h", _PARTS, "github/nodejs/http-parser@v{}"),
    "highway": _Known("highway", "hwy/base.h", _PARTS, "github/google/highway@{}"),
    "protobuf": _Known(
        "protobuf-lite",
        "google/protobuf/stubs/common.h",
        r"PROTOBUF_VERSION (\d+)(\d{3})(\d{3})",
        "github/protocolbuffers/protobuf@v{}",
        "google:protobuf",
    ),
    "ujson": _Known("ujson", "version.h", _QUOTED, "pypi/ujson@{}"),
    "msgpack": _Known("msgpack", "_version.py", r"\((\d+), (\d+), (\d+)\)", "pypi/msgpack@{}"),
    "cloudpickle": _Known("cloudpickle", "__init__.py", _QUOTED, "pypi/cloudpickle@{}"),
    "ruamel-yaml": _Known("ruamel_yaml", "__init__.py", _QUOTED, "pypi/ruamel-yaml@{}"),
    "pocketfft": _Known("pocketfft", "", "", "github/mreineck/pocketfft"),
    "blis": _Known("blis/_src", "", "", "github/flame/blis"),
}
# Any folder in one of these is taken for another project's.
_SHELVES = {
    "vendor",
    "vendored",
    "_vendor",
    "third_party",
    "thirdparty",
    "subprojects",
    "externals",
}
_NOT_SHIPPED = {"doc", "docs", "test", "tests", "tools", "vendored-meson", "packagefiles"}


def linked_by_us(wheel: Path, recipe: Recipe, python: str) -> Iterator[Library]:
    compiled, zig = auditing.compiled_files(wheel), metadata.version("ziglang")
    if compiled:
        texts = licence_texts(ZIG.parent, "LICENSE")
        yield Library("zig-compiler-rt", zig, f"pkg:pypi/ziglang@{zig}", None, "MIT", texts)
    with zipfile.ZipFile(wheel) as archive:
        # libc++abi has this message, and comes with anything that uses C++'s run time.
        has_cpp = any(b"libc++abi" in archive.read(name) for name in compiled)
    if has_cpp:
        llvm = toolchain.llvm_version()
        purl, cpe = f"pkg:github/llvm/llvm-project@llvmorg-{llvm}", _cpe("llvm:llvm", llvm)
        texts = licence_texts(ZIG.parent / "lib", "lib[cu]*/LICENSE.TXT")
        yield Library("llvm-libcxx", llvm, purl, cpe, "Apache-2.0 WITH LLVM-exception", texts)
    if pin := recipe.openblas:
        # The wheel's version is OpenBLAS's own, the commits since, and a number for the build.
        release = ".".join(pin.partition("==")[2].split(".")[:3])
        purl, cpe = f"pkg:pypi/{pin.replace('==', '@')}", _cpe("openblas_project:openblas", release)
        (info,) = building.openblas_folder(pin, python).glob("*.dist-info")
        texts = licence_texts(info, "**/LICENSE*")
        yield Library("OpenBLAS", release, purl, cpe, "BSD-3-Clause", texts)


def vendored_in(source: Path, package: str) -> Iterator[Library]:
    """In an unpacked source. A build need not use all of it."""
    for folder in sorted(filter(Path.is_dir, source.rglob("*"))):
        path = folder.relative_to(source)
        if _NOT_SHIPPED.intersection(path.parts) or path.name == package:
            continue
        texts = licence_texts(folder, "LICENSE*") | licence_texts(folder, "COPYING*")
        if name := next((name for name, each in _KNOWN.items() if path.match(each.folder)), ""):
            yield _known(name, folder)._replace(texts=texts)
        elif path.parent.name in _SHELVES and not folder.name.startswith(("_", ".")):
            name, version = re.findall(r"(.+?)(?:-(\d[\d.]*))?$", folder.name)[0]
            yield _unknown(name, version)._replace(texts=texts)


def _known(name: str, folder: Path) -> Library:
    known = _KNOWN[name]
    file = folder / known.file
    found = re.search(known.pattern, file.read_text("latin1")) if file.is_file() else None
    if not found:
        return Library(name, None, f"pkg:{known.purl.partition('@')[0]}")
    version = ".".join(part.lstrip("0") or "0" for part in ".".join(found.groups()).split("."))
    cpe = _cpe(known.product, version) if known.product else None
    return Library(name, version, f"pkg:{known.purl.format(version)}", cpe)


def declared_in(wheel: Path) -> Iterator[Library]:
    """What its makers' own bill lists, as of Rust's crates, and what else it plainly holds."""
    with zipfile.ZipFile(wheel) as archive:
        paths = list(map(PurePosixPath, archive.namelist()))
        bills = [
            archive.read(str(each)) for each in paths if each.match("*.dist-info/sboms/*.json")
        ]
    listed = [each for bill in bills for each in _components(bill)]
    for each in listed:
        yield Library(each["name"], each.get("version"), each["purl"], each.get("cpe"))
    # auditwheel says which of the system's packages it took a library from, if it can tell.
    is_from_packages = any(re.match("pkg:(rpm|deb|apk)/", each["purl"]) for each in listed)
    for path in paths:
        if path.match("*/*.dist-info/METADATA"):
            name, _, version = path.parent.stem.partition("-")
            yield Library(name, version, f"pkg:pypi/{canonicalize_name(name)}@{version}")
        elif path.parts[0].endswith(".libs") and ".so" in path.name and not is_from_packages:
            yield _unknown(re.split(r"-[0-9a-f]{8}|\.so", path.name)[0], "")


def _components(bill: bytes) -> list[dict[str, str]]:
    """None of a bill in another format. The wheel itself is in some."""
    try:
        whole = json.loads(bill)
        own = whole.get("metadata", {}).get("component", {}).get("purl")
        return [each for each in whole["components"] if each.get("purl") not in (None, own)]
    except (ValueError, KeyError):
        return []


def _unknown(name: str, version: str) -> Library:
    return Library(name, version or None, str(PackageURL("generic", None, name, version or None)))


def _cpe(product: str, version: str) -> str:
    return f"cpe:2.3:a:{product}:{version}:*:*:*:*:*:*:*"


def licence_texts(folder: Path, pattern: str) -> dict[str, bytes]:
    paths = filter(Path.is_file, folder.glob(pattern))
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}
