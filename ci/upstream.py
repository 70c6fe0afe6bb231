"""Runs upstream's tests with the package on, and fails on any that pass with stock on x86.

upstream.py STOCK_PYTHON PYTHON TEST...      each TEST is an argument to `pytest --pyargs`
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RECORDER = """
import json, os

def pytest_collection_modifyitems(items):
    for item in items:
        # As an argument to --pyargs, which means the same test in any environment.
        module = str(item.path).rpartition("site-packages/")[2][:-3].replace("/", ".")
        item.user_properties.append(("id", f"{module}::{item.nodeid.partition('::')[2]}"))

def pytest_runtest_logreport(report):
    if report.when == "call" or report.failed:
        with open(os.environ["OUTCOMES"], "a") as file:
            print(json.dumps([dict(report.user_properties)["id"], report.outcome]), file=file)
"""


def outcomes(python: str, tests: list[str], mode: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "recorder.py").write_text(RECORDER)
        log = Path(folder, "outcomes")
        env = {**os.environ, "THINC_ENDIAN_SAFE": mode, "OUTCOMES": str(log)}
        command = [
            python,
            "-m",
            "pytest",
            "-q",
            "--tb=line",
            "--disable-warnings",
            "-p",
            "recorder",
        ]
        done = subprocess.run(
            [*command, "-p", "no:cacheprovider", "--pyargs", *tests],
            cwd=folder,
            env=env,
            capture_output=True,
            text=True,
        )
        if done.returncode not in (0, 1):
            sys.exit(f"pytest did not finish {tests}:\n{done.stdout}\n{done.stderr}")
        print(f"{mode:3} {tests[0][-70:]}: {done.stdout.strip().splitlines()[-1:]}", flush=True)
        return dict(map(json.loads, log.read_text().splitlines())) if log.exists() else {}


def main(stock_python: str, python: str, *tests: str) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = pool.map(lambda test: outcomes(python, [test], "on"), tests)
        ours = {name: outcome for run in runs for name, outcome in run.items()}
    failed = [name for name, outcome in ours.items() if outcome == "failed"]
    # Whole modules, because the names of a test's cases can differ between hosts.
    modules = sorted({name.partition("::")[0] for name in failed})
    stock = outcomes(stock_python, modules, "off") if failed else {}
    regressions = 0
    for name in failed:
        is_ours = stock.get(name) != "failed"
        regressions += is_ours
        print(f"{name}: {'FAILS, AND NOT WITH STOCK ON X86' if is_ours else 'fails there too'}")
    passed = list(ours.values()).count("passed")
    print(f"{passed} pass, {len(failed)} fail, and {regressions} of those failures are ours.")
    sys.exit(regressions > 0 or passed == 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
