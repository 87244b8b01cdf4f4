"""Folding one change into a weave."""

from __future__ import annotations

from collections import Counter

from ensemble.core.frozen import Frozen, replace
from ensemble.work.rules.lines import is_mode, is_telling, is_unended
from ensemble.work.rules.weave.aligning import find_hunks, list_matches
from ensemble.work.rules.weave.model import NOBODY, UNTOUCHED, Casualty, Mark, is_missed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ensemble.work.rules.weave.aligning import Hunk
    from ensemble.work.rules.weave.layout import Layout
    from ensemble.work.rules.weave.model import Deed, Weave

# A stretch of this many telling lines does not come back by chance.
_RETURN_LINES_MIN = 3
_CASUALTIES_MAX = 1000


class Effect(Frozen):
    """What a change did to others."""

    casualties: Sequence[Casualty] = ()
    # It only took uncommitted work back.
    is_revert: bool = False
    # The changes whose casualties it made good.
    mended: Sequence[str] = ()


class _Piece:
    """A stretch of the weave, the part of the hunk that it holds, and what happens to them."""

    def __init__(self, start: int, end: int, hunk: Hunk, kind: str = "rewrite") -> None:
        self.start, self.end, self.hunk, self.kind = start, end, hunk, kind


def _is_idle(piece: _Piece) -> bool:
    """It changes no more than the layout of uncommitted lines."""
    i1, i2, j1, j2 = piece.hunk
    return piece.kind == "layout" or (i1 == i2 and j1 == j2)


def apply_change(weave: Weave, deed: Deed, after: Sequence[bytes]) -> Effect:
    """Make `after` the weave's live lines."""
    live = weave.list_live()
    before = [weave.texts[at] for at in live]
    if before == after:
        return Effect()
    change = _Change(weave, weave.add_deed(deed), live, before, after)
    change.run()
    if len(after) == change.count_committed() and after == weave.project():
        weave.void_all()
    if not (weave.casualties or change.casualties):
        return Effect(is_revert=change.is_revert)
    counts = Counter(line.strip() for line in after)
    fresh = [replace(one, count=counts[one.text.strip()]) for one in change.casualties]
    standing = [
        one
        for one in weave.casualties
        if (counts[one.text.strip()] - one.count) * (-1 if one.is_back else 1) <= 0
    ]
    mended = {one.by for one in weave.casualties} - {one.by for one in standing}
    weave.casualties = [*standing, *fresh[:_CASUALTIES_MAX]][-_CASUALTIES_MAX:]
    return Effect(fresh, change.is_revert, [weave.deeds[at].change_id for at in sorted(mended)])


class _Change:
    def __init__(
        self, weave: Weave, at: int, live: list[int], before: list[bytes], after: Sequence[bytes]
    ) -> None:
        self._weave, self._at, self._deed = weave, at, weave.deeds[at]
        self._live, self._before, self._after = live, before, after
        self._texts, self._marks = weave.texts, weave.marks
        self._shared: dict[tuple[int, int, int, bool], Mark] = {}
        self._layout: Layout | None = None
        # By the number of a new line, the place of the uncommitted line that moved there.
        self._moves: dict[int, int] = {}
        self.casualties: list[Casualty] = []
        self.is_revert = False

    def count_committed(self) -> int:
        return [mark.added for mark in self._weave.marks].count(NOBODY)

    def _end_last_line(self) -> None:
        """Adding lines after a last line that has no end gives it one, and is no rewrite of it."""
        if not self._live:
            return
        at, last = self._live[-1], self._before[-1]
        adder = self._marks[at].added
        if not is_unended(last) or adder == NOBODY or last in self._after[-1:]:
            return
        for ended in (last + b"\n", last + b"\r\n"):
            if self._after[:-1].count(ended) > self._before.count(ended):
                self._before[-1] = self._texts[at] = ended

    def run(self) -> None:
        self._end_last_line()
        found = find_hunks(self._before, self._after, self._rate)
        plain = [list(self._find_returns(hunk)) for hunk in found]
        hunks = [[part for one in pieces for part in self._find_layout(one)] for pieces in plain]
        if self._deed.is_edit:
            # What is laid out by hand is work. But some runtimes run a formatter after each edit,
            # and that leaves hunks of nothing but layout beside the edit's own.
            are_layout = [all(map(_is_idle, pieces)) for pieces in hunks]
            is_mixed = not all(are_layout)
            hunks = [
                laid if is_layout and is_mixed else pieces
                for laid, pieces, is_layout in zip(hunks, plain, are_layout, strict=True)
            ]
        rewrites = [piece for pieces in hunks for piece in pieces if piece.kind == "rewrite"]
        if not self._deed.is_edit:
            self._find_moves(rewrites)
        self.is_revert = not any(
            piece.hunk[2] < piece.hunk[3]
            or any(self._marks[at].added == NOBODY for at in self._list_old(piece))
            for piece in rewrites
        )
        texts: list[bytes] = []
        marks: list[Mark] = []
        done, moved = 0, set(self._moves.values())
        for pieces in hunks:
            texts += self._texts[done : pieces[0].start]
            marks += self._marks[done : pieces[0].start]
            is_taken_back, first = self._is_taken_back(pieces), len(marks)
            for piece in pieces:
                for text, mark in self._weave_piece(piece, moved, is_taken_back):
                    texts.append(text)
                    marks.append(mark)
            if is_taken_back and not any(self._is_revival(piece) for piece in pieces):
                marks[first:] = self._void_beneath(pieces, marks[first:])
            done = pieces[-1].end
        self._weave.texts, self._weave.marks = (
            texts + self._texts[done:],
            marks + self._marks[done:],
        )

    def _mark(
        self, added: int, removed: int = NOBODY, restores: int = NOBODY, is_void: bool = False
    ) -> Mark:
        key = added, removed, restores, is_void
        if key not in self._shared:
            self._shared[key] = UNTOUCHED if added == removed == NOBODY else Mark(*key)
        return self._shared[key]

    def _void_beneath(self, pieces: Sequence[_Piece], marks: list[Mark]) -> list[Mark]:
        """Uncommitted lines that the work taken back had replaced go with it."""
        returns = (self._marks[one.start] for one in pieces if one.kind == "return")
        undone = {self._at, *(one.removed for one in returns)}
        gone = {(one.added, one.removed) for one in marks if NOBODY not in (one.added, one.removed)}
        while more := {added for added, removed in gone if removed in undone} - undone:
            undone |= more
        return [
            self._mark(one.added, one.removed, is_void=True)
            if one.added != NOBODY and one.removed in undone
            else one
            for one in marks
        ]

    def _is_own(self, deed: int) -> bool:
        return deed != NOBODY and self._weave.deeds[deed].party == self._deed.party

    def _list_old(self, piece: _Piece) -> list[int]:
        return self._live[piece.hunk[0] : piece.hunk[1]]

    def _locate(self, hunk: Hunk) -> tuple[int, int]:
        """Give the stretch between the lines around a hunk, with what is hidden in it."""
        live = self._live
        end = live[hunk[1]] if hunk[1] < len(live) else len(self._texts)
        return live[hunk[0] - 1] + 1 if hunk[0] else 0, end

    def _rate(self, hunk: Hunk) -> tuple[int, int]:
        """Put a hunk where it restores lines, and else where it leaves others' blocks whole."""
        (start, end), marks = self._locate(hunk), self._marks
        if hunk[0] < hunk[1]:
            adders = [marks[at].added for at in self._live[hunk[0] : hunk[1]]]
            return len(set(adders)), sum(
                (one != NOBODY) * (1 - 2 * self._is_own(one)) for one in adders
            )
        is_return = self._after[hunk[2] : hunk[3]] == self._texts[start:end]
        is_inside = 0 < start <= end < len(marks) and marks[start - 1].added == marks[end].added
        return not is_return, is_inside and marks[end].added != NOBODY

    def _may_return(self, mark: Mark) -> bool:
        """A line that another agent types anew is that agent's."""
        if mark.removed == NOBODY or mark.added == NOBODY or self._deed.is_undo:
            return mark.removed != NOBODY
        adder, remover = self._weave.deeds[mark.added], self._weave.deeds[mark.removed]
        if adder.party == remover.party and remover.is_edit:
            return False
        return not (self._deed.is_edit or adder.is_stray) or self._is_own(mark.added)

    def _find_returns(self, hunk: Hunk) -> Iterator[_Piece]:
        """Cut a hunk at each line that was removed earlier, and is back."""
        (start, end), (i, i2, j, j2) = self._locate(hunk), hunk
        hidden = [at for at in range(start, end) if self._may_return(self._marks[at])]
        added = self._after[j:j2]
        matches = list_matches([self._texts[at] for at in hidden], added) if hidden else []
        weights = [sum(map(is_telling, added[b : b + size])) for _, b, size in matches]
        is_mostly = 2 * sum(weights) >= sum(map(is_telling, added))
        for (a, b, size), weight in zip(matches, weights, strict=True):
            is_all = size == len(hidden) and weight
            for step in range(size) if is_mostly or is_all or weight >= _RETURN_LINES_MIN else ():
                at, number = hidden[a + step], hunk[2] + b + step
                first = i
                while i < i2 and self._live[i] < at:
                    i += 1
                yield _Piece(start, at, (first, i, j, number))
                yield _Piece(at, at + 1, (i, i, number, number + 1), "return")
                start, j = at + 1, number + 1
        yield _Piece(start, end, (i, i2, j, j2))

    def _find_layout(self, piece: _Piece) -> Iterator[_Piece]:
        """Cut a piece around the uncommitted lines that only got a new layout."""
        start, (i, i2, j, j2) = piece.start, piece.hunk
        adders = {self._marks[at].added for at in self._list_old(piece)} - {NOBODY}
        is_alone = self._deed.is_edit and all(map(self._is_own, adders))
        if adders and j < j2 and not is_alone:
            for group in self._load_layout().list_groups(piece.hunk):
                old = self._live[group[0] : group[1]]
                if any(self._marks[at].added != NOBODY for at in old):
                    yield _Piece(start, old[0], (i, group[0], j, group[2]))
                    yield _Piece(old[0], old[-1] + 1, group, "layout")
                    start, i, j = old[-1] + 1, group[1], group[3]
        rest = _Piece(start, piece.end, (i, i2, j, j2), piece.kind)
        is_blank = not b"".join([*self._before[i:i2], *self._after[j:j2]]).strip()
        if is_blank and (i, j) != (i2, j2) and rest.kind == "rewrite" and not self._deed.is_edit:
            # A formatter's blank lines go with the uncommitted code that they set off.
            old = [self._marks[at].added for at in self._list_old(rest)]
            if NOBODY not in old and self._find_heir(rest) != NOBODY:
                rest.kind = "layout"
        yield rest

    def _load_layout(self) -> Layout:
        if self._layout is None:
            from ensemble.work.rules.weave.layout import Layout

            self._layout = Layout(
                self._before,
                self._after,
                is_by_hand=self._deed.is_edit,
                minds_indent=self._weave.minds_indent,
            )
        return self._layout

    def _find_heir(self, piece: _Piece) -> int:
        """Find the last change among a piece's lines or, with none, beside them."""
        i1, i2 = piece.hunk[:2]
        near = self._live[i1:i2] or self._live[max(i1 - 1, 0) : i2 + 1]
        return max((self._marks[at].added for at in near), default=NOBODY)

    def _find_moves(self, rewrites: Sequence[_Piece]) -> None:
        """Lines that vanish here and make up a whole hunk there, as sorted imports do, moved."""
        gone: dict[bytes, list[int]] = {}
        for at in (at for piece in rewrites for at in self._list_old(piece)):
            gone.setdefault(self._texts[at].rstrip(b"\r\n"), []).append(at)
        for piece in rewrites if gone else ():
            added = {j: self._after[j].rstrip(b"\r\n") for j in range(*piece.hunk[2:])}
            telling = [line for line in added.values() if is_telling(line)]
            if telling and all(gone.get(line) for line in telling):
                for j, line in added.items():
                    if gone.get(line) and self._marks[at := gone[line].pop(0)].added != NOBODY:
                        self._moves[j] = at

    def _is_taken_back(self, pieces: Sequence[_Piece]) -> bool:
        """Tell whether a hunk takes work back, and is no work of its own on top of that.

        Deleting some lines from another's block is work. Deleting the whole block, where that is
        all that happens to the file, is taking it back.
        """
        is_fresh = any(one.kind == "rewrite" and one.hunk[2] < one.hunk[3] for one in pieces)
        returns = [self._marks[one.start] for one in pieces if one.kind == "return"]
        start, end = pieces[0].start, pieces[-1].end
        # What the removed lines had replaced is not back, so this goes further than taking back.
        is_beyond = not returns and any(
            mark.removed != NOBODY and not mark.is_void for mark in self._marks[start:end]
        )
        if self._deed.is_undo or is_beyond or not self._deed.agents:
            return self._deed.is_undo or not (is_fresh or is_beyond)
        if returns and not is_fresh and all(self._is_own(one.removed) for one in returns):
            return True
        if self.is_revert and self._deed.is_edit and self._is_built_on(pieces):
            return False
        if not self.is_revert or not self._deed.is_edit or returns:
            return self.is_revert
        inside = {self._marks[at].added for piece in pieces for at in self._list_old(piece)}
        edges = [at for at in (start - 1, end) if 0 <= at < len(self._marks)]
        return inside.isdisjoint(
            self._marks[at].added for at in edges if not is_mode(self._texts[at])
        )

    def _is_built_on(self, pieces: Sequence[_Piece]) -> bool:
        """The editor has already rewritten other lines of the author that it now takes from.

        Those stay in that author's commit, and may need these, as a call needs its import.
        """
        old = [self._marks[at].added for piece in pieces for at in self._list_old(piece)]
        back = [self._marks[one.start].removed for one in pieces if one.kind == "return"]
        authors = {self._weave.deeds[one].party for one in old + back if one != NOBODY}
        return any(
            mark.added != NOBODY
            and self._is_own(mark.removed)
            and not self._is_own(mark.added)
            and self._weave.deeds[mark.added].party in authors
            for _, mark in self._weave.iterate_work()
        )

    def _is_revival(self, piece: _Piece) -> bool:
        """An uncommitted line is back, and with it what it was built on."""
        return piece.kind == "return" and self._marks[piece.start].added != NOBODY

    def _weave_piece(
        self, piece: _Piece, moved: set[int], is_taken_back: bool
    ) -> list[tuple[bytes, Mark]]:
        if piece.kind == "return":
            return self._weave_return(piece, is_taken_back)
        is_layout = piece.kind == "layout"
        doer = self._find_heir(piece) if is_layout else self._find_remover(piece)
        lines: list[tuple[bytes, Mark]] = []
        number, cut = piece.hunk[0], None
        for at in range(piece.start, piece.end):
            text, mark = self._texts[at], self._marks[at]
            if mark.removed == NOBODY:
                is_heirs = is_layout and mark.added != NOBODY and self._is_same(mark.added, doer)
                if at not in moved and not is_heirs:
                    if not is_layout:
                        self._note_casualty(mark.added, text, number, is_back=False)
                    is_void = is_taken_back and mark.added != NOBODY and not is_layout
                    lines.append((text, self._mark(mark.added, doer, mark.restores, is_void)))
                number, cut = number + 1, len(lines)
            else:
                lines.append((text, mark))
        if cut is None:
            # A line that is put before a rewritten one also comes before what that replaced.
            following = self._marks[piece.end].added if piece.end < len(self._marks) else NOBODY
            is_before = any(mark.removed == following for _, mark in lines)
            cut = (
                0
                if is_before or is_mode(b"".join(self._after[piece.hunk[2] :][:1]))
                else len(lines)
            )
            while cut < len(lines) and is_mode(lines[cut][0]):
                cut += 1
        lines[cut:cut] = [
            (
                self._after[j],
                self._mark(self._marks[self._moves[j]].added if j in self._moves else doer),
            )
            for j in range(*piece.hunk[2:])
        ]
        return lines

    def _find_remover(self, piece: _Piece) -> int:
        """A removal that was taken back, and is made again in the same way, is its author's."""
        old, withdrawn = self._list_old(piece), self._weave.withdrawn
        if self._deed.is_edit or piece.hunk[2] < piece.hunk[3] or not withdrawn:
            return self._at
        texts = [self._texts[at] for at in old if self._marks[at].added == NOBODY]
        authors = {withdrawn.get(text) for text in [*filter(is_missed, texts)] or texts}
        author = authors.pop() if len(authors) == 1 and len(texts) == len(old) else None
        return self._at if author is None else author

    def _is_same(self, one: int, other: int) -> bool:
        return self._weave.deeds[one].party == self._weave.deeds[other].party

    def _weave_return(self, piece: _Piece, is_taken_back: bool) -> list[tuple[bytes, Mark]]:
        text, mark = self._texts[piece.start], self._marks[piece.start]
        if mark.added != NOBODY:
            return [(text, self._mark(mark.added, restores=mark.restores))]
        self._note_casualty(mark.removed, text, piece.hunk[2], is_back=True)
        if is_taken_back or self._is_own(mark.removed) or self._weave.deeds[mark.removed].is_stray:
            if not self._deed.is_edit:
                self._weave.withdrawn[text] = mark.removed
            return [(text, UNTOUCHED)]
        return [(text, mark), (text, self._mark(self._at, restores=mark.removed))]

    def _note_casualty(self, deed: int, text: bytes, number: int, *, is_back: bool) -> None:
        if deed != NOBODY and is_missed(text) and not self._weave.deeds[deed].is_stray:
            is_sibling = self._weave.deeds[deed].member != self._deed.member
            # The person may have saved the file while the author's own command ran.
            is_doubtful = self._deed.is_probable and self._weave.deeds[deed].is_edit
            if is_sibling or is_doubtful or not self._is_own(deed) or len(self._deed.agents) > 1:
                self.casualties.append(Casualty(deed, self._at, text, number, is_back))
