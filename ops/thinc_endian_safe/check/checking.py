"""The command `check`: it turns everything on, runs the known answers, and gives a verdict."""

import contextlib
from collections.abc import Iterator
from importlib import import_module, util

import srsly
from thinc.backends import use_ops

from .. import settings, startup
from ..backend import EndianSafeOps, replaced
from ..hooks import activation, installer
from ..hooks.registry import HOOKS
from . import answers, host
from .process import hook_rows
from .reports import CheckReport

# As stock srsly reads them on x86. With a fused multiply-add, each is one step away.
_X86_JSON_NUMBERS = {
    "1.9": "0x1.e666666666666p+0",
    "3.51": "0x1.c147ae147ae14p+1",
    "1.88": "0x1.e147ae147ae14p+0",
}


def run() -> CheckReport:
    """The report that `endian-safe check` prints."""
    selected = host.describe()
    # Where the backend is asleep there would be nothing of ours to check, so it is asked for.
    asleep = settings.mode() == "auto" and not settings.backend_selected()
    activation.install()
    absent = _import_what_the_hooks_patch()
    with use_ops("endian_safe") if asleep else contextlib.nullcontext():
        tested = host.describe()
        checks = answers.run()
    statuses = installer.status()
    changes = replaced.upstream_changes(EndianSafeOps()) if tested["kernel"] else []
    changes += absent + [each.reason for each in statuses if each.state == "changed"]
    hooks_are_in = not any(status.state == "failed" for status in statuses)
    return {
        **selected,
        "settings": host.settings_in_force(),
        "tested_backend": tested["backend"],
        "kernel": tested["kernel"],
        "hooks": hook_rows(statuses),
        "upstream_changes": changes,
        "checks": checks,
        "notes": list(_notes(asleep, statuses)),
        "ok": all(check["ok"] for check in checks) and hooks_are_in and not changes,
    }


def run_in_worker() -> CheckReport:
    """As `run`, in a process that goes on to do other work, and so must be left as it was."""
    activation.install_if_selected()
    were_on = installer.is_installed()
    try:
        activation.install()
        return run()
    finally:
        if not were_on:
            installer.uninstall(keep_proofs=True)


def _import_what_the_hooks_patch() -> list[str]:
    """Each hook then goes in, or says why not. Returns the modules that upstream has dropped."""
    absent = {}
    for hook in HOOKS:
        for module in (part.module for part in hook.parts if _is_in_use(part.module)):
            try:
                import_module(module)
            except ImportError as error:
                if hook.decides_answers:
                    absent[module] = f"{module} cannot be imported: {error}"
    return list(absent.values())


def _is_in_use(module: str) -> bool:
    package = module.partition(".")[0]
    return all(map(util.find_spec, [package] + ["spacy"] * package.startswith("spacy")))


def _notes(asleep: bool, statuses: list[installer.Status]) -> Iterator[str]:
    if not answers.has_spacy():
        yield "spaCy is not installed, so only the Thinc checks ran."
    if any(srsly.json_loads(text).hex() != bits for text, bits in _X86_JSON_NUMBERS.items()):
        yield (
            "This build of srsly reads some numbers in JSON to another last digit than x86's, "
            "because it was compiled with fused multiply-adds. Weights are not affected, but "
            "numbers in configs and JSON data can be. Install the wheelhouse's srsly, or build it "
            "with CFLAGS=-ffp-contract=off."
        )
    if asleep:
        yield (
            "On this little-endian host the package sleeps. The backend and the hooks were "
            f"turned on for this check only; {settings.MODE}=on keeps them on."
        )
    if settings.mode() == "off":
        yield f"{settings.MODE} is off, so it is stock Thinc that was checked."
    if settings.backend_selected() and not startup.ran:
        yield (
            "Python did not read thinc_endian_safe.pth, as happens on PYTHONPATH. The hooks still "
            "go in with spaCy. A program that uses Thinc alone, and starts by opening a pickle, "
            "must call thinc_endian_safe.install() first."
        )
    for hook, state, reason in statuses:
        if state == "stepped aside":
            yield f"The {hook.name} hook has stepped aside, which changes no answer: {reason}."
