"""What a claim covers, in terms that hold from any folder, checkout or machine."""

from __future__ import annotations

from ensemble.core.claims.patterns import can_meet, has_wildcard, split_pattern
from ensemble.core.frozen import Frozen
from ensemble.core.text import make_encodable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from ensemble.core.claims.entries import AreaJson

    class Layout(Protocol):
        """Where the project's checkouts are on this machine."""

        @property
        def ledger(self) -> str: ...

        def locate(self, area: Area) -> str:
            """Give the area's absolute path."""

        def list_folders(self, checkout: str) -> list[str]:
            """Give the project's root in that checkout, or in each for `EVERY_CHECKOUT`."""

        def find_place(self) -> tuple[str, str] | None:
            """Give the caller's checkout and its branch, if the project is in git."""


# A linked worktree's checkout is its name in git's files, which can be none of these.
EVERY_CHECKOUT = ""
MAIN_CHECKOUT = "."
OUTSIDE = "/"
RESOURCE = ":"


def normalise_unicode(text: str) -> str:
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", make_encodable(text))


class Area(Frozen):
    """A path or pattern relative to the project root, an absolute one outside it, or a resource.

    `tree` adds everything below the matches. `literal` makes `*` and `?` plain characters.
    """

    path: str
    checkout: str
    tree: bool
    literal: bool
    ignore_case: bool

    def __init__(
        self,
        path: str,
        checkout: str = EVERY_CHECKOUT,
        *,
        tree: bool = False,
        literal: bool = False,
        ignore_case: bool = False,
    ) -> None:
        Frozen.__init__(
            self, normalise_unicode(path), make_encodable(checkout), tree, literal, ignore_case
        )

    @classmethod
    def for_resource(cls, name: str) -> Area:
        return cls(name, RESOURCE, literal=True, ignore_case=True)

    @classmethod
    def from_json(cls, value: AreaJson) -> Area:
        if "resource" in value:
            return cls.for_resource(value["resource"])
        return cls(
            value.get("path", ""),
            value.get("checkout", EVERY_CHECKOUT),
            tree=bool(value.get("tree")),
            literal=bool(value.get("literal")),
            ignore_case=bool(value.get("ignoreCase")),
        )

    def to_json(self) -> AreaJson:
        if self.checkout == RESOURCE:
            return {"resource": self.path}
        area: AreaJson = {"path": self.path}
        if self.tree:
            area["tree"] = True
        if self.checkout:
            area["checkout"] = self.checkout
        if self.literal and has_wildcard(self.path):
            area["literal"] = True
        if self.ignore_case:
            area["ignoreCase"] = True
        return area

    @property
    def key(self) -> str:
        """Equal for two claims of one thing."""
        return f"{self.checkout}:{self.path}"

    @property
    def label(self) -> str:
        """The short form for people."""
        return f"resource:{self.path}" if self.checkout == RESOURCE else self.path or "."

    @property
    def is_one_file(self) -> bool:
        return not self.tree and (self.literal or not has_wildcard(self.path))

    @property
    def anchor(self) -> str:
        """The parts before any wildcard. Of two areas that clash, one's starts with the other's."""
        parts = []
        for part in self.path.casefold().split("/"):
            if has_wildcard(part) and not self.literal:
                break
            parts.append(part)
        space = self.checkout if self.checkout in (OUTSIDE, RESOURCE) else MAIN_CHECKOUT
        return "/".join([space.replace("/", "!"), *filter(None, parts), ""])

    @property
    def needle(self) -> str:
        """Text that every file in this area has in its case-folded path."""
        below = self.path.casefold().lstrip("/")[len(self.anchor) - 2 :]
        return max(below.replace("?", "/").replace("*", "/").split("/"), key=len)

    def has_same_path(self, other: Area) -> bool:
        if (self.checkout == RESOURCE) != (other.checkout == RESOURCE):
            return False
        if self.ignore_case or other.ignore_case:
            return self.path.casefold() == other.path.casefold()
        return self.path == other.path

    def is_same(self, other: Area) -> bool:
        return self.checkout == other.checkout and self.has_same_path(other)

    def shares_checkout(self, other: Area) -> bool:
        return self.checkout == other.checkout or EVERY_CHECKOUT in (self.checkout, other.checkout)

    def contains(self, other: Area) -> bool:
        """Tell whether all of `other` certainly lies in this area."""
        if self.checkout not in (other.checkout, EVERY_CHECKOUT) or other.checkout == RESOURCE:
            return self.is_same(other)
        if self.has_same_path(other):
            return self.tree or not other.tree
        if has_wildcard(other.path) and not other.literal:
            return self.tree and not has_wildcard(self.path) and _starts_within(other, self)
        return (self.tree or not other.tree) and paths_meet(self, Area(other.path, literal=True))


def _starts_within(inner: Area, outer: Area) -> bool:
    return not outer.path or inner.path.startswith(outer.path + "/")


def paths_meet(one: Area, other: Area, prefix: str = "") -> bool:
    """Compare paths alone, whatever their checkouts; `prefix` is a folder put before `one`."""
    fold = str.casefold if one.ignore_case or other.ignore_case else str
    return can_meet(
        split_pattern(fold(normalise_unicode(prefix)), literal=True)
        + split_pattern(fold(one.path), tree=one.tree, literal=one.literal),
        split_pattern(fold(other.path), tree=other.tree, literal=other.literal),
    )


def areas_clash(one: Area, other: Area, layout: Layout) -> bool:
    """Tell whether some file or resource lies in both areas."""
    if RESOURCE in (one.checkout, other.checkout):
        return one.is_same(other)
    if one.checkout == OUTSIDE:
        one, other = other, one
    if other.checkout == OUTSIDE and one.checkout != OUTSIDE:
        return any(paths_meet(one, other, folder) for folder in layout.list_folders(one.checkout))
    return one.shares_checkout(other) and paths_meet(one, other)
