"""PyTorch's bits depend on the CPU and the batch, so transformers predict on our kernels."""

from ...hook import ARITHMETIC, Hook
from . import loading, predicting, training

HOOK = Hook(
    "transformers",
    ARITHMETIC,
    "transformers predict on the backend",
    [*predicting.PARTS, *loading.PARTS, *training.PARTS],
)
