"""What the builder plans, and what it refuses. The packages named `es_*` are made up here."""

import os
import sys

import pytest

from support.builder import WHEELHOUSE, build, refusal, rows, sdist, source, wheel
from support.manual import DOCS, assert_shown, examples

S390X = "cp312-cp312-manylinux_2_28_s390x"


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    """One plan with every fate in it, since a plan takes seconds."""
    folder = tmp_path_factory.mktemp("plan")
    index = folder / "index"
    for name in ("es_lagging", "es_pinned", "es_left"):
        wheel(index, name, "1.0", tag=S390X)
        wheel(index, name, "1.1", tag=S390X)
        sdist(index, name, "2.0", backend="maturin")
    # Its wheel needs the older release of the package above it.
    wheel(index, "es_core", "1.0", tag=S390X)
    sdist(index, "es_core", "2.0", backend="maturin")
    wheel(index, "es_shell", "1.0", "es_core==1.0")
    wheel(index, "es_shell", "2.0", "es_core==2.0")
    wheel(index, "es_once_pure", "0.1")
    sdist(index, "es_once_pure", "2.0")
    wheel(index, "es_moves_ours", "1.0", "preshed<3.0.14", tag=S390X)
    sdist(index, "es_moves_ours", "2.0")
    sdist(index, "es_never", "2.0", backend="maturin")
    wheel(index, "es_x86", "2.0", tag="py3-none-linux_s390x")
    wheel(index, "es_plots", "1.0", "es_never; extra == 'more'", "es_x86")
    wanted = ["--find-links index", "es_lagging", "es_pinned>=2", "es_left", "es_shell"]
    wanted += ["es_once_pure", "es_moves_ours", "es_plots[more]", source(folder, "mine")]
    wanted += [source(folder, "rusty", '"setuptools-rust"'), "uvloop"]
    wanted += ["presidio-anonymizer", "orjson", "pandas"]
    options = "--plan", "--python", "3.12", "--on-mainframe", "ES_Left"
    return build(folder, *options, wanted=wanted, expect=1)


def test_each_package_has_its_version_its_origin_and_its_fate(planned):
    found = rows(planned)
    assert found["es-plots"] == ("1.0", "your requirements", "a wheel")
    assert found["es-x86"] == ("2.0", "es-plots", "a wheel")
    assert found["es-left"] == ("2.0", "your requirements", "left for the mainframe")
    assert found["mine"] == ("(a folder)", "your requirements", "built here")
    assert found["blis"][1:] == ("thinc-endian-safe > thinc", "built here")
    assert found["uvloop"][2] == "built here" and "Building" not in planned.stderr


def test_the_newest_version_with_a_wheel_is_preferred_and_it_is_said(planned):
    found, said = rows(planned), "a wheel: the newest version that has one, in place of 2.0"
    assert found["es-lagging"] == ("1.1", "your requirements", said)
    assert found["es-core"] == ("1.0", "es-shell", said) and found["es-shell"][0] == "1.0"


def test_it_does_not_go_back_for_a_pure_wheel_or_at_the_cost_of_our_pins(planned):
    found = rows(planned)
    for name in ("es-once-pure", "es-moves-ours"):
        assert found[name] == ("2.0", "your requirements", "built here")


def test_a_version_is_named_only_if_it_has_a_wheel(planned):
    found = rows(planned)
    assert found["es-never"] == ("2.0", "es-plots", "refused: it is written in Rust.")
    assert "Version 1.1 has a wheel, but other versions rule it out" in found["es-pinned"][2]


def test_every_refusal_comes_at_once_with_one_remedy(planned):
    assert "which presidio-anonymizer brings in: it is written in Rust and needs" in planned.stderr
    assert "cannot build rusty for Python 3.12: it is written in Rust" in planned.stderr
    assert "--on-mainframe cryptography,es-never,es-pinned,rusty\n" in planned.stderr
    assert "Python 3.11" not in planned.stderr


def test_the_manual_shows_a_real_plan(planned):
    (example,) = (each for each in examples(DOCS / "how-to/packages.md") if each.shown)
    assert_shown(example.shown, planned.stdout + planned.stderr)


def test_a_real_run_starts_with_the_plan_and_builds_nothing_if_it_refuses(tmp_path):
    done = build(tmp_path, wanted=["scikit-learn", "psycopg2", "ibm_db"], expect=1)
    assert "we build it for --python 3.12" in rows(done)["scipy"][2]
    assert "--on-mainframe ibm-db,psycopg2,scipy\n" in done.stderr and "Building" not in done.stderr


def test_what_is_needed_cannot_be_left_out_or_left_for_the_mainframe(tmp_path):
    wheel(tmp_path / "index", "es_plots", "1.0", "es_absent; extra == 'more'")
    wheel(tmp_path / "index", "es_strict", "1.0", "es_absent (>=1.5)")
    wanted = "--find-links index", "es_plots[more]", "es_strict", "safetensors==0.4.5"
    options = (
        "--plan",
        "--python",
        "3.14",
        "--without",
        "es_absent,blis",
        "--on-mainframe",
        "numpy,typo",
    )
    done = build(tmp_path, *options, wanted=wanted, expect=1)
    assert (found := rows(done)), done.stderr
    assert found["es-plots"][2] == "a wheel" and "es-absent" not in found
    assert found["es-strict"][2] == "refused: it cannot do without es-absent."
    assert found["thinc"][2] == "refused: it cannot do without blis."
    assert "loosen the pins" in found["safetensors"][2] and "add: --on" not in done.stderr
    assert "thinc-endian-safe needs it, so it cannot be left" in found["numpy"][2]
    assert "--on-mainframe names typo, which none of the requirements brings in" in done.stderr


def test_all_packages_that_do_not_compile_are_named_with_their_reasons(tmp_path):
    wanted = [source(tmp_path, name, code=f"#include <no_{name}.h>\n") for name in ("one", "two")]
    message = refusal(tmp_path, wanted=wanted)
    assert "cannot build one" in message and "no_one.h" in message and "no_two.h" in message
    assert "--on-mainframe one,two" in message


def test_a_mistyped_name_to_leave_out_is_refused(tmp_path):
    message = refusal(tmp_path, "--plan", "--without", "matplotlb")
    assert "--without names matplotlb, which none of the requirements brings in" in message


def test_a_source_that_our_change_does_not_fit_is_not_built_without_it(tmp_path):
    wanted = [source(tmp_path, "scikit-learn")]
    moved = refusal(tmp_path, "--from", WHEELHOUSE, wanted=wanted)
    hashing = tmp_path / "scikit-learn/sklearn/utils/src/MurmurHash3.cpp"
    hashing.parent.mkdir(parents=True)
    hashing.write_text("// Written anew")
    (tmp_path / "scikit-learn/MANIFEST.in").write_text("graft sklearn")
    for message in (moved, refusal(tmp_path, "--from", WHEELHOUSE, wanted=wanted)):
        assert "MurmurHash3.cpp is not the one that we know how to change" in message


def test_pins_that_conflict_with_ours_are_named(tmp_path):
    message = refusal(tmp_path, wanted=["spacy==3.4.4"])
    assert "cannot be met for Python 3.11" in message and "spacy==3.4.4" in message


def test_bad_arguments_are_refused_before_any_work(tmp_path):
    assert "'3.9' is not one of" in refusal(tmp_path, "--python", "3.11", "3.9", expect=2)
    assert "absent.txt is not a file" in refusal(tmp_path, "-r", "absent.txt")
    assert "absent is not a folder" in refusal(tmp_path, "--app", "absent")
    assert "requirements.txt is missing" in refusal(tmp_path, "--from", ".")
    assert "Name the program itself" in refusal(tmp_path, "--trial-python", ".")
    assert "is not a program for s390x" in refusal(tmp_path, "--trial-python", sys.executable)
    other = "--python", "3.12", "--trial-python", os.environ["S390X_PROGRAM"]
    assert "is Python 3.11, for which nothing is to be built" in refusal(tmp_path, *other)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/mine.whl").touch()
    assert "is not empty" in refusal(tmp_path)
