"""The backend: NumpyOps, with the arithmetic that differs between hosts handed to our kernels.

The kernels are for float32. A call with other types goes on to NumpyOps.
"""

import functools
import logging
import platform
import warnings
from typing import Any

import numpy
from numpy.typing import ArrayLike, DTypeLike
from thinc.backends import get_ops

from .. import __version__, _kernels, settings
from ..byteorder import is_float32, to_native
from ..patching import attempts
from ..patching.patches import copy_plainly
from . import lstm, replaced, sums
from .coercion import Array, CoercingOps, int32, plain, stored
from .sums import Axis

_shared_cblas = functools.cache(_kernels.cblas)


@functools.cache  # If it is cut short, the next instance runs it again.
def _on_first_use() -> None:
    logging.getLogger("thinc_endian_safe").info(
        "thinc-endian-safe %s is selected on %s, with the %s kernels",
        *(__version__, platform.machine(), _kernels.current_kernel()),
    )
    if changes := upstream_changes():
        warnings.warn(
            f"thinc-endian-safe was written for another version of Thinc: {'; '.join(changes)}. "
            "Results may differ from this version's own. Upgrade thinc-endian-safe, or go back to "
            "a Thinc that passes `endian-safe check`.",
            RuntimeWarning,
            stacklevel=2,
        )


@functools.cache
def upstream_changes() -> list[str]:
    return attempts.trying(upstream_changes, lambda: replaced.upstream_changes(EndianSafeOps()))


class EndianSafeOps(CoercingOps):
    """Gives, on any host, the bits that stock Thinc gives on x86 with AVX2.

    `use_blis=False` hands gemm to NumPy's BLAS, as in NumpyOps, and gives up those bits.
    """

    name = "endian_safe"

    def __init__(
        self, device_type: str = "cpu", device_id: int = -1, *, use_blis: bool = True
    ) -> None:
        super().__init__(device_type, device_id, use_blis=use_blis)
        if not attempts.current.get():
            _on_first_use()

    def asarray(self, data: Any, dtype: DTypeLike | None = None) -> Array:
        if type(data) in (numpy.ndarray, list):
            return to_native(numpy.asarray(data, dtype))
        return to_native(super().asarray(data, dtype))

    def gemm(
        self, x: Array, y: Array, out: Any = None, trans1: bool = False, trans2: bool = False
    ) -> Array:
        if self.use_blis:
            return _kernels.gemm(x, y, out, trans1, trans2)
        return super().gemm(x, y, out=out, trans1=trans1, trans2=trans2)

    def cblas(self) -> Any:
        return _shared_cblas()

    def hash(self, ids: ArrayLike, seed: int) -> Array:
        return _kernels.hash_ids(ids, seed)

    def ngrams(self, n: int, keys: ArrayLike) -> Array:
        # A caller that orders the keys' bytes itself runs without the hook, and needs Thinc's own.
        if "ngrams" in attempts.current.get() or "ngrams" in settings.skipped_hooks():
            return super().ngrams(n, self.as_contig(self.asarray(keys, "uint64")))
        return _kernels.ngrams(n, keys)

    def gather_add(self, table: Array, indices: ArrayLike) -> Array:
        return _kernels.gather_add(table, indices)

    def scatter_add(self, table: Array, indices: ArrayLike, values: ArrayLike) -> Array:
        return _kernels.scatter_add(table, indices, values)

    def maxout(self, X: Array) -> tuple[Array, Array]:
        return _kernels.maxout(X) if is_float32(X) else super().maxout(plain(X))

    def adam(
        self,
        weights: Array,
        gradient: Array,
        mom1: Array,
        mom2: Array,
        beta1: float,
        beta2: float,
        eps: float,
        learn_rate: float,
        mod_rate: float = 1.0,  # NumpyOps ignores it too.
    ) -> tuple[Array, Array, Array, Array]:
        adam = _kernels.adam if is_float32(weights) else super().adam
        return adam(weights, gradient, mom1, mom2, beta1, beta2, eps, learn_rate)

    def clip_gradient(self, gradient: Array, threshold: float) -> Array:
        if not is_float32(gradient):
            return super().clip_gradient(gradient, threshold)
        norm = _kernels.norm(gradient)
        if norm >= threshold and norm > 0:
            gradient *= gradient.dtype.type(threshold / norm)
        return gradient

    def sigmoid(self, X: Array, *, inplace: bool = False) -> Array:
        if is_float32(X):
            return stored(_kernels.sigmoid(X), X, inplace)
        return super().sigmoid(X, inplace=inplace)

    def erf(self, X: Array) -> Array:
        return _kernels.erf(X) if is_float32(X) else super().erf(X)

    def backprop_gelu(self, dY: Array, X: Array, inplace: bool = False) -> Array:
        if is_float32(X):
            return stored(dY * _kernels.gelu_slope(X), dY, inplace)
        return super().backprop_gelu(dY, X, inplace)

    def backprop_dish(self, dY: Array, X: Array, inplace: bool = False) -> Array:
        if is_float32(X):
            return stored(dY * _kernels.dish_slope(X), dY, inplace)
        return super().backprop_dish(dY, X, inplace)

    def mish(self, X: Array, threshold: float = 20.0, inplace: bool = False) -> Array:
        if is_float32(X):
            return stored(_kernels.mish(X, threshold), X, inplace)
        return stored(super().mish(plain(X), threshold, inplace), X, inplace)

    def backprop_mish(
        self, dY: Array, X: Array, threshold: float = 20.0, inplace: bool = False
    ) -> Array:
        if is_float32(X) and isinstance(dY, numpy.ndarray) and dY.shape == X.shape:
            return stored(dY * _kernels.mish_slope(X, threshold), dY, inplace)
        return stored(super().backprop_mish(plain(dY), plain(X), threshold, inplace), dY, inplace)

    def softmax(
        self, x: Array, *, inplace: bool = False, axis: Axis = -1, temperature: float = 1.0
    ) -> Array:
        # NumpyOps ignores `inplace` here, and MultiSoftmax's results depend on that.
        x = x if temperature == 1 else x / temperature
        if not is_float32(x):
            return super().softmax(x, axis=axis)
        if axis in (-1, x.ndim - 1):
            return _kernels.softmax(x)
        powers = _kernels.exp(x - x.max(axis=axis, keepdims=True))
        return powers / sums.total(powers, axis, keepdims=True)

    def backprop_softmax(
        self, Y: Array, dY: Array, *, axis: Axis = -1, temperature: float = 1.0
    ) -> Array:
        if not is_float32(Y):
            return super().backprop_softmax(Y, dY, axis=axis, temperature=temperature)
        weighted = Y * (dY if temperature == 1 else dY / temperature)
        return weighted - Y * sums.total(weighted, axis, keepdims=True)

    def softmax_sequences(
        self, Xs: Array, lengths: Array, *, inplace: bool = False, axis: int = -1
    ) -> Array:
        if not is_float32(Xs) or Xs.ndim > 2:
            return super().softmax_sequences(Xs, lengths, inplace=inplace, axis=axis)
        powers = _kernels.exp(Xs.clip(-20, 20))
        return powers / self.backprop_reduce_sum(self.reduce_sum(powers, lengths), lengths)

    def reduce_mean(self, X: Array, lengths: Array) -> Array:
        if is_float32(X):
            return _kernels.reduce_mean(X, lengths)
        return super().reduce_mean(plain(X), int32(lengths))

    def lstm_forward_training(
        self, params: Array, H0: Array, C0: Array, X: Array, size_at_t: Array
    ) -> tuple[Array, lstm.State]:
        return lstm.forward(params, H0, C0, X, size_at_t)

    def lstm_forward_inference(
        self, params: Array, H0: Array, C0: Array, X: Array, size_at_t: Array
    ) -> Array:
        return lstm.forward(params, H0, C0, X, size_at_t)[0]

    def backprop_lstm(
        self, dY: Array, lengths: Array, params: Array, fwd_state: lstm.State
    ) -> tuple[Array, Array]:
        return lstm.backward(dY, fwd_state)

    def __reduce_ex__(self, protocol: Any) -> Any:
        if type(self) is not EndianSafeOps:
            return super().__reduce_ex__(protocol)
        # A pickle must open where this package is absent, so it asks for that host's default.
        return get_ops, ("cpu",), vars(self)

    __copy__ = __deepcopy__ = copy_plainly


# Pickles and configs name the class by its released path.
EndianSafeOps.__module__ = "thinc_endian_safe.backend"
