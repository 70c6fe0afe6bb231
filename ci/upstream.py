"""Runs upstream's tests with the package on, and fails on any that pass with stock on x86."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PLUGINS = Path(__file__).with_name("upstream_plugins")


def outcomes(python: str, tests: list[str], mode: str, *options: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "outcomes")
        env = {"THINC_ENDIAN_SAFE": mode, "OUTCOMES": str(log), "PYTHONPATH": str(PLUGINS)}
        options += "-q", "--tb=line", "--disable-warnings", "-pno:cacheprovider", "-precorder"
        options += ("-palways_indexed",) * (mode == "on")
        done = subprocess.run(
            [python, "-m", "pytest", *options, "--pyargs", *tests],
            cwd=folder,
            env=os.environ | env,
            capture_output=True,
            text=True,
        )
        if done.returncode not in (0, 1) or not log.exists():
            sys.exit(f"pytest did not finish {tests}:\n{done.stdout}\n{done.stderr}")
        print(f"{mode:3} {tests[0][-70:]}: {done.stdout.strip().splitlines()[-1]}", flush=True)
        return dict(map(json.loads, log.read_text().splitlines()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stock_python")
    parser.add_argument("python")
    parser.add_argument("suites", nargs="+", help="each is an argument to `pytest --pyargs`")
    parser.add_argument("--unless-they-train", nargs="+", default=[], metavar="SUITE")
    asked = parser.parse_args()
    suites = dict.fromkeys(asked.unless_they_train, ("-pno_training",))
    suites |= dict.fromkeys(asked.suites, ())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = list(pool.map(lambda s: outcomes(asked.python, [s], "on", *suites[s]), suites))
    ours = [pair for run in runs for pair in run.items()]
    failed = [name for name, outcome in ours if outcome == "failed"]
    # Whole modules, because the names of a test's cases can differ between hosts.
    modules = sorted({name.partition("::")[0] for name in failed})
    stock = outcomes(asked.stock_python, modules, "off") if failed else {}
    regressions = 0
    for name in failed:
        is_ours = stock.get(name) != "failed"
        regressions += is_ours
        print(f"{name}: {'FAILS, AND NOT WITH STOCK ON X86' if is_ours else 'fails there too'}")
    passed = sum(outcome == "passed" for _, outcome in ours)
    print(f"{passed} pass, {len(failed)} fail, and {regressions} of those failures are ours.")
    idle = [suite for suite, run in zip(suites, runs) if "passed" not in run.values()]
    sys.exit(f"No test passed in {', '.join(idle)}." if idle else regressions > 0)


if __name__ == "__main__":
    main()
