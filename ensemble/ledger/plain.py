"""The Python API hands out plain JSON. Inside it, an agent's name is a `Name`."""

from __future__ import annotations

from functools import wraps
from types import FunctionType

from ensemble.core.names import Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")


def make_plain(value: Any) -> Any:
    """Spell out the names in `value`, in place."""
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(item, (Name, dict, list)):
                value[key] = make_plain(item)
    return str(value) if isinstance(value, Name) else value


def answer_plainly(kind: type[T]) -> type[T]:
    """Have each public method of a class do that to its answer."""

    def wrap(method: Callable[..., object]) -> Callable[..., object]:
        return wraps(method)(lambda *values, **named: make_plain(method(*values, **named)))

    for name, method in list(vars(kind).items()):
        if isinstance(method, FunctionType) and not name.startswith("_"):
            setattr(kind, name, wrap(method))
    return kind
