import copy
from typing import Any


def copy_ops(ops: Any, memo: dict[int, Any] | None = None) -> Any:
    """A copy of the same class, which pickling would not give. With `memo`, a deep one."""
    twin = object.__new__(type(ops))
    vars(twin).update(vars(ops) if memo is None else copy.deepcopy(vars(ops), memo))
    return twin
