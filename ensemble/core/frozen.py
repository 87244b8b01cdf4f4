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

        def list_values(self) -> tuple[object, ...]: ...

else:

    class Frozen:
        """Each annotated name is a field. Its value in the class, if it has one, is the default."""

        FIELDS = ()
        _KNOWN = _REQUIRED = frozenset()

        def __init_subclass__(cls) -> None:
            cls.FIELDS = (*cls.FIELDS, *cls.__annotations__)
            cls._KNOWN = frozenset(cls.FIELDS)
            cls._REQUIRED = frozenset(name for name in cls.FIELDS if not hasattr(cls, name))

        def __init__(self, *values: object, **named: object) -> None:
            fields = self.__dict__
            fields.update(zip(self.FIELDS, values, strict=False), **named)
            if len(values) == len(self.FIELDS) and not named:
                return
            is_each_once = len(fields) == len(values) + len(named)
            if not (is_each_once and self._REQUIRED <= fields.keys() <= self._KNOWN):
                given = [*self.FIELDS[: len(values)], *values[len(self.FIELDS) :], *named]
                raise TypeError(f"{type(self).__name__} has the fields {self.FIELDS}, not {given}")

        def __setattr__(self, name: str, value: object) -> None:
            raise AttributeError(f"{type(self).__name__}.{name} cannot be changed")

        def __eq__(self, other: object) -> bool:
            return type(other) is type(self) and other.list_values() == self.list_values()

        def __hash__(self) -> int:
            return hash(self.list_values())

        def __repr__(self) -> str:
            return f"{type(self).__name__}{self.list_values()!r}"

        def list_values(self) -> tuple[object, ...]:
            return tuple([getattr(self, name) for name in self.FIELDS])

    def replace(record: Frozen, /, **changes: object) -> Frozen:
        if not changes.keys() <= record._KNOWN:
            raise TypeError(
                f"{type(record).__name__} has no {sorted(changes.keys() - record._KNOWN)}"
            )
        changed = object.__new__(type(record))
        changed.__dict__.update(record.__dict__, **changes)
        return changed
