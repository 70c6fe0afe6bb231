"""Turns the hooks on and off, as the settings allow, and moves models onto the backend."""

from typing import Any, TypeVar

from .. import settings

PipelineOrModel = TypeVar("PipelineOrModel")

_turned_off_by_caller = False


def install() -> None:
    """Turn the hooks on, unless THINC_ENDIAN_SAFE is `off`. A second call does nothing."""
    if settings.mode() != "off":
        from . import installer

        installer.install()


def uninstall() -> None:
    """Undo every hook. Models keep the backend that they have. A second call does nothing."""
    global _turned_off_by_caller
    from . import installer

    _turned_off_by_caller = True
    installer.uninstall()


def install_if_selected() -> None:
    if settings.backend_selected() and not _turned_off_by_caller:
        install()


def adopt(nlp_or_model: PipelineOrModel) -> PipelineOrModel:
    """Move a loaded spaCy pipeline or Thinc model onto the backend, and return it.

    The hooks are turned on, and the model's arrays are made native. A model on a GPU is
    refused with a ValueError, before anything changes.
    """
    from ..backend import EndianSafeOps
    from ..byteorder import to_native
    from ..model_tree import layers_of, word_vectors_of
    from .byte_order import ngram_order

    layers = layers_of(nlp_or_model)
    for layer in layers:
        if layer.ops.device_type != "cpu":
            raise ValueError(
                f"cannot adopt a model on a GPU: layer {layer.name!r} runs on {layer.ops.name}. "
                "Load it on the CPU, or call its to_cpu() first."
            )
    install()
    ops: dict[bool, Any] = {flag: EndianSafeOps(use_blis=flag) for flag in (True, False)}
    for layer in layers:
        layer.ops = ops[bool(getattr(layer.ops, "use_blis", True))]
        for name in layer.param_names:
            if layer.has_param(name):
                layer.set_param(name, to_native(layer.get_param(name)))
            if layer.has_grad(name):
                layer.set_grad(name, to_native(layer.get_grad(name)))
    vectors = word_vectors_of(nlp_or_model)
    if vectors is not None:
        vectors.data = to_native(vectors.data)
    ngram_order.reconsider(nlp_or_model)
    return nlp_or_model
