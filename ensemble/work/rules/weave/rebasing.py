"""Laying a weave on a new commit."""

from __future__ import annotations

from collections import Counter
from itertools import combinations

from ensemble.work.rules.lines import is_unended
from ensemble.work.rules.weave.aligning import find_hunks, list_matches
from ensemble.work.rules.weave.layout import Layout, list_words
from ensemble.work.rules.weave.model import NOBODY, UNTOUCHED, Deed, Mark

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from ensemble.work.rules.weave.aligning import Hunk
    from ensemble.work.rules.weave.model import Weave

_PARTIES_COMBINED_MAX = 7
_LINES_PAIRED_MAX = 500


def lay_on(weave: Weave, base: Sequence[bytes]) -> set[int]:
    """Make `base` the committed lines, and give the changes of which it holds anything."""
    if weave.project() == base:
        return set()
    guess = _guess_committed(weave, base)
    if weave.project(guess) != base and _end_replaced_lines(weave, base):
        guess = _guess_committed(weave, base)
    if weave.project(guess) != base:
        guess, is_reformatted = _guess_reformatted(weave, base, guess)
        if guess and is_reformatted:
            # A hook formatted the commit. The work is in, and the file's old layout is no one's.
            taken = _lay(weave, weave.project(guess), guess)
            _lay(weave, base, frozenset())
            return taken
    return _lay(weave, base, guess)


def _lay(weave: Weave, base: Sequence[bytes], guess: frozenset[int]) -> set[int]:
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


def _end_replaced_lines(weave: Weave, base: Sequence[bytes]) -> bool:
    """A last line without an end gets one in a commit that has more after it, and is the same."""
    before = list(weave.texts)
    for at, mark in weave.iterate_work():
        text = weave.texts[at]
        if mark.removed != NOBODY and is_unended(text) and text not in base[-1:]:
            endings = (text + b"\n", text + b"\r\n")
            weave.texts[at] = next((one for one in endings if one in base), text)
    return weave.texts != before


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


def _measure_guesses(
    weave: Weave, base: Sequence[bytes], split: Callable[[bytes], Sequence[bytes]]
) -> dict[frozenset[int], int]:
    """Tell by how many lines or words, in any order, each guess differs from `base`."""
    lines = Counter(base)
    lines.subtract(weave.project())
    missing: Counter[bytes] = Counter()
    for text, count in lines.items():
        for part in split(text) if count else ():
            missing[part] += count
    work: dict[tuple[int, int], Counter[bytes]] = {}
    for at, mark in weave.iterate_work():
        work.setdefault((mark.added, mark.removed), Counter()).update(split(weave.texts[at]))

    def measure(deeds: frozenset[int]) -> int:
        left = missing.copy()
        for (added, removed), parts in work.items():
            if added == NOBODY and removed in deeds:
                left.update(parts)
            elif added in deeds and removed not in deeds:
                left.subtract(parts)
        return sum(map(abs, left.values()))

    return {guess: measure(guess) for guess in _list_guesses(weave)}


def _guess_committed(weave: Weave, base: Sequence[bytes]) -> frozenset[int]:
    """Most commits are of some authors' whole work. Trying those settles whose a blank line is."""
    distances = _measure_guesses(weave, base, lambda line: (line,))
    least = min(distances.values())
    nearest = [guess for guess, distance in distances.items() if distance == least]
    return next((guess for guess in nearest if weave.project(guess) == base), nearest[0])


def _guess_reformatted(
    weave: Weave, base: Sequence[bytes], guess: frozenset[int]
) -> tuple[frozenset[int], bool]:
    """Better a guess by its words, and tell whether `base` is just that work in another layout."""
    lines = _measure_guesses(weave, base, lambda line: (line,))
    words = _measure_guesses(weave, base, list_words)
    best = min(words, key=lambda one: (words[one], lines[one]))
    is_near = words[best] < words[guess] and 2 * words[best] < words[frozenset()]
    return best if is_near or not words[best] else guess, not words[best]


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

    def find_replacer(old: Iterable[int]) -> int:
        marks = (weave.marks[places[i]] for i in old)
        return max(
            (one.added if one.removed == NOBODY else one.removed for one in marks), default=NOBODY
        )

    guessed = [weave.texts[at] for at in places]
    layout = Layout(guessed, base, is_by_hand=False, minds_indent=False)
    for hunk in find_hunks(guessed, base, rate):
        span, added = locate(hunk), base[hunk[2] : hunk[3]]
        sizes = hunk[1] - hunk[0], len(added)
        groups = layout.list_groups(hunk) if min(sizes) and max(sizes) <= _LINES_PAIRED_MAX else []
        # By the number of a line of `base`, the guessed lines that it only lays out anew.
        twins = {j - hunk[2]: range(*one[:2]) for one in groups for j in range(*one[2:])}
        replacer = find_replacer(set(range(*hunk[:2])).difference(*twins.values()))
        hidden = [at for at in span if not (is_in[at] or weave.marks[at].is_void)]
        for at in places[hunk[0] : hunk[1]]:
            is_in[at] = False
        matches = list_matches([weave.texts[at] for at in hidden], added)
        found = {b + step: hidden[a + step] for a, b, size in matches for step in range(size)}
        # What replaces a line takes its place among the uncommitted lines around it.
        cut = places[hunk[0]] if hunk[0] < hunk[1] and not found else span.start
        for number, text in enumerate(added):
            if number in found:
                is_in[found[number]], cut = True, found[number] + 1
            elif twin := twins.get(number):
                cut = cut if found else places[twin[0]]
                foreign.setdefault(cut, []).append((text, find_replacer(twin)))
                cut = cut if found else places[twin[-1]] + 1
            else:
                foreign.setdefault(cut, []).append((text, replacer))
    return foreign
