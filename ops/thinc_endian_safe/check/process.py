"""What a running program can ask about itself."""

from collections.abc import Iterator
from typing import Any

from .. import backend, settings
from ..byteorder import is_float32
from ..errors import Unsupported
from ..hooks import installer
from ..hooks.proof import REMEDY
from ..inference import plugins
from ..model_tree import layers_by_path
from . import host
from .reports import HookRow, ProcessStatus

_HOST = ("machine", "system", "byte_order", "cpu", "distribution", "c_library", "emulated")


def status() -> ProcessStatus:
    """What this process runs, as a dict that is fit for JSON.

    `ok` means that the backend is selected, and that no byte-order or arithmetic hook is missing.
    Otherwise `problems` gives each cause with its remedy.
    """
    facts: Any = host.describe()
    hooks = installer.status()
    problems = list(_problems(facts["backend"], hooks))
    return {
        "ok": not problems,
        "problems": problems,
        "host": {key: facts[key] for key in _HOST},
        "versions": facts["versions"],
        "source_digest": facts["source_digest"],
        "backend": facts["backend"],
        "kernel": facts["kernel"],
        "settings": host.settings_in_force(),
        "hooks": hook_rows(hooks),
    }


def require(nlp: Any = None) -> None:
    """The public `require`, but for its record."""
    from . import answers

    layers = list(_layer_problems(nlp)) if nlp is not None else []
    if not (problems := status()["problems"]):
        wrong = [f"{row['name']} ({row['problem']})" for row in answers.run() if not row["ok"]]
        # They import spaCy, whose hooks may have been waiting until now.
        problems = status()["problems"] + layers
        if wrong:
            problems.append(f"These known answers are wrong: {'; '.join(wrong)}. {REMEDY}")
    refuse_for(problems)


def refuse_for(problems: list[str]) -> None:
    if problems:
        raise RuntimeError(f"This process cannot promise x86's bits. {' '.join(problems)}")


def hook_rows(statuses: list[installer.Status]) -> list[HookRow]:
    return [
        {"name": hook.name, "group": hook.group, "state": state, "detail": reason or hook.summary}
        for hook, state, reason in statuses
    ]


def _problems(current_backend: str, hooks: list[installer.Status]) -> Iterator[str]:
    is_ours = current_backend == "endian_safe"
    if settings.mode() == "off":
        yield f"{settings.MODE} is off. Set it to `on` before Python starts."
    elif not (is_ours or settings.backend_selected()):
        yield (
            "On this little-endian host thinc-endian-safe sleeps, and stock Thinc's bits depend "
            f"on the CPU. Set {settings.MODE}=on before Python starts."
        )
    elif not installer.is_installed():
        yield "The hooks are off. Call thinc_endian_safe.install(), and not uninstall()."
    else:
        if is_ours:
            from ..backend.ops import upstream_changes

            yield from (f"Thinc has changed: {change}. {REMEDY}" for change in upstream_changes())
        else:
            yield (
                f"The current backend is {current_backend!r}. Select no other with use_ops, "
                f"set_current_ops or require_gpu, and set {settings.MODE} before Python starts."
            )
        for hook, state, reason in (each for each in hooks if each.is_missing):
            if state == "skipped" and hook.name == "ngrams":
                yield (
                    "The 'ngrams' hook is skipped, which old classifiers do not need. Run "
                    "`endian-safe inspect` on each, and use set_ngram_order if its order is "
                    f"unknown. Then their answers stay the same without {settings.SKIP}=ngrams."
                )
            elif state == "skipped":
                yield f"The {hook.name!r} hook is skipped. Take it out of {settings.SKIP}."
            else:
                yield f"The {hook.name!r} hook is missing: {reason}. {REMEDY}"


def _layer_problems(nlp: Any) -> Iterator[str]:
    paths: dict[str, list[str]] = {}
    for path, layer in layers_by_path(nlp).items():
        if problem := _layer_problem(layer):
            paths.setdefault(problem, []).append(path)
    for problem, (first, *others) in paths.items():
        yield f"Layer {first}{f', like {len(others)} more,' if others else ''} {problem}"


def _layer_problem(layer: Any) -> str:
    if type(layer.ops) is not backend.EndianSafeOps:
        return (
            f"runs on {type(layer.ops).__name__}. Load the pipeline on the CPU while the backend "
            "is selected, or pass it to thinc_endian_safe.adopt()."
        )
    if not layer.ops.use_blis:
        return "multiplies with NumPy's BLAS. Do without use_blis=False."
    weights = (layer.get_param(name) for name in layer.param_names if layer.has_param(name))
    if not all(is_float32(each) and each.dtype.isnative for each in weights):
        return "has weights that are not native float32. Convert them."
    if layer.shims:
        if not plugins.runner_of(layer):
            return (
                f"is run by another library, through a {type(layer.shims[0]).__name__}. Use "
                "Thinc's own layers, or a transformer that the backend runs."
            )
        try:
            plugins.prove(layer)
        except Unsupported as reason:
            return f"cannot run on the backend: {reason}. Use a transformer that the backend runs."
    return ""
