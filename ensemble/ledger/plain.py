"""The Python API hands out plain JSON. Inside it, an agent's name is a `Name`."""

from __future__ import annotations

from ensemble.core.names import Name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")

_NOT_PLAIN = frozenset((Name, dict, list))


def make_plain(value: Any) -> Any:
    """Spell out the names in `value`, in place."""
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if type(item) in _NOT_PLAIN:
                value[key] = make_plain(item)
    return str(value) if isinstance(value, Name) else value


def answer_plainly(kind: type[T]) -> type[T]:
    """Have each public method of a class do that to its answer."""

    def wrap(method: Any) -> Callable[..., object]:
        def answer(*values: object, **named: object) -> object:
            return make_plain(method(*values, **named))

        # `help` and `inspect` go by these. Importing `functools` would add 3 ms to each command.
        answer.__name__, answer.__qualname__ = method.__name__, method.__qualname__
        answer.__doc__, vars(answer)["__wrapped__"] = method.__doc__, method
        return answer

    for name, method in list(vars(kind).items()):
        if type(method) is type(wrap) and not name.startswith("_"):
            setattr(kind, name, wrap(method))
    return kind
