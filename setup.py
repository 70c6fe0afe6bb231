"""Builds the extension. It never asks what it builds for: each C file asks the compiler."""

from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_py import build_py


class BuildWithStartupFile(build_py):
    """Puts the .pth file at the top of the wheel, the only place where Python reads it."""

    def run(self) -> None:
        super().run()
        self.mkpath(self.build_lib)
        self.copy_file("ops/thinc_endian_safe.pth", self.build_lib)


FLAGS = Path("cython_src/kernels/cflags.txt").read_text().splitlines()

kernels = Extension(
    "thinc_endian_safe._kernels",
    sources=["cython_src/bindings/_kernels.pyx", *sorted(glob("cython_src/kernels/*/*.c"))],
    depends=sorted(glob("cython_src/kernels/**/*.h", recursive=True)),
    include_dirs=["cython_src/kernels"],
    libraries=["m"],
    extra_compile_args=[flag for flag in FLAGS if flag.startswith("-")],
)

setup(
    ext_modules=cythonize([kernels], build_dir="build/cython", language_level=3),
    cmdclass={"build_py": BuildWithStartupFile},
)
