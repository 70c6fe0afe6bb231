"""The packages that we do not cross-build, and what their builds need on the mainframe."""

from collections.abc import Mapping
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from . import resolving
from .common import BuildError
from .recipes import row_for
from .resolving import Stack
from .sources import Package

COMPILERS = ("gcc", "gcc-c++", "make")
# They are in a repository that UBI enables, and RHEL does not.
IN_CODEREADY_BUILDER = {"openblas-devel", "unixODBC-devel"}


@dataclass(frozen=True)
class Needs:
    why: str = ""  # Completes "it ...". Empty if nothing is known to stop a cross build.
    # RHEL's packages, besides COMPILERS and Python's headers.
    to_build: tuple[str, ...] = ()
    to_run: tuple[str, ...] = ()
    note: str = ""  # For whoever builds it there.
    other_way: str = ""  # For whoever reads the plan.


def _library(name: str, to_build: str, to_run: str) -> Needs:
    return Needs(f"needs the system's {name}", tuple(to_build.split()), tuple(to_run.split()))


_CRATES = "Cargo fetches its crates as it builds, so it must reach crates.io or your mirror of it."
_RUST = Needs("is written in Rust", ("cargo",), note=_CRATES)
_POSTGRESQL = _library("PostgreSQL client", "libpq-devel", "libpq")
_BY_PACKAGE = {
    "cffi": _library("libffi", "libffi-devel", "libffi"),
    "cryptography": Needs(
        "is written in Rust and needs the system's OpenSSL",
        ("cargo", "openssl-devel", "pkgconf-pkg-config"),
        ("openssl-libs",),
        _CRATES,
    ),
    "gssapi": _library("Kerberos", "krb5-devel", "krb5-libs"),
    "ibm-db": Needs(
        "needs IBM's Db2 client",
        to_run=("libxml2", "libxcrypt-compat", "pam"),
        note="Install IBM's CLI driver for Db2. Name its folder in IBM_DB_HOME for the build, "
        "and that folder's lib in LD_LIBRARY_PATH. In a container, do both in the base image.",
    ),
    "lxml": _library("libxml2 and libxslt", "libxml2-devel libxslt-devel", "libxml2 libxslt"),
    "matplotlib": Needs(
        "downloads FreeType and other libraries as it builds",
        other_way="If nothing draws plots, as with pytextrank, add --without matplotlib.",
        note="Its build must reach the addresses in its source's subprojects folder.",
    ),
    "pillow": _library("zlib and libjpeg", "zlib-devel libjpeg-turbo-devel", "libjpeg-turbo"),
    "psycopg-c": _POSTGRESQL,
    "psycopg2": _POSTGRESQL,
    "psycopg2-binary": _POSTGRESQL,
    "pyodbc": _library("ODBC library", "unixODBC-devel", "unixODBC"),
    "python-ldap": _library("OpenLDAP", "openldap-devel", "openldap"),
    "scipy<1.18": Needs(
        "needs Fortran",
        ("gcc-gfortran", "openblas-devel", "pkgconf-pkg-config"),
        ("libgfortran", "openblas-serial"),
        other_way="SciPy 1.18 does not, and we build it for --python 3.12 and later.",
    ),
}
_IN_PLACE_OF = {
    "psycopg-binary": "Ask for psycopg[c] instead, with --on-mainframe psycopg-c.",
    "torch": "spaCy's transformers run without it: add --transformers.",
}
_BY_BUILD_TOOL = {
    "maturin": _RUST,
    "setuptools-rust": _RUST,
    "setuptools-golang": Needs("is written in Go", ("golang",)),
}
# These back ends ask for more once they run.
_ASKED_FOR_LATER = {
    "meson-python": ("ninja", "patchelf"),
    "scikit-build-core": ("cmake", "ninja"),
    "setuptools": ("wheel",),
}


def why_no_file(name: str, python: str) -> str:
    lack = f"it has no source, and no wheel for Python {python} on s390x with glibc 2.28."
    return f"{lack} {_IN_PLACE_OF.get(name, '')}".strip()


def needs_of(package: Package, build_requirements: list[Requirement]) -> Needs:
    tools = (canonicalize_name(each.name) for each in build_requirements)
    by_tool = next((_BY_BUILD_TOOL[each] for each in tools if each in _BY_BUILD_TOOL), Needs())
    return row_for(_BY_PACKAGE, package.name, package.version) or by_tool


def build_tools(
    requirements: list[Requirement], python: str, stack: Stack, preferred: Mapping[str, str]
) -> list[Package]:
    """The wheels that pip installs for one build there, less those that the wheelhouse has."""
    versions = {name: each.version for name, each in stack.items() if each.version}
    at_hand, wanted = set(), []
    for each in requirements:
        name = canonicalize_name(each.name)
        wanted += [str(each), *_ASKED_FOR_LATER.get(name, ())]
        if name in stack and each.specifier.contains(versions.get(name, "0"), prereleases=True):
            at_hand.add(name)
    try:
        tools = resolving.resolve(
            python,
            wanted,
            preferred={**preferred, **versions},
            left_out=at_hand,
            options=["--only-binary=:all:"],
        )
    except BuildError as error:
        raise BuildError(
            "its build needs a package that has no wheel for s390x. Add that to your "
            f"requirements, so that it is built here.\nIn detail, {error}"
        ) from None
    others = (each for name, each in tools.items() if each.version != versions.get(name))
    return [each.wheel for each in others if each.wheel]
