"""Builds the extensions. It never asks what it builds for: each C file asks the compiler."""

import hashlib
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_py import build_py


class BuildWithStartupFiles(build_py):
    """Puts the start-up files at the top of the wheel, the only place where Python reads them."""

    def run(self) -> None:
        super().run()
        self.mkpath(self.build_lib)
        # From 3.15 on, Python runs the .start file in place of the .pth file (PEP 829).
        for suffix in ("pth", "start"):
            self.copy_file(f"ops/thinc_endian_safe.{suffix}", self.build_lib)


FLAGS = Path("cython_src/kernels/cflags.txt").read_text().splitlines()

# The compiled module differs between hosts, so reports name the source that it was built from.
source_digest = hashlib.sha256()
for name in sorted(glob("cython_src/**/*.*", recursive=True)):
    source_digest.update(hashlib.sha256(Path(name).read_bytes()).digest())

kernels = Extension(
    "thinc_endian_safe._kernels",
    sources=["cython_src/bindings/_kernels.pyx", *sorted(glob("cython_src/kernels/*/*.c"))],
    depends=sorted(glob("cython_src/kernels/**/*.h", recursive=True)),
    include_dirs=["cython_src/kernels"],
    define_macros=[("SOURCE_DIGEST", f'"{source_digest.hexdigest()}"')],
    libraries=["m", "pthread"],
    extra_compile_args=[flag for flag in FLAGS if flag.startswith("-")],
)
rules = Extension("thinc_endian_safe.rules._compiled", ["cython_src/rules/_compiled.pyx"])

setup(
    ext_modules=cythonize([kernels, rules], build_dir="build/cython", language_level=3),
    cmdclass={"build_py": BuildWithStartupFiles},
)
