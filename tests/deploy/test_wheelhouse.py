"""The wheelhouse that the task `builder-s390x` has built."""

import io
import json
import os
import re
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from elftools.elf.elffile import ELFFile

from support.builder import ROOT, WHEELHOUSE, components, sha256, tool

WHEELS = sorted(WHEELHOUSE.glob("*.whl"))


def on_s390x(code, cpu="qemu"):
    command = [os.environ["TRIAL_PYTHON"], "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command, env=os.environ | {"QEMU_CPU": cpu}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_users_cython_and_cpp_package_runs_and_rounds_as_on_x86():
    output = on_s390x("""
        import byte_probe
        try:
            byte_probe.past_the_end()
        except IndexError:
            print(byte_probe.headers_say_big_endian(), byte_probe.multiply_add(0.1, 10, -1))
    """)
    assert output == "True 0.0"  # Fused, it would be 5.55e-17.


def test_srsly_reads_numbers_and_msgpack_as_on_x86():
    output = on_s390x("""
        import srsly
        print(srsly.json_loads("[1.9, 3.51, 1.88]"), srsly.msgpack_dumps([258, 1.5]).hex())
    """)
    assert output == "[1.9, 3.51, 1.88] 92cd0102cb3ff8000000000000"


@pytest.mark.parametrize("cpu", ["qemu", "qemu,vx=off,vxeh=off,vxeh2=off"])
def test_numpy_multiplies_and_solves_with_its_own_openblas(cpu):
    code = """
        import numpy
        for dtype in "fd":
            matrix = numpy.eye(70, dtype=dtype) * 2 + 1
            assert (matrix @ matrix == 74 + 4 * numpy.eye(70)).all() and matrix[0] @ matrix[1] == 74
            assert abs(numpy.linalg.solve(matrix, matrix) - numpy.eye(70)).max() < 1e-4
        print({line.split()[-1] for line in open("/proc/self/maps") if "blas" in line})
    """
    assert re.fullmatch(r"\{'\S+/numpy\.libs/libscipy_openblas\S+'\}", on_s390x(code, cpu))


def test_every_compiled_wheel_passes_auditwheel():
    compiled = [wheel for wheel in WHEELS if not wheel.name.endswith("-any.whl")]
    assert len(compiled) > 10
    for wheel in compiled:
        command = [sys.executable, "-m", "auditwheel", "show", wheel]
        shown = " ".join(subprocess.check_output(command, text=True).split())
        minor = re.search(r'following platform tag: "manylinux_2_(\d+)_s390x"', shown)
        assert minor and int(minor[1]) <= 28 and "manylinux" in wheel.name, shown


def test_an_overflowing_buffer_stops_the_process():
    for function, message in [("copy", "buffer overflow"), ("fill", "stack smashing")]:
        assert on_s390x(f"import byte_probe; print(byte_probe.{function}(8))") == "7"
        code = "import resource, byte_probe; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))"
        command = [os.environ["TRIAL_PYTHON"], "-c", f"{code}; byte_probe.{function}(32)"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode and f"{message} detected" in done.stderr


@pytest.mark.parametrize("package", ["numpy", "thinc", "spacy", "thinc_endian_safe", "byte_probe"])
def test_mathematics_and_memory_functions_come_from_the_c_library(package):
    """zig has its own, with other last bits."""
    functions = {"exp", "expf", "log", "sinf", "cosf", "fma", "memcpy", "memmove"}
    functions |= {"__stack_chk_fail", "__memcpy_chk"}
    with zipfile.ZipFile(next(WHEELHOUSE.glob(f"{package}-*.whl"))) as wheel:
        modules = [name for name in wheel.namelist() if name.endswith("linux-gnu.so")]
        assert modules
        for name in modules:
            symbols = ELFFile(io.BytesIO(wheel.read(name))).get_section_by_name(".symtab")
            defined = {s.name for s in symbols.iter_symbols() if s["st_shndx"] != "SHN_UNDEF"}
            assert not defined & functions, name


def test_the_requirements_pin_exactly_these_wheels():
    hashes = re.findall(r"--hash=sha256:(\w+)", (WHEELHOUSE / "requirements.txt").read_text())
    assert sorted(hashes) == sorted(map(sha256, WHEELS))


def test_the_bill_of_materials_is_valid_and_complete():
    text = (WHEELHOUSE / "sbom.cdx.json").read_text("utf8")
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    bom = json.loads(text)
    hashes = {each["bom-ref"]: each["hashes"][0]["content"] for each in bom["components"]}
    assert hashes == {wheel.name: sha256(wheel) for wheel in WHEELS}
    by_name = {each["name"]: each for each in bom["components"]}
    assert "OpenBLAS" in [each["name"] for each in by_name["numpy"]["components"]]
    assert "llvm-libcxx" in [each["name"] for each in by_name["spacy"]["components"]]
    needs = {each["ref"]: each.get("dependsOn", []) for each in bom["dependencies"]}
    assert by_name["thinc"]["bom-ref"] in needs[by_name["spacy"]["bom-ref"]]
    assert str(ROOT) not in text and str(Path.home()) not in text


def test_scanners_can_find_each_library_that_is_linked_or_vendored():
    listed = components(WHEELHOUSE)
    inside = {
        (name, each["name"]): each for name in listed for each in listed[name].get("components", [])
    }
    assert all(each["purl"] for each in inside.values())
    assert inside["setuptools", "wheel"]["purl"].startswith("pkg:pypi/wheel@")
    assert inside["pydantic-core", "pyo3"]["purl"].startswith("pkg:cargo/pyo3@")

    said = on_s390x("""
        import ctypes, numpy, srsly.cloudpickle
        (path,) = {line.split()[-1] for line in open("/proc/self/maps") if "blas" in line}
        ask = ctypes.CDLL(path).scipy_openblas_get_config64_
        ask.restype = ctypes.c_char_p
        print(srsly.cloudpickle.__version__, ask().decode())
    """)
    openblas, libcxx = inside["numpy", "OpenBLAS"], inside["spacy", "llvm-libcxx"]
    assert said.startswith(
        f"{inside['srsly', 'cloudpickle']['version']} OpenBLAS {openblas['version']}"
    )
    assert f":openblas:{openblas['version']}:" in openblas["cpe"]
    (header,) = tool("..").glob("lib/*/site-packages/ziglang/lib/libcxx/include/__config")
    number = "{}{:02}{:02}".format(*map(int, libcxx["version"].split(".")))
    assert f"define _LIBCPP_VERSION {number}\n" in header.read_text()


def test_each_wheel_that_we_built_says_how():
    facts = {
        name: {each["name"].partition(":")[2]: each["value"] for each in component["properties"]}
        for name, component in components(WHEELHOUSE).items()
    }
    built = [each for each in facts.values() if each["origin"] == "built from source"]
    assert len(built) > 8
    for each in built:
        assert each.keys() >= {"source-sha256", "compiler", "flags", "patches", "build-tools"}
    assert "-D__BIG_ENDIAN__=1" in facts["srsly"]["flags"]
    with zipfile.ZipFile(next(WHEELHOUSE.glob("thinc-*.whl"))) as wheel:
        module = wheel.read(next(name for name in wheel.namelist() if name.endswith(".so")))
    version = re.search(rb"clang version ([\d.]+)", module)[1].decode()
    assert facts["thinc"]["compiler"].startswith(f"Clang {version},")


def test_no_wheel_says_where_or_when_we_built_it():
    built = [each for each in WHEELS if each.name.endswith("-manylinux_2_28_s390x.whl")]
    assert len(built) > 8
    for path in built:
        with zipfile.ZipFile(path) as wheel:
            assert {each.date_time[0] for each in wheel.infolist()} == {1980}
            cache = os.environ["ENDIAN_SAFE_CACHE"].encode()
            assert not [name for name in wheel.namelist() if cache in wheel.read(name)]


def test_each_wheel_and_bundled_library_has_its_licence():
    def text_of(pattern):
        files = [path for path in (WHEELHOUSE / "licenses").glob(pattern) if path.is_file()]
        return "".join(path.read_text("utf8", errors="replace") for path in files)

    assert all(text_of(f"{wheel.stem}/**/*") for wheel in WHEELS)
    assert "ExplosionAI" in text_of("spacy-*/**/*")
    assert "The OpenBLAS Project" in text_of("numpy-*/bundled/**/*")
    assert "LLVM Exceptions" in text_of("spacy-*/bundled/**/*")
    assert "It declares: MIT" in text_of("byte_probe-*/DECLARED.txt")
