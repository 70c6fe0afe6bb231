"""Runs the known-answer cases on this host, and gives a verdict."""

import contextlib
import json
from collections.abc import Callable
from importlib import import_module, util

import srsly
from thinc.backends import use_ops

from .. import settings, startup
from ..backend import replaced
from ..hooks import activation, installer
from ..hooks.registry import HOOKS
from . import cases, file_cases, host, transformer_case
from .reports import CaseRow, CheckReport

# As stock srsly reads them on x86. With a fused multiply-add, each is one step away.
_X86_JSON_NUMBERS = {
    "1.9": "0x1.e666666666666p+0",
    "3.51": "0x1.c147ae147ae14p+1",
    "1.88": "0x1.e147ae147ae14p+0",
}


def run() -> CheckReport:
    """The report that `endian-safe check` prints."""
    selected = host.describe()
    has_spacy = util.find_spec("spacy") is not None
    # Where the backend is asleep there would be nothing of ours to check, so it is asked for.
    asleep = settings.mode() == "auto" and not settings.backend_selected()
    activation.install()
    absent = _import_what_the_hooks_patch()
    with use_ops("endian_safe") if asleep else contextlib.nullcontext():
        tested = host.describe()
        to_run = cases.THINC_CASES + (cases.SPACY_CASES + file_cases.CASES if has_spacy else [])
        to_run += [transformer_case.transformer] * (tested["backend"] == "endian_safe")
        checks = [_check(case) for case in to_run]
    statuses = installer.status()
    changes = replaced.upstream_changes() if tested["backend"] == "endian_safe" else []
    changes += absent + [change for status in statuses for change in status.upstream_changes]
    hooks_are_in = not any(status.state == "failed" for status in statuses)
    return {
        **selected,
        "tested_backend": tested["backend"],
        "kernel": tested["kernel"],
        "hooks": [
            {"name": hook.name, "group": hook.group, "state": state, "detail": why or hook.summary}
            for hook, state, why, _ in statuses
        ],
        "upstream_changes": list(dict.fromkeys(changes)),
        "checks": checks,
        "notes": _notes(has_spacy, asleep),
        "ok": all(check["ok"] for check in checks) and hooks_are_in and not changes,
    }


def run_in_worker() -> CheckReport:
    """As `run`, in a process that goes on to do other work."""
    activation.install_if_selected()
    with activation.installed_for_now():
        return run()


def _import_what_the_hooks_patch() -> list[str]:
    """Each hook then goes in, or says why not. Returns the modules that upstream has dropped."""
    absent = []
    for module in dict.fromkeys(part.module for hook in HOOKS for part in hook.parts):
        if _is_in_use(module.partition(".")[0]):
            try:
                import_module(module)
            except ImportError as error:
                absent.append(f"{module}, which cannot be imported: {error}")
    return absent


def _is_in_use(package: str) -> bool:
    # This one cannot be imported without PyTorch, and the plug-in then does without it.
    needed = [package, "torch"] if package == "curated_transformers" else [package]
    return all(map(util.find_spec, needed + ["spacy"] * package.startswith("spacy")))


def arithmetic_is_right() -> bool:
    """Whether the current backend rounds the known answers as stock Thinc does on AVX2 x86."""
    return all(_check(case)["ok"] for case in (cases.gemm, cases.layer_norm, cases.activations))


def _check(case: Callable[[], str]) -> CaseRow:
    known = json.loads((cases.DATA / "expected.json").read_text("utf8"))
    expected = {**known, "transformer": transformer_case.DIGEST}[case.__name__]
    try:
        answer = case()
        problem = None if answer == expected else f"got {answer}, but x86 gives {expected}"
    except Exception as error:  # A crash is one of the faults being looked for.
        problem = f"{type(error).__name__}: {error}"
    return {"name": case.__name__, "ok": problem is None, "problem": problem}


def _json_numbers_are_x86s() -> bool:
    return all(srsly.json_loads(text).hex() == bits for text, bits in _X86_JSON_NUMBERS.items())


def _notes(has_spacy: bool, asleep: bool) -> list[str]:
    notes = []
    if not has_spacy:
        notes.append("spaCy is not installed, so only the Thinc checks ran.")
    if not _json_numbers_are_x86s():
        notes.append(
            "This build of srsly reads some numbers in JSON to another last digit than x86's, "
            "because it was compiled with fused multiply-adds. Weights are not affected, but "
            "numbers in configs and JSON data can be. Install the wheelhouse's srsly, or build it "
            "with CFLAGS=-ffp-contract=off."
        )
    if asleep:
        notes.append(
            "On this little-endian host the package sleeps. The backend and the hooks were "
            f"turned on for this check only; {settings.MODE}=on keeps them on."
        )
    if settings.mode() == "off":
        notes.append(f"{settings.MODE} is off, so it is stock Thinc that was checked.")
    if settings.backend_selected() and not startup.ran:
        notes.append(
            "Python did not read thinc_endian_safe.pth, as happens on PYTHONPATH. The hooks go in "
            "only when the first model is built, so a DocBin, Doc, knowledge base or pickle that "
            "is read or written before that is not covered. Install into site-packages, or call "
            "thinc_endian_safe.install() first."
        )
    return notes
