"""Immutable records for the hot path, which cannot afford to import `dataclasses`.

Type checkers see a frozen dataclass. Code that no hot command loads uses the real one.
"""

from __future__ import annotations

__all__ = ["Frozen", "replace"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dataclasses import replace

    from typing_extensions import dataclass_transform

    @dataclass_transform(frozen_default=True)
    class Frozen:
        FIELDS: tuple[str, ...]

        def __init__(self, *values: object, **named: object) -> None: ...

else:

    class Frozen:
        """Each annotated name is a field. Its value in the class, if it has one, is the default."""

        FIELDS = ()

        def __init_subclass__(cls) -> None:
            cls.FIELDS = (*cls.FIELDS, *cls.__annotations__)

        def __init__(self, *values: object, **named: object) -> None:
            self.__dict__.update(zip(self.FIELDS, values, strict=False), **named)

        def __setattr__(self, name: str, value: object) -> None:
            raise AttributeError(f"{type(self).__name__}.{name} cannot be changed")

        def __eq__(self, other: object) -> bool:
            return type(other) is type(self) and other._list_values() == self._list_values()

        def __hash__(self) -> int:
            return hash(self._list_values())

        def __repr__(self) -> str:
            return f"{type(self).__name__}{self._list_values()!r}"

        def _list_values(self) -> tuple[object, ...]:
            return tuple(getattr(self, name) for name in self.FIELDS)

    def replace(record: Frozen, /, **changes: object) -> Frozen:
        changed = object.__new__(type(record))
        changed.__dict__.update(record.__dict__, **changes)
        return changed
