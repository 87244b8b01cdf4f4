"""Agent names and message ids."""

from __future__ import annotations

import os

from ensemble.core.errors import EnsembleError
from ensemble.core.limits import NAME_CHARS_MAX
from ensemble.core.text import shorten

TYPE_CHECKING = False


class Name(str):
    """An agent's name, which keeps its spelling and equals any text that differs only in case.

    Look one up in a set or a mapping only by a `Name`. JSON, in and out, holds plain text.
    """

    __slots__ = ()

    if TYPE_CHECKING:

        def __new__(cls, text: str) -> Name: ...

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and self.key == other.lower()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def key(self) -> str:
        """The one spelling for a file's name, an id, or sorting."""
        return self.lower()


ROOT_VARIABLE = "PI_ENSEMBLE_ROOT"
HUMAN = Name("human")
ANYONE = Name("anyone")
EVERYONE = Name("everyone")
ID_PREFIX = "msg_"

_ID_CHARS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
_NAME_CHARS = _ID_CHARS | {"."}
_PORTS = (f"{port}{number}" for port in ("com", "lpt") for number in range(1, 10))
_DEVICES = frozenset(("con", "prn", "aux", "nul", *_PORTS))


def is_name(text: str) -> bool:
    return 0 < len(text) <= NAME_CHARS_MAX and text[0].isalnum() and _NAME_CHARS.issuperset(text)


def is_message_id(text: str) -> bool:
    return text.startswith(ID_PREFIX) and 12 <= len(text) <= 68 and _ID_CHARS.issuperset(text)


def check_name(text: str) -> Name:
    if is_name(text):
        return Name(text)
    cleaned = "".join(char if char in _NAME_CHARS else "-" for char in text[:NAME_CHARS_MAX])
    raise EnsembleError(
        "bad_name",
        f"Invalid agent name: {shorten(text)!r}.",
        hint=f"Use 1 to {NAME_CHARS_MAX} letters, digits, dots, underscores or hyphens, starting "
        f"with a letter or digit, such as {cleaned.strip('._-') or 'claude-lead'}.",
        value=text,
    )


def is_portable_name(name: str) -> bool:
    """A name is also a folder's, and Windows keeps some for devices and drops a final dot."""
    return not (name.endswith(".") or name.partition(".")[0].lower() in _DEVICES)


def check_new_name(name: str, *, on_windows: bool = os.name == "nt") -> str:
    """Elsewhere such a name has always worked, and scripts may rely on it."""
    if on_windows and not is_portable_name(name):
        raise EnsembleError(
            "bad_name",
            f"Invalid agent name: {name!r}. Windows cannot give a folder that name.",
            hint=f"Use another, such as {name.rstrip('.').replace('.', '-')}-agent.",
            value=name,
        )
    return name


def is_typo_of(name: str, known: str) -> bool:
    """Tell whether `name` is one slip away from `known`, and not a sibling of it.

    Siblings differ by a number (`worker1`, `worker2`) or in a part of one or two
    letters (`claude-a`, `claude-b`; `pi`, `ci`).
    """
    one, other = name.lower(), known.lower()
    if one == other or abs(len(one) - len(other)) > 1:
        return False
    start = 0
    while start < min(len(one), len(other)) and one[start] == other[start]:
        start += 1
    while len(one) > start and len(other) > start and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    typed, meant = one[start:], other[start:]
    if (typed + meant).isdigit():
        return False
    part = _measure_part(known, start)
    if len(typed) == len(meant) == 2:
        return typed == meant[::-1]
    if len(typed) == len(meant) == 1:
        return part > 2 or not (typed + meant).isalnum()
    return len(typed) + len(meant) == 1 and (part > 1 or not (typed + meant).isalnum())


def _measure_part(name: str, position: int) -> int:
    """Count the letters between the separators around `position`."""
    dashed = name.replace("_", "-").replace(".", "-")
    return len(dashed[:position].rpartition("-")[2]) + len(dashed[position:].partition("-")[0])
