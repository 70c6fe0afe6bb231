"""What particular packages need. Any other is built with the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from packaging.requirements import Requirement


@dataclass(frozen=True)
class Recipe:
    # These come last on each command line, and so win over the package's own.
    flags: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    meson_options: tuple[str, ...] = ()
    bundles_openblas: bool = False
    # The cache counts these two as part of the source and of the pins, and so not here as well.
    empty_files: tuple[str, ...] = field(default=(), repr=False)
    build_pins: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Take the wheel without compiled code, although there is one for s390x.
    wants_pure_wheel: bool = False


# Cython's hooks for profilers cost a check in every call of every compiled function.
_NO_PROFILING = ("-DCYTHON_PROFILE=0",)
# From 3.3 on, Cython takes an integer given to `__getitem__` for a signed position. Releases from
# before then build with it, and then fail on half of all 64-bit hashes.
_CYTHON_OF_ITS_TIME = {"cython": "cython<3.3"}
_WITH_OPENBLAS = (
    "-Dblas=scipy-openblas",
    "-Dlapack=scipy-openblas",
    "-Duse-ilp64=true",
    "-Dallow-noblas=false",
)

# The first row that fits a package is used.
RECIPES = {
    "blis": Recipe(environment={"BLIS_ARCH": "generic"}),
    # Its compiled wheel crashes on a CPU without the vector facility.
    "charset-normalizer": Recipe(wants_pure_wheel=True),
    "numpy<2": Recipe(
        # Its vector loops for IBM Z do not compile with Clang.
        meson_options=(*_WITH_OPENBLAS, "-Dcpu-dispatch=none"),
        bundles_openblas=True,
        # It demands a place for code that finds this OpenBLAS. Once bundled, that needs none.
        empty_files=("numpy/_distributor_init_local.py",),
    ),
    "numpy": Recipe(meson_options=_WITH_OPENBLAS, bundles_openblas=True),
    "preshed<3.0.15": Recipe(build_pins=_CYTHON_OF_ITS_TIME),
    "spacy>=3.8,<3.8.21": Recipe(flags=_NO_PROFILING, build_pins=_CYTHON_OF_ITS_TIME),
    "spacy": Recipe(flags=_NO_PROFILING),
    # Its setup.py takes the byte order from the machine that builds it.
    "srsly": Recipe(flags=("-U__LITTLE_ENDIAN__", "-D__BIG_ENDIAN__=1")),
    "thinc": Recipe(flags=_NO_PROFILING),
}

# Other packages compile these packages' C structures in, so the version that they build against
# must be the one that they run with.
SHARE_STRUCTURES = ("blis", "cymem", "murmurhash", "preshed", "spacy", "thinc")
OPENBLAS = "scipy-openblas64==0.3.34.481.3"


def recipe_for(name: str, version: str) -> Recipe:
    """`version` is empty for a folder of source, and only a row without versions fits that."""
    for text, recipe in RECIPES.items():
        row = Requirement(text)
        if row.name == name and (not row.specifier or (version and version in row.specifier)):
            return recipe
    return Recipe()
