"""The builder's steps in order: plan, collect, publish, try."""

import shutil
import signal
import sys
import tempfile
import warnings
from pathlib import Path

from . import collecting, options, planning, publishing, reporting, resolving, sources, trial
from .common import BuildError, cache
from .installing import INSTRUCTIONS
from .options import Options
from .planning import Plan


def build(asked: Options) -> None:
    resolving.use_pips_index()
    # Not in the system's temporary folder, which is often too small or forbids programs.
    cache().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=cache()) as scratch:
        plans = _plan(asked, sources.our_sdist(Path(scratch)))
        if asked.only_plan:
            return
        files = collecting.collect(plans, asked.with_transformers, Path(scratch))
        outcomes = _write(asked, plans, files)
    wheels = len(list(asked.folder.glob("*.whl")))
    print(f"\nThe wheelhouse is in {asked.folder}, with {wheels} wheels.")
    if (asked.folder / INSTRUCTIONS).exists():
        print(f"Its {INSTRUCTIONS} says what the mainframe must build, and with what.")
    if asked.without:
        print(f"Install it with --no-deps, as it is without {', '.join(sorted(asked.without))}.")
    for plan, outcome in zip(plans, outcomes):
        if asked.old:
            print(reporting.changes(plan, asked.old))
        print(f"Python {plan.python}: the trial {'was ' * outcome.startswith('NOT')}{outcome}")


def _plan(asked: Options, our_sdist: Path) -> list[Plan]:
    plans = []
    for python in asked.pythons:
        plans.append(plan := planning.make(asked, python, our_sdist))
        print(reporting.printable(reporting.table(plan)), flush=True)
        if asked.old and asked.only_plan:
            print(reporting.changes(plan, asked.old), flush=True)
    names = {name for plan in plans for name in plan.stack}
    strangers = {
        "--on-mainframe": asked.named_for_mainframe - names,
        "--without": set.intersection(*(plan.not_asked_for for plan in plans)),
    }
    problems = [
        f"{option} names {name}, which none of the requirements brings in"
        for option, named in strangers.items()
        for name in sorted(named)
    ]
    if asked.old and not asked.requirements:
        lost = {name for python in asked.pythons for name in asked.old.versions(python)} - names
        if lost:
            problems.append(f"--from needs your requirements too, or {min(lost)} is lost: add -r")
    if problems := problems + reporting.refusals(plans):
        raise BuildError("\n".join(problems))
    return plans


def _write(asked: Options, plans: list[Plan], files: list[collecting.File]) -> list[str]:
    """Returns the outcome of each trial."""
    folder = asked.folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Beside the folder, so that one rename makes it appear whole.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as staging:
        draft = Path(staging, "wheelhouse")
        draft.mkdir()
        publishing.fill(draft, files, asked)
        outcomes = [
            trial.attempt(draft, plan, asked.trial_pythons.get(plan.python))
            if asked.with_trial
            else "NOT RUN, as you asked."
            for plan in plans
        ]
        # A folder that exists may be a mount point, or someone's working directory.
        if folder.exists():
            for path in sorted(draft.iterdir(), key=lambda path: path.name == "requirements.txt"):
                shutil.move(path, folder)
        else:
            draft.rename(folder)
    return outcomes


def main() -> None:
    warnings.simplefilter("ignore")  # Packages' remarks on their own build files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        build(options.read(sys.argv[1:]))
    except (BuildError, OSError) as error:
        sys.exit(reporting.printable(f"error: {error}"))
    except KeyboardInterrupt:
        sys.exit("Stopped. No wheelhouse was written, and finished builds are kept.")


if __name__ == "__main__":
    main()
