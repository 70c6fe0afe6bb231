"""What particular packages need. Any other is built with the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Recipe:
    # These come last on each command line, and so win over the package's own.
    flags: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    meson_options: tuple[str, ...] = ()
    bundles_openblas: bool = False
    # Empty files to add to the source, each with the versions that need it. They count as source.
    empty_files: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Take the wheel without compiled code, although there is one for s390x.
    wants_pure_wheel: bool = False


# Cython's hooks for profilers cost a check in every call of every compiled function.
_NO_PROFILING = ("-DCYTHON_PROFILE=0",)

RECIPES = {
    "blis": Recipe(environment={"BLIS_ARCH": "generic"}),
    # Its compiled wheel crashes on a CPU without the vector facility.
    "charset-normalizer": Recipe(wants_pure_wheel=True),
    "numpy": Recipe(
        meson_options=(
            "-Dblas=scipy-openblas",
            "-Dlapack=scipy-openblas",
            "-Duse-ilp64=true",
            "-Dallow-noblas=false",
        ),
        bundles_openblas=True,
        # NumPy 1 demands a place for code that finds this OpenBLAS. Once bundled, it needs none.
        empty_files={"numpy/_distributor_init_local.py": "<2"},
    ),
    "spacy": Recipe(flags=_NO_PROFILING),
    # Its setup.py takes the byte order from the machine that builds it.
    "srsly": Recipe(flags=("-U__LITTLE_ENDIAN__", "-D__BIG_ENDIAN__=1")),
    "thinc": Recipe(flags=_NO_PROFILING),
}

# Other packages compile these packages' C structures in, so the version that they build against
# must be the one that they run with.
SHARE_STRUCTURES = ("blis", "cymem", "murmurhash", "preshed", "spacy", "thinc")
OPENBLAS = "scipy-openblas64==0.3.34.481.3"


def recipe_for(name: str) -> Recipe:
    return RECIPES.get(name, Recipe())
