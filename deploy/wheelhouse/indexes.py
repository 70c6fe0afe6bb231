"""Where packages come from. pip's own code reads its settings and files, and downloads.

That code is no public interface, so requirements.txt pins pip, and no other module imports it.
"""

import functools
import html
import logging
import os
import re
import shutil
import ssl
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock
from urllib.parse import quote

from packaging.version import Version
from pip._internal.commands import create_command
from pip._internal.exceptions import PipError
from pip._internal.models.index import PyPI
from pip._internal.models.link import Link
from pip._internal.models.target_python import TargetPython
from pip._internal.req.req_file import parse_requirements
from pip._vendor import certifi, urllib3

from .common import PLATFORMS, TOOLS, BuildError, cached, run

_UVS_INDEXES = "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"


class Line(NamedTuple):
    """A requirement, in a file or in one that it includes."""

    text: str
    hashes: frozenset[str]  # Each as "sha256:...".
    is_constraint: bool


class _Pip:
    def __init__(self) -> None:
        logging.getLogger("pip").setLevel(logging.CRITICAL)
        # An environment can have a pip.conf, and the user's is meant, not that of our tools.
        with mock.patch.object(sys, "prefix", os.environ.get("USERS_PYTHON_PREFIX", sys.prefix)):
            self.command: Any = create_command("install")
            self.options, _ = self.command.parse_args(["--no-input"])
        self.options.cache_dir = None  # We keep what we download.
        # The builder decides what comes as a wheel, unless a file of requirements says.
        self.options.format_control.no_binary.clear()
        self.options.format_control.only_binary.clear()
        self.session = self.command._build_session(self.options)
        self.finder = self.command._build_package_finder(self.options, self.session)
        self.addresses: list[str] = []  # All that may hold a password.
        self.has_extra_indexes = False


_pip = functools.cache(_Pip)


def read_requirements(path: Path | str, is_constraint: bool = False) -> list[Line]:
    """The file's options, such as its index, take effect as they do for pip."""
    pip = _pip()
    try:
        found = list(parse_requirements(str(path), pip.session, pip.finder, None, is_constraint))
    except (PipError, UnicodeError) as error:
        raise BuildError(f"{path} cannot be read: {error}") from None
    lines = []
    for each in found:
        stated = (each.options or {}).get("hashes", {})
        hashes = frozenset(f"{kind}:{one.lower()}" for kind in stated for one in stated[kind])
        lines.append(Line(each.requirement, hashes, each.constraint))
        pip.addresses += re.findall(r"https?://\S+", each.requirement)
    return lines


def configured_constraints() -> list[Line]:
    return [line for path in _pip().options.constraints for line in read_requirements(path, True)]


def options_for_uv() -> list[str]:
    """Those that were read so far, and say which kinds of file may be taken."""
    finder = _pip().finder
    options = [f"--no-binary={name}" for name in sorted(finder.format_control.no_binary)]
    options += [f"--only-binary={name}" for name in sorted(finder.format_control.only_binary)]
    if finder.release_control and ":all:" in finder.release_control.all_releases:
        options.append("--prerelease=allow")
    return options


def set_up_uv(project: Path | None, projects_indexes: Iterable[dict[str, Any]] = ()) -> list[str]:
    """Has uv look where pip would, from now on. Returns those places.

    uv's own settings count only where pip is left at its default index.
    """
    pip = _pip()
    default, *others = pip.finder.index_urls or [_no_index()]
    extras, links = _that_exist(others), _that_exist(pip.finder.find_links)
    if project:
        os.environ["UV_PROJECT"] = str(project)
    if default.rstrip("/") != PyPI.simple_url:
        for name in _UVS_INDEXES:
            os.environ.pop(name, None)
        os.environ.update(UV_DEFAULT_INDEX=default, UV_NO_CONFIG="1")
    if extras:
        pip.has_extra_indexes = True
        os.environ["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # As pip, which searches them all.
    # Not on a command line, where other users could read a password.
    _extend("UV_EXTRA_INDEX_URL", " ", extras)
    _extend("UV_FIND_LINKS", ",", links)
    hosts = (f"{host}:{port}" if port else host for host, port in pip.session.pip_trusted_origins)
    _extend("UV_INSECURE_HOST", " ", hosts)
    os.environ["SSL_CERT_FILE"] = pip.session.verify = str(_certificates(pip.options.cert))
    if pip.options.client_cert:
        os.environ["SSL_CLIENT_CERT"] = pip.options.client_cert
    if pip.options.proxy:
        os.environ.update(HTTP_PROXY=pip.options.proxy, HTTPS_PROXY=pip.options.proxy)

    indexes, links = _asked_of_uv(project or Path.cwd())
    pip.options.index_url, *pip.options.extra_index_urls = indexes
    pip.options.find_links, pip.options.no_index = links, False
    pip.addresses += [*indexes, *links, *map(_with_uvs_password, projects_indexes)]
    pip.session.update_index_urls([each for each in pip.addresses if _credentials_in(each)])
    return [each for each in [*indexes, *links] if each != _no_index()]


def _extend(variable: str, separator: str, values: Iterable[str]) -> None:
    if text := separator.join(filter(None, [os.environ.get(variable), *values])):
        os.environ[variable] = text


def _no_index() -> str:
    return cached("no-index", (), lambda _: None).as_uri()


def _that_exist(places: Iterable[str]) -> list[str]:
    """As addresses. pip passes over a folder that is not there, and uv would stop."""
    found = []
    for place in places:
        if re.match("https?://", place):
            found.append(place)
        elif (path := Path(Link(place).file_path if "file:" in place else place)).exists():
            found.append(path.resolve().as_uri())
    return list(dict.fromkeys(found))


def _certificates(configured: str | None) -> Path:
    """pip trusts all of these, and uv only one file."""
    if configured and not Path(configured).exists():
        raise BuildError(f"pip is set up with the certificate {configured}, which is not there")
    named = configured, os.environ.get("REQUESTS_CA_BUNDLE"), os.environ.get("CURL_CA_BUNDLE")
    places = map(Path, filter(None, [*named, ssl.get_default_verify_paths().cafile]))
    files = [file for place in places for file in (place, *place.glob("*.[0-9]")) if file.is_file()]
    text = b"\n".join(map(Path.read_bytes, dict.fromkeys([*files, Path(certifi.where())])))

    def write(folder: Path) -> None:
        (folder / "all.pem").write_bytes(text)

    return cached("certificates", text, write) / "all.pem"


def _asked_of_uv(folder: Path) -> tuple[list[str], list[str]]:
    """Its indexes, and its other places."""
    command: list[str | Path] = [TOOLS / "uv", "pip", "compile", "-", "--python", sys.executable]
    command += ["--emit-index-url", "--emit-find-links", "--no-header"]
    said = run(command, "uv cannot use its settings", cwd=folder)
    links = re.findall(r"^--find-links (.+)", said, re.M)
    links = [each if "://" in each else str(folder / each) for each in links]
    return re.findall(r"^--\S*index-url (.+)", said, re.M), links


def _with_uvs_password(index: dict[str, Any]) -> str:
    """uv takes that of a project's named index from the environment."""
    prefix = "UV_INDEX_" + re.sub(r"\W", "_", index.get("name", "")).upper()
    user, password = (os.environ.get(f"{prefix}_{each}", "") for each in ("USERNAME", "PASSWORD"))
    if not (user or password):
        return index.get("url", "")
    return re.sub(r"://([^/]*@)?", f"://{quote(user, '')}:{quote(password, '')}@", index["url"])


def _credentials_in(address: str) -> str:
    return "".join(re.findall(r"^https?://([^/]+@)", address))


def passwords() -> set[str]:
    """Each as it stands in its address, with the user's name."""
    return {f"//{found}" for found in map(_credentials_in, _pip().addresses) if found}


def holds_a_password(data: bytes) -> bool:
    forms = "utf8", "utf-16le"  # PowerShell writes the second.
    return any(each.encode(form) in data for each in passwords() for form in forms)


def are_pooled() -> bool:
    """Whether pip would pool a release's files from several indexes. uv takes one index's."""
    return _pip().has_extra_indexes


def files_of(name: str, version: str, python: str) -> list[tuple[str, str | None]]:
    """The address and SHA-256 of each source, and of each wheel that fits s390x."""
    return [
        (each.url_without_fragment, each.hash if each.hash_name == "sha256" else None)
        for each in _links(name, version, python)
    ]


def page_of(versions: Mapping[str, str], python: str) -> str:
    """The same for several releases, as a page for `--find-links`."""
    return "\n".join(
        f'<a href="{html.escape(each.url)}" '
        f'data-requires-python="{html.escape(each.requires_python or "")}"></a>'
        for name, version in versions.items()
        for each in _links(name, version, python)
    )


@functools.cache
def _links(name: str, version: str, python: str) -> list[Link]:
    pip, numbers = _pip(), tuple(map(int, python.split(".")))
    abis = [f"cp{python.replace('.', '')}"]
    target = TargetPython(platforms=PLATFORMS, py_version_info=numbers, abis=abis)
    finder = pip.command._build_package_finder(pip.options, pip.session, target, True)
    candidates = finder.find_all_candidates(name)
    return [each.link for each in candidates if Version(str(each.version)) == Version(version)]


def download(address: str, path: Path) -> None:
    # Without this, a server may compress an sdist again, or have it unpacked on its way.
    as_it_is = {"Accept-Encoding": "identity"}
    try:
        with _pip().session.get(address, stream=True, headers=as_it_is) as answer:
            answer.raise_for_status()
            with path.open("wb") as file:
                shutil.copyfileobj(answer.raw, file)
    except (OSError, PipError, urllib3.exceptions.HTTPError) as error:
        raise BuildError(f"cannot download {path.name}: {error}") from None
