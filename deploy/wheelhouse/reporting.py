"""Puts a plan into words: its table, its refusals, and how it differs from an old wheelhouse."""

from pathlib import Path

from .common import DEPLOY, PROJECT
from .earlier import OldWheelhouse
from .planning import Fate, Plan, Step
from .resolving import Release, Stack


def table(plan: Plan) -> str:
    rows = [("Package", "Version", "Brought in by", "Fate")]
    for step in plan.steps:
        name, remark = step.release.name, step.remark.partition("\n")[0]
        chain = _brought_in_by(name, plan.stack)
        origin = " > ".join(chain) or _who_asked(step.release)
        rows.append((name, _version(step), origin, f"{step.fate.value}: {remark}".rstrip(": ")))
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    text = "\n".join([f"The plan for Python {plan.python}:", *lines])
    unlocked = [name for name, release in plan.stack.items() if not release.is_locked]
    if 0 < len(unlocked) < len(plan.stack):
        text += f"\nThese are not in the lock, and the builder chose them: {', '.join(unlocked)}"
    return text


def refusals(plans: list[Plan]) -> list[str]:
    lines, can_be_left = [], set()
    for plan in plans:
        for step in (each for each in plan.steps if each.fate is Fate.REFUSED):
            name = step.release.name
            chain = _brought_in_by(name, plan.stack)
            origin = f", which {chain[0]} brings in" if chain else ""
            named = f"{name} {step.release.version}".strip()
            lines.append(f"cannot build {named} for Python {plan.python}{origin}: {step.remark}")
            if step.can_be_left:
                can_be_left.add(name)
    return [*lines, remedy(can_be_left)] if can_be_left else lines


def remedy(names: set[str]) -> str:
    return (
        f"To have the mainframe build from source, add: --on-mainframe {','.join(sorted(names))}\n"
        "If you have a wheel for s390x, add --find-links FOLDER to your requirements instead."
    )


def changes(plan: Plan, old: OldWheelhouse) -> str:
    before, lines = old.versions(plan.python), []
    for step in (each for each in plan.steps if not each.old):
        name, version = step.release.name, step.release.version
        if name not in before:
            lines.append(f"{name} {_version(step)} is new")
        elif version not in ("", before[name]):
            lines.append(f"{name} goes from {before[name]} to {version}")
        elif step.fate is Fate.BUILT:
            lines.append(f"{name} {before[name]} is built again {step.remark}".rstrip())
        else:
            lines.append(f"{name} {before[name]} comes as another file")
    lines += [f"{name} {before[name]} is dropped" for name in sorted({*before} - {*plan.stack})]
    kept = sum(bool(step.old) for step in plan.steps)
    title = f"For Python {plan.python}, {kept} of {len(plan.steps)} packages are kept byte for byte"
    return "\n  ".join([f"{title}{':' if lines else '.'}", *lines])


def _who_asked(release: Release) -> str:
    if release.name == PROJECT:
        return "the builder"
    is_ours = Path(release.asked_in or "").resolve().parent == DEPLOY
    return "--transformers" if is_ours else "your requirements"


def _version(step: Step) -> str:
    return step.release.version or (step.old.version if step.old else "(a folder)")


def _brought_in_by(name: str, stack: Stack) -> list[str]:
    """The shortest chain from a requirement to the package's parent. Empty if it is asked for."""
    chains, seen = [[name]], {name}
    for chain in chains:
        if stack[chain[0]].asked_in is not None:
            return chain[:-1]
        parents = stack[chain[0]].needed_by - seen
        chains += [[parent, *chain] for parent in sorted(parents)]
        seen |= parents
    return []
