"""The wheelhouse that the task `builder-s390x` has built, and builds that must be refused."""

import hashlib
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

ROOT = Path(__file__).resolve().parents[2]
WHEELHOUSE = Path(os.environ["WHEELHOUSE"])
WHEELS = sorted(WHEELHOUSE.glob("*.whl"))


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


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


@pytest.mark.parametrize("package", ["numpy", "thinc", "spacy", "thinc_endian_safe", "byte_probe"])
def test_mathematics_and_memory_functions_come_from_the_c_library(package):
    """zig has its own, with other last bits."""
    functions = {"exp", "expf", "log", "sinf", "cosf", "fma", "memcpy", "memmove"}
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


def test_each_wheel_and_bundled_library_has_its_licence():
    def text_of(pattern):
        files = [path for path in (WHEELHOUSE / "licenses").glob(pattern) if path.is_file()]
        return "".join(path.read_text("utf8", errors="replace") for path in files)

    assert all(text_of(f"{wheel.stem}/**/*") for wheel in WHEELS)
    assert "ExplosionAI" in text_of("spacy-*/**/*")
    assert "The OpenBLAS Project" in text_of("numpy-*/bundled/**/*")
    assert "LLVM Exceptions" in text_of("spacy-*/bundled/**/*")
    assert "It declares: MIT" in text_of("byte_probe-*/DECLARED.txt")


def refusal(folder, *arguments, expect=1):
    command = [ROOT / "deploy/build-wheelhouse", "out", *arguments]
    before = set(folder.rglob("*"))
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == expect and "Traceback" not in done.stderr, done.stderr
    assert {
        path for path in set(folder.rglob("*")) - before if "egg-info" not in str(path)
    } == set()
    return " ".join(done.stderr.split())


def package(folder, build_needs="", source=""):
    (folder / "mine").mkdir()
    (folder / "mine/pyproject.toml").write_text(f"""
        [build-system]
        requires = ["setuptools", {build_needs}]
        build-backend = "setuptools.build_meta"
        [project]
        name = "mine"
        version = "2.0"
        [tool.setuptools]
        ext-modules = [{{ name = "mine", sources = ["mine.c"] }}]
    """)
    (folder / "mine/mine.c").write_text(source)
    # As Windows PowerShell saves it.
    (folder / "mine.txt").write_text("./mine\n", "utf-16", newline="\r\n")
    return "-r", "mine.txt"


def test_a_package_that_does_not_compile_is_named_with_the_reason(tmp_path):
    message = refusal(tmp_path, *package(tmp_path, source="#include <no_such_library.h>\n"))
    assert "cannot build mine" in message and "no_such_library.h" in message


def test_a_package_in_rust_is_named_with_the_reason(tmp_path):
    message = refusal(tmp_path, *package(tmp_path, '"setuptools-rust"'))
    assert "cannot build mine" in message and "Rust" in message


def test_pins_that_conflict_with_ours_are_named(tmp_path):
    (tmp_path / "mine.txt").write_text("spacy==3.4.4\n")
    message = refusal(tmp_path, "-r", "mine.txt")
    assert "cannot be met for Python 3.11" in message and "spacy==3.4.4" in message


def test_bad_arguments_are_refused_before_any_work(tmp_path):
    assert "'3.9' is not one of" in refusal(tmp_path, "--python", "3.11", "3.9", expect=2)
    assert "absent.txt is not a file" in refusal(tmp_path, "-r", "absent.txt")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/mine.whl").touch()
    assert "is not empty" in refusal(tmp_path)
