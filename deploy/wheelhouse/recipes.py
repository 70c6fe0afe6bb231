"""What particular packages need. Any other is built with the defaults."""

import re
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from packaging.requirements import Requirement

from . import known_answers
from .common import DEPLOY

_Row = TypeVar("_Row")


@dataclass(frozen=True)
class Recipe:
    # These come last on each command line, and so win over the package's own.
    flags: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    meson_options: tuple[str, ...] = ()
    openblas: str = ""  # The wheel whose library it links and bundles.
    # The cache counts these as part of the source and of the pins, and so not here as well.
    edits: tuple[tuple[str, str, str], ...] = field(default=(), repr=False)  # File, old, new.
    empty_files: tuple[str, ...] = field(default=(), repr=False)
    build_pins: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Take the wheel without compiled code, although there is one for s390x.
    wants_pure_wheel: bool = False
    # Programs from the index that the build calls, but does not ask for.
    build_tools: tuple[str, ...] = field(default=(), repr=False)
    # This package supplies what it takes from those in LEFT_OUT.
    runs_without_pytorch: bool = field(default=False, repr=False)
    programs: tuple[str, ...] = field(default=(), repr=False)  # The build machine must have these.
    known_answer: Callable[[], None] | None = field(default=None, repr=False)  # For the trial.

    def missing_programs(self) -> list[str]:
        return [name for name in self.programs if not shutil.which(name)]


# Cython's hooks for profilers cost a check in every call of every compiled function.
_NO_PROFILING = ("-DCYTHON_PROFILE=0",)
# From 3.3 on, Cython takes an integer given to `__getitem__` for a signed position. Releases from
# before then build with it, and then fail on half of all 64-bit hashes.
_CYTHON_OF_ITS_TIME = {"cython": "cython<3.3"}
# The OpenBLAS of NumPy's and SciPy's own releases, with integers of 64 and of 32 bits.
_OPENBLAS_64, _OPENBLAS_32 = (f"scipy-openblas{bits}==0.3.34.481.3" for bits in (64, 32))
_WITH_OPENBLAS = ("-Dblas=scipy-openblas", "-Dlapack=scipy-openblas")
_NUMPY_OPTIONS = (*_WITH_OPENBLAS, "-Duse-ilp64=true", "-Dallow-noblas=false")
# Older releases' vector loops for IBM Z do not compile with Clang.
_NUMPY_WITHOUT_VECTORS = (*_NUMPY_OPTIONS, "-Dcpu-dispatch=none")
# scikit-learn's MurmurHash3 reads text in the host's byte order. A model from x86 would so find
# its hashed features in other columns. Integers are swapped twice, since they were right.
_MURMUR_C, _MURMUR = "sklearn/utils/src/MurmurHash3.cpp", "sklearn/utils/murmurhash.pyx"
_LITTLE_ENDIAN_HASHES = (
    (_MURMUR_C, "= getblock(blocks,i);", "= __builtin_bswap32(getblock(blocks,i));"),
    (
        _MURMUR,
        "void MurmurHash3_x86_32",
        'int swap "__builtin_bswap32"(int)\n    void MurmurHash3_x86_32',
    ),
    (_MURMUR, "MurmurHash3_x86_32(&key", "key = swap(key)\n    MurmurHash3_x86_32(&key"),
)
_NGRAMS = "pysimstring/simstring/ngram.h"

# The first row that fits a package is used.
RECIPES = {
    "blis": Recipe(environment={"BLIS_ARCH": "generic"}),
    # Its compiled wheel crashes on a CPU without the vector facility.
    "charset-normalizer": Recipe(wants_pure_wheel=True),
    "httptools": Recipe(known_answer=known_answers.httptools),
    "numpy<2": Recipe(
        meson_options=_NUMPY_WITHOUT_VECTORS,
        openblas=_OPENBLAS_64,
        # It demands a place for code that finds this OpenBLAS. Once bundled, that needs none.
        empty_files=("numpy/_distributor_init_local.py",),
    ),
    "numpy<2.3.5": Recipe(meson_options=_NUMPY_WITHOUT_VECTORS, openblas=_OPENBLAS_64),
    "numpy": Recipe(meson_options=_NUMPY_OPTIONS, openblas=_OPENBLAS_64),
    "pandas": Recipe(known_answer=known_answers.pandas),
    "preshed<3.0.15": Recipe(build_pins=_CYTHON_OF_ITS_TIME),
    "pysimstring==1.3.0": Recipe(
        flags=("-std=c++14",),
        # LLVM's C++ library has no stream of char32_t. GCC's has one that drops numbers, and
        # x86's answers depend on that.
        edits=(
            (_NGRAMS, "stringstream_type ss;", "string_type ss = it->first;"),
            (
                _NGRAMS,
                "ss << it->first << i;",
                "if (sizeof(char_type) == 1 || std::is_same<char_type, wchar_t>::value)"
                " for (char digit : std::to_string(i)) ss += digit;",
            ),
            (_NGRAMS, "ss.str()", "ss"),
        ),
        known_answer=known_answers.pysimstring,
    ),
    "scikit-learn": Recipe(edits=_LITTLE_ENDIAN_HASHES, known_answer=known_answers.scikit_learn),
    "scipy>=1.18": Recipe(
        meson_options=(*_WITH_OPENBLAS, "-D_without-fortran=true", "-Duse-pythran=false"),
        openblas=_OPENBLAS_32,
        known_answer=known_answers.scipy,
    ),
    "sentencepiece==0.2.1": Recipe(
        # A later CMake passes the linker an option that zig does not have.
        build_tools=("cmake<3.27", "ninja"),
        environment={"CMAKE_GENERATOR": "Ninja"},
        edits=(("setup.py", "-Wl,-strip-all", "-Wl,-s"),),  # zig knows only the second spelling.
    ),
    "spacy>=3.8,<3.8.21": Recipe(flags=_NO_PROFILING, build_pins=_CYTHON_OF_ITS_TIME),
    "spacy": Recipe(flags=_NO_PROFILING),
    "spacy-curated-transformers<1": Recipe(runs_without_pytorch=True),
    "spacy-transformers": Recipe(runs_without_pytorch=True),
    # Its setup.py takes the byte order from the machine that builds it.
    "srsly": Recipe(flags=("-U__LITTLE_ENDIAN__", "-D__BIG_ENDIAN__=1")),
    "thinc": Recipe(flags=_NO_PROFILING),
    "uvloop": Recipe(
        environment={"LIBUV_CONFIGURE_HOST": "s390x-linux-gnu"},
        programs=("make",),
        known_answer=known_answers.uvloop,
    ),
}

# Other packages compile these packages' C structures in, so the version that they build against
# must be the one that they run with.
SHARE_STRUCTURES = ("blis", "cymem", "murmurhash", "preshed", "spacy", "thinc")
LEFT_OUT = re.findall(r"^\w\S*", (DEPLOY / "left-out.txt").read_text(), re.MULTILINE)
NO_PYTORCH_LABEL = "notorch"  # The local version of a wheel that no longer asks for those.


def recipe_for(name: str, version: str) -> Recipe:
    return row_for(RECIPES, name, version) or Recipe()


def row_for(table: Mapping[str, _Row], name: str, version: str) -> _Row | None:
    """`version` is empty for a folder of source, and only a row without versions fits that."""
    for text, row in table.items():
        key = Requirement(text)
        if key.name == name and (not key.specifier or (version and version in key.specifier)):
            return row
    return None


def breaks_dependents(name: str, old: str, new: str) -> bool:
    """Whether what was compiled against one version must be compiled again for the other."""
    if name == "numpy":
        return old.partition(".")[0] != new.partition(".")[0]
    return name in SHARE_STRUCTURES and old != new
