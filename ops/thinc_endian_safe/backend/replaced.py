"""Thinc's logic that the backend computes in its own way, and so has to keep watch on."""

from ..patching import guards


def _methods(owner: str, names: str) -> str:
    return " ".join(f"{owner}.{name}" for name in names.split())


LOGIC = {
    "thinc/backends/numpy_ops.pyx": _methods(
        "NumpyOps",
        "gemm cblas hash ngrams gather_add scatter_add maxout seq2col backprop_seq2col adam mish "
        "backprop_mish reduce_mean lstm_forward_training lstm_forward_inference backprop_lstm",
    )
    + " MurmurHash3_x86_128_uint64 cpu_scatter_add _adam_momentum lstm_forward_training "
    "_lstm_forward_training backprop_lstm _lstm_backward_training _split_weights "
    "_transpose_weights sigmoid cpu_lstm_activate_fwd cpu_lstm_gates_fwd",
    "thinc/backends/cpu_kernels.hh": "argmax cpu_maxout cpu_reduce_mean cpu_mish cpu_backprop_mish "
    "seq2col backprop_seq2col cpu_gather_add",
    "thinc/backends/ops.py": _methods(
        "Ops",
        "update_averages clip_gradient sigmoid erf backprop_gelu backprop_dish softmax "
        "backprop_softmax softmax_sequences",
    )
    + " gaussian_cdf gaussian_pdf",
}

# NumpyOps inherits these today. A version of its own would be logic that we have not read.
_INHERITED = [
    name.removeprefix("Ops.") for name in LOGIC["thinc/backends/ops.py"].split() if "." in name
]


def upstream_changes() -> list[str]:
    from thinc.backends import NumpyOps

    added = [
        f"NumpyOps.{name} in thinc/backends/numpy_ops.pyx"
        for name in _INHERITED
        if type(vars(NumpyOps).get(name)) is type(NumpyOps.gemm)
    ]
    return guards.changed(LOGIC) + added
