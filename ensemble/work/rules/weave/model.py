"""A weave, and what can be read from it."""

from __future__ import annotations

from itertools import accumulate

from ensemble.core.frozen import Frozen
from ensemble.work.rules.lines import is_mode, is_telling, is_text, is_whole

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence

    from ensemble.core.names import Name

NOBODY = -1


class Deed(Frozen):
    """One change to one file."""

    # Empty for a difference that no recorded change made.
    change_id: str = ""
    # Who may have made it. With none, it is the person's.
    agents: tuple[Name, ...] = ()
    # Its place in the journal.
    seq: int = 0
    ts: str = ""
    about: str = ""
    member: str = ""
    is_edit: bool = False
    is_undo: bool = False
    # The file only changed while the call ran.
    is_probable: bool = False
    # The start of the call was missed, so the person is a candidate too.
    is_unsure: bool = False
    # It only came to light when the branch moved, and is no one's writing.
    is_stray: bool = False

    @property
    def party(self) -> tuple[object, ...]:
        """What is equal for the changes that are committed together."""
        return self.agents, self.is_unsure, self.is_stray


class Mark(Frozen):
    """The history of a line, as places in `Weave.deeds`. A committed line was added by nobody."""

    added: int = NOBODY
    removed: int = NOBODY
    # It puts back a committed line that this change had removed.
    restores: int = NOBODY
    # It was taken back, and counts for no one. It is kept so that it can return to its author.
    is_void: bool = False


UNTOUCHED = Mark()


class Casualty(Frozen):
    """A line of one change that another removed, or that it had removed and another put back."""

    deed: int
    by: int
    text: bytes
    # Its number before it was removed, or after it came back. The file itself has 0.
    number: int
    is_back: bool
    # How often the file had that line afterwards.
    count: int = 0


class Weave:
    """`texts` and `marks` run side by side. Equal marks are mostly one object."""

    def __init__(self, base: Sequence[bytes] = (), *, minds_indent: bool = False) -> None:
        self.texts = list(base)
        self.marks = [UNTOUCHED] * len(base)
        self.deeds: list[Deed] = []
        # Those that have not been made good.
        self.casualties: list[Casualty] = []
        # Committed lines whose removal was taken back, as by a stash, with the change that made it.
        self.withdrawn: dict[bytes, int] = {}
        self.minds_indent = minds_indent

    def copy(self) -> Weave:
        other = Weave(self.texts, minds_indent=self.minds_indent)
        other.marks, other.deeds = list(self.marks), list(self.deeds)
        return other

    def add_deed(self, deed: Deed) -> int:
        self.deeds.append(deed)
        return len(self.deeds) - 1

    def iterate_work(self) -> Iterator[tuple[int, Mark]]:
        """Give the place and mark of each line that is somebody's uncommitted work."""
        for at, mark in enumerate(self.marks):
            if mark is not UNTOUCHED and not mark.is_void:
                yield at, mark

    def list_live(self) -> list[int]:
        """Give the places of the lines that the file has now."""
        return [at for at, mark in enumerate(self.marks) if mark.removed == NOBODY]

    def read_live(self) -> list[bytes]:
        return [self.texts[at] for at in self.list_live()]

    def choose(self, deeds: Collection[int]) -> list[bool]:
        """Tell for each line whether the committed file would have it after just these changes."""
        return [
            mark is UNTOUCHED
            or (
                (mark.added == NOBODY or mark.added in deeds)
                and mark.removed not in deeds
                and not mark.is_void
            )
            for mark in self.marks
        ]

    def project(self, deeds: Collection[int] = ()) -> list[bytes]:
        return [text for text, is_in in zip(self.texts, self.choose(deeds), strict=True) if is_in]

    def list_working(self) -> list[int]:
        """List the changes that still make a difference, and that are not only their own past."""
        found = set()
        for mark in {id(mark): mark for _, mark in self.iterate_work()}.values():
            ends = [at for at in (mark.added, mark.removed) if at != NOBODY]
            if len(ends) == 1 or self.deeds[ends[0]].party != self.deeds[ends[1]].party:
                found.update(ends)
        return sorted(found)

    def list_blockers(self, deeds: Collection[int]) -> list[tuple[int, int, int]]:
        """List what these changes build on and lack: its change, theirs, and the line's place."""
        found = []
        for at, mark in self.iterate_work():
            if mark.removed in deeds and mark.added != NOBODY and mark.added not in deeds:
                found.append((mark.added, mark.removed, at))
            elif mark.added in deeds and mark.removed not in deeds and mark.restores != NOBODY:
                found += [(mark.restores, mark.added, at)] * (mark.restores not in deeds)
        chosen = [at for at, is_in in enumerate(self.choose(deeds)) if is_in]
        own = next((at for at in chosen if self.marks[at].added in deeds), None)
        if own is not None and not is_mode(self.texts[chosen[0]]):
            # The file itself is another's.
            makers = (one.added for at, one in self.iterate_work() if is_mode(self.texts[at]))
            found += [(one, self.marks[own].added, own) for one in makers if one not in deeds][-1:]
        return found

    def list_numbers(self) -> list[int]:
        """Give the number that the line at each place has, or would have, in the file."""
        before = accumulate((mark.removed == NOBODY for mark in self.marks), initial=0)
        return [max(count, 1) for count in before]

    def list_sides(self, deeds: Collection[int]) -> tuple[list[bytes], list[bytes]]:
        """Give the file without and with these changes, among everyone else's as they are now."""
        old, new = [], []
        for text, mark in zip(self.texts, self.marks, strict=True):
            is_added, is_removed = mark.added in deeds, mark.removed in deeds
            if not (mark.is_void or (is_added and is_removed)):
                old += [text] * (is_removed or (mark.removed == NOBODY and not is_added))
                new += [text] * (is_added or mark.removed == NOBODY)
        return old, new

    @property
    def has_wholes(self) -> bool:
        """Some version in it has no lines."""
        return any(is_whole(self.texts[at]) for at, _ in self.iterate_work())

    def void_all(self) -> None:
        """The file is as committed again, so nothing in it is anyone's work."""
        voids: dict[int, Mark] = {}
        for at, mark in list(self.iterate_work()):
            if id(mark) not in voids:
                is_gone = mark.removed != NOBODY
                voids[id(mark)] = (
                    Mark(mark.added, mark.removed, is_void=True) if is_gone else UNTOUCHED
                )
            self.marks[at] = voids[id(mark)]
        kept = [
            at for at, one in enumerate(self.marks) if not (one.is_void and one.added == NOBODY)
        ]
        self.texts, self.marks = [self.texts[at] for at in kept], [self.marks[at] for at in kept]


def is_missed(text: bytes) -> bool:
    """Tell whether the author of this line would mind its going."""
    return is_telling(text) or not is_text(text)
