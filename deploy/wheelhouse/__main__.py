"""The builder's steps in order: plan, collect, publish, try."""

import shutil
import signal
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import collecting, indexes, options, planning, publishing, reporting, retraining, trial
from .common import BuildError, cache, printable, say
from .installing import INSTRUCTIONS
from .options import Options
from .planning import Plan
from .trial import Trial


def build(asked: Options) -> None:
    places = indexes.set_up_uv(asked.wanted.project, asked.wanted.projects_indexes)
    if asked.pipeline and asked.old:
        change = retraining.Change(asked.pipeline, asked.old)
        trials = [trial.of_a_pipeline(asked, asked.old, python) for python in asked.pythons]
        _write(asked, partial(change.fill, app=asked.new_app), trials, change.summary(asked.folder))
        return
    say(f"Packages are looked for in: {', '.join(places)}")
    # Not in the system's temporary folder, which is often too small or forbids programs.
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=cache()) as scratch:
        plans = _plan(asked, Path(scratch))
        if asked.only_plan:
            return
        trials = [trial.of_a_plan(asked, plan) for plan in plans]
        files = collecting.collect(plans, asked.with_transformers, Path(scratch))
        fill = partial(publishing.fill, files=files, asked=asked)
        _write(asked, fill, trials, _summary(asked, plans, files))


def _plan(asked: Options, scratch: Path) -> list[Plan]:
    plans = []
    for python in asked.pythons:
        plans.append(plan := planning.make(asked, python, scratch))
        print(printable(reporting.table(plan)), flush=True)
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
    if asked.old and not asked.wanted.files:
        lost = {name for python in asked.pythons for name in asked.old.versions(python)} - names
        if lost:
            problems.append(f"--from needs your requirements too, or {min(lost)} is lost: add -r")
    if problems := problems + reporting.refusals(plans):
        raise BuildError("\n".join(problems))
    return plans


def _summary(asked: Options, plans: list[Plan], files: list[collecting.File]) -> list[str]:
    names = {file.path.name for file in files}
    wheels = {name for name in names if name.endswith(".whl")}
    lines = [f"The wheelhouse is in {asked.folder}, with {len(wheels)} wheels."]
    if names - wheels:
        lines += [f"Its {INSTRUCTIONS} says what the mainframe must build, and with what."]
    if asked.without:
        lines += [
            f"Install it with --no-deps, as it is without {', '.join(sorted(asked.without))}."
        ]
    return lines + [reporting.changes(plan, asked.old) for plan in plans if asked.old]


def _write(
    asked: Options, fill: Callable[[Path], None], trials: list[Trial], summary: list[str]
) -> None:
    folder = asked.folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Beside the folder, so that one rename makes it appear whole.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as staging:
        draft = Path(staging, "wheelhouse")
        draft.mkdir()
        fill(draft)
        outcomes = trial.attempt_all(trials, draft, asked.trials)
        # A folder that exists may be a mount point, or someone's working directory.
        if folder.exists():
            for path in sorted(draft.iterdir(), key=lambda path: path.name == "requirements.txt"):
                shutil.move(path, folder)
        else:
            draft.rename(folder)
    if asked.app and not asked.new_app:
        kept = f"The application is the OLD one, from {asked.app}, with any record that is in it."
        summary = [*summary, f"{kept} Give --app to replace it."]
    print(printable("\n".join(["", *summary, *outcomes])))


def main() -> None:
    warnings.simplefilter("ignore")  # Packages' remarks on their own build files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        cache().mkdir(parents=True, exist_ok=True)
        build(options.read(sys.argv[1:]))
    except (BuildError, OSError) as error:
        sys.exit(printable(f"error: {error}"))
    except KeyboardInterrupt:
        sys.exit("Stopped. No wheelhouse was written, and finished builds are kept.")


if __name__ == "__main__":
    main()
