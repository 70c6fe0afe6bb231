import copy
from typing import Any


def copy_plainly(value: Any, memo: dict[int, Any] | None = None) -> Any:
    """A copy that does not go by way of pickling, which we change. With `memo`, a deep one."""
    twin = object.__new__(type(value))
    vars(twin).update(vars(value) if memo is None else copy.deepcopy(vars(value), memo))
    return twin
