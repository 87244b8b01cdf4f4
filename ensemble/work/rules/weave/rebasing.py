"""Laying a weave on a new commit."""

from __future__ import annotations

from collections import Counter
from itertools import combinations

from ensemble.work.rules.lines import is_unended
from ensemble.work.rules.weave.aligning import find_hunks, list_matches
from ensemble.work.rules.weave.model import NOBODY, UNTOUCHED, Deed, Mark

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ensemble.work.rules.weave.aligning import Hunk
    from ensemble.work.rules.weave.model import Weave

_PARTIES_COMBINED_MAX = 7


def lay_on(weave: Weave, base: Sequence[bytes]) -> set[int]:
    """Make `base` the committed lines, and give the changes of which it holds anything."""
    if weave.project() == base:
        return set()
    _end_replaced_lines(weave, base)
    guess = _guess_committed(weave, base)
    is_in = weave.choose(guess)
    foreign = _correct(weave, is_in, base)
    stray = weave.add_deed(Deed(is_stray=True))
    taken: set[int] = set()
    texts: list[bytes] = []
    marks: list[Mark] = []
    for at in range(len(weave.texts) + 1):
        for text, replacer in foreign.get(at, ()):
            texts.append(text)
            marks.append(Mark(removed=stray if replacer == NOBODY else replacer))
        if at == len(weave.texts):
            break
        mark = weave.marks[at]
        if is_in[at] and mark.added != NOBODY:
            taken.add(mark.added)
            mark = UNTOUCHED if mark.removed == NOBODY else Mark(removed=mark.removed)
        elif not is_in[at] and mark.added == NOBODY:
            if mark.removed != NOBODY:
                taken.add(mark.removed)
                continue
            mark = Mark(stray)
        elif not is_in[at] and mark.removed in guess:
            mark = Mark(mark.added, mark.removed, is_void=True)
        elif mark.restores in guess:
            mark = Mark(mark.added, mark.removed, is_void=mark.is_void)
        texts.append(weave.texts[at])
        marks.append(mark)
    weave.texts, weave.marks = texts, marks
    if weave.read_live() == base:
        weave.void_all()
    return taken


def _end_replaced_lines(weave: Weave, base: Sequence[bytes]) -> None:
    """A last line without an end gets one in a commit that has more after it, and is the same."""
    for at, mark in weave.iterate_work():
        text = weave.texts[at]
        if mark.removed != NOBODY and is_unended(text) and text not in base[-1:]:
            endings = (text + b"\n", text + b"\r\n")
            weave.texts[at] = next((one for one in endings if one in base), text)


def _list_guesses(weave: Weave) -> Iterator[frozenset[int]]:
    parties: dict[tuple[object, ...], list[int]] = {}
    for at, deed in enumerate(weave.deeds):
        parties.setdefault(deed.party, []).append(at)
    working = set(weave.list_working())
    groups = [group for group in parties.values() if not working.isdisjoint(group)]
    is_few = len(groups) <= _PARTIES_COMBINED_MAX
    for size in range(len(groups) + 1) if is_few else (0, 1, len(groups)):
        for chosen in combinations(groups, size):
            yield frozenset(at for group in chosen for at in group)
    for group in groups:
        # Its author may have had to stop short of a change that builds on another's.
        if blockers := weave.list_blockers(set(group)):
            yield frozenset(at for at in group if at < min(one for _, one, _ in blockers))


def _guess_committed(weave: Weave, base: Sequence[bytes]) -> frozenset[int]:
    """Most commits are of some authors' whole work. Trying those settles whose a blank line is."""
    missing = Counter(base)
    missing.subtract(weave.project())
    work = [(weave.texts[at], mark) for at, mark in weave.iterate_work()]

    def measure(deeds: frozenset[int]) -> int:
        left = Counter({text: missing[text] for text, _ in work})
        for text, mark in work:
            if mark.added == NOBODY:
                left[text] += mark.removed in deeds
            else:
                left[text] -= mark.added in deeds and mark.removed not in deeds
        return sum(map(abs, left.values()))

    distances = {guess: measure(guess) for guess in _list_guesses(weave)}
    least = min(distances.values())
    nearest = [guess for guess, distance in distances.items() if distance == least]
    return next((guess for guess in nearest if weave.project(guess) == base), nearest[0])


def _correct(
    weave: Weave, is_in: list[bool], base: Sequence[bytes]
) -> dict[int, list[tuple[bytes, int]]]:
    """Mend the guess line by line. Give, by place, the lines of `base` that the weave lacks.

    Each comes with the change whose lines stand in its place, as when a hook has reformatted them.
    """
    places = [at for at, one in enumerate(is_in) if one]
    foreign: dict[int, list[tuple[bytes, int]]] = {}

    def locate(hunk: Hunk) -> range:
        end = places[hunk[1]] if hunk[1] < len(places) else len(is_in)
        return range(places[hunk[0] - 1] + 1 if hunk[0] else 0, end)

    def rate(hunk: Hunk) -> tuple[int]:
        if hunk[0] < hunk[1]:
            return (sum(weave.marks[at] is UNTOUCHED for at in places[hunk[0] : hunk[1]]),)
        hidden = Counter(weave.texts[at] for at in locate(hunk))
        return (sum((Counter(base[hunk[2] : hunk[3]]) - hidden).values()),)

    for hunk in find_hunks([weave.texts[at] for at in places], base, rate):
        span, added, replacer = locate(hunk), base[hunk[2] : hunk[3]], NOBODY
        hidden = [at for at in span if not (is_in[at] or weave.marks[at].is_void)]
        for at in places[hunk[0] : hunk[1]]:
            is_in[at] = False
            replacer = max(replacer, weave.marks[at].added)
        matches = list_matches([weave.texts[at] for at in hidden], added)
        found = {b + step: hidden[a + step] for a, b, size in matches for step in range(size)}
        cut = span.start
        for number, text in enumerate(added):
            if number in found:
                is_in[found[number]], cut = True, found[number] + 1
            else:
                foreign.setdefault(cut, []).append((text, replacer))
    return foreign
