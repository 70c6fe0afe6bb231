"""The backend: NumpyOps, with the arithmetic that differs between hosts handed to our kernels."""

import copy
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy
from numpy.typing import ArrayLike, DTypeLike, NDArray
from thinc.backends import get_ops

from .. import _kernels, settings
from ..byteorder import to_native
from . import lstm, sums
from .coercion import CoercingOps

Array = NDArray[Any]
Method = TypeVar("Method", bound=Callable[..., Any])

_shared_cblas = functools.cache(_kernels.cblas)


def _float32_only(method: Method) -> Method:
    """Leave the call to NumpyOps unless its first argument is a float32 array."""
    first_name = method.__code__.co_varnames[1]

    @functools.wraps(method)
    def dispatch(ops: Any, *args: Any, **kwargs: Any) -> Any:
        first = args[0] if args else kwargs.get(first_name)
        if isinstance(first, numpy.ndarray) and first.dtype.char == "f":
            return method(ops, *args, **kwargs)
        return getattr(CoercingOps, method.__name__)(ops, *args, **kwargs)

    return cast(Method, dispatch)


def _stored(result: Array, target: Array, inplace: bool) -> Array:
    if not inplace:
        return result
    target[...] = result
    return target


class EndianSafeOps(CoercingOps):
    """Gives, on any host, the bits that stock Thinc gives on x86 with AVX2.

    `use_blis=False` hands gemm to NumPy's BLAS, as in NumpyOps, and gives up those bits.
    """

    name = "endian_safe"

    def asarray(self, data: Any, dtype: DTypeLike | None = None) -> Array:
        if dtype is None and type(data) is numpy.ndarray:
            return to_native(data)
        return to_native(super().asarray(data, dtype))

    def gemm(
        self,
        x: Array,
        y: Array,
        out: Array | None = None,
        trans1: bool = False,
        trans2: bool = False,
    ) -> Array:
        if self.use_blis:
            return _kernels.gemm(x, y, out, trans1, trans2)
        return super().gemm(x, y, out=out, trans1=trans1, trans2=trans2)

    def cblas(self) -> Any:
        return _shared_cblas()

    def hash(self, ids: ArrayLike, seed: int) -> Array:
        return _kernels.hash_ids(ids, seed)

    def ngrams(self, n: int, keys: ArrayLike) -> Array:
        if "ngrams" in settings.skipped_hooks():
            return super().ngrams(n, self.as_contig(self.asarray(keys, "uint64")))
        return _kernels.ngrams(n, keys)

    def gather_add(self, table: Array, indices: ArrayLike) -> Array:
        return _kernels.gather_add(table, indices)

    def scatter_add(self, table: Array, indices: ArrayLike, values: ArrayLike) -> Array:
        return _kernels.scatter_add(table, indices, values)

    @_float32_only
    def maxout(self, X: Array) -> tuple[Array, Array]:
        return _kernels.maxout(X)

    @_float32_only
    def seq2col(self, seq: Array, nW: int, *, lengths: Array | None = None) -> Array:
        return _kernels.seq2col(seq, nW, lengths)

    @_float32_only
    def backprop_seq2col(self, dY: Array, nW: int, *, lengths: Array | None = None) -> Array:
        return _kernels.backprop_seq2col(dY, nW, lengths)

    @_float32_only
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
        return _kernels.adam(weights, gradient, mom1, mom2, beta1, beta2, eps, learn_rate)

    @_float32_only
    def update_averages(
        self, ema: Array, weights: Array, t: int, max_decay: float = 0.9999
    ) -> None:
        _kernels.update_averages(ema, weights, 1 - min((1.0 + t) / (10.0 + t), max_decay))

    @_float32_only
    def clip_gradient(self, gradient: Array, threshold: float) -> Array:
        norm = _kernels.norm(gradient)
        if norm >= threshold and norm > 0:
            gradient *= gradient.dtype.type(threshold / norm)
        return gradient

    @_float32_only
    def sigmoid(self, X: Array, *, inplace: bool = False) -> Array:
        return _stored(_kernels.sigmoid(X), X, inplace)

    @_float32_only
    def erf(self, X: Array) -> Array:
        return _kernels.erf(X)

    @_float32_only
    def backprop_gelu(self, dY: Array, X: Array, inplace: bool = False) -> Array:
        return _stored(dY * _kernels.gelu_slope(X), dY, inplace)

    @_float32_only
    def backprop_dish(self, dY: Array, X: Array, inplace: bool = False) -> Array:
        return _stored(dY * _kernels.dish_slope(X), dY, inplace)

    @_float32_only
    def mish(self, X: Array, threshold: float = 20.0, inplace: bool = False) -> Array:
        return _stored(_kernels.mish(X, threshold), X, inplace)

    @_float32_only
    def backprop_mish(
        self, dY: Array, X: Array, threshold: float = 20.0, inplace: bool = False
    ) -> Array:
        if dY.shape != X.shape:
            raise ValueError(f"arrays have incompatible shapes: {dY.shape} and {X.shape}")
        return _stored(dY * _kernels.mish_slope(X, threshold), dY, inplace)

    @_float32_only
    def softmax(
        self, x: Array, *, inplace: bool = False, axis: int = -1, temperature: float = 1.0
    ) -> Array:
        # NumpyOps ignores `inplace` here, and MultiSoftmax's results depend on that.
        x = x if temperature == 1 else x / temperature
        if axis in (-1, x.ndim - 1):
            return _kernels.softmax(x)
        powers = _kernels.exp(x - x.max(axis=axis, keepdims=True))
        return powers / sums.total(powers, axis, keepdims=True)

    @_float32_only
    def backprop_softmax(
        self, Y: Array, dY: Array, *, axis: int = -1, temperature: float = 1.0
    ) -> Array:
        weighted = Y * (dY if temperature == 1 else dY / temperature)
        return weighted - Y * sums.total(weighted, axis, keepdims=True)

    @_float32_only
    def softmax_sequences(
        self, Xs: Array, lengths: Array, *, inplace: bool = False, axis: int = -1
    ) -> Array:
        if Xs.ndim > 2:
            return super().softmax_sequences(Xs, lengths)
        powers = _kernels.exp(Xs.clip(-20, 20))
        return powers / self.backprop_reduce_sum(self.reduce_sum(powers, lengths), lengths)

    @_float32_only
    def reduce_mean(self, X: Array, lengths: Array) -> Array:
        return _kernels.reduce_mean(X, lengths)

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

    def _layer_norm(
        self, X: Array, G: Array, b: Array
    ) -> tuple[Array, Callable[[Array], tuple[Array, Array, Array]]]:
        """The normalised rows, and a function from dY to dX, dG and db."""
        Y, moments = _kernels.layer_norm(X, G, b)
        return Y, lambda dY: _kernels.backprop_layer_norm(dY, X, G, moments)

    def __reduce_ex__(self, protocol: Any) -> Any:
        if type(self) is not EndianSafeOps:
            return super().__reduce_ex__(protocol)
        # A pickle must open where this package is absent, so it asks for that host's default.
        return get_ops, ("cpu",), vars(self)

    def __copy__(self) -> "EndianSafeOps":
        return copy_ops(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> "EndianSafeOps":
        return copy_ops(self, memo)


def copy_ops(ops: Any, memo: dict[int, Any] | None = None) -> Any:
    """A copy of the same class, which pickling would not give. With `memo`, a deep one."""
    twin = object.__new__(type(ops))
    vars(twin).update(vars(ops) if memo is None else copy.deepcopy(vars(ops), memo))
    return twin
