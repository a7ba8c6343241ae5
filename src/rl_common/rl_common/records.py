"""Named fields that compiled code can read and write in place: NumPy's structured arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

Record = Any  # one element, with its fields as attributes


def layout(numbers: str = "", **others: Any) -> np.dtype[Any]:
    """A float for each word of `numbers`, then fields of any type, or of (type, shape)."""
    fields = [(name, np.float64) for name in numbers.split()] + list(others.items())
    return np.dtype(fields, align=True)


def records(kind: np.dtype[Any], count: int | tuple[int, ...]) -> Any:
    return np.zeros(count, (np.record, kind))


def record(kind: np.dtype[Any], values: Mapping[str, Any] | None = None) -> Record:
    """Zero, except where `values` names a field."""
    made = records(kind, 1)[0]
    for name in (values or {}).keys() & set(kind.names or ()):
        made[name] = (values or {})[name]
    return made
