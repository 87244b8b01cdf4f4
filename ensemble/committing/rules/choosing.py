"""Which of a file's changes an author can commit now."""

from collections.abc import Collection, Sequence

from ensemble.core.frozen import Frozen
from ensemble.work.rules.lines import is_text
from ensemble.work.rules.weave.model import Weave


class Choice(Frozen):
    deeds: frozenset[int]
    # Others' changes that these build on, each with the numbers of the lines that rest on it.
    blockers: dict[int, list[int]]
    # Later changes of the author's were held back, so that the others can take their turn.
    is_partial: bool = False


def choose_deeds(weave: Weave, own: Collection[int]) -> Choice:
    deeds = _add_ownerless(weave, own)
    blockers = weave.list_blockers(deeds)
    if not blockers:
        return Choice(deeds, {})
    # Two authors who rewrote each other's lines would wait for each other for ever.
    first_blocked = min(blocked for _, blocked, _ in blockers)
    early = frozenset(at for at in deeds if at < first_blocked)
    waiting = weave.list_blockers(set(range(len(weave.deeds))) - deeds)
    if any(awaited in early for awaited, _, _ in waiting) and not weave.list_blockers(early):
        return Choice(early, {}, is_partial=True)
    return Choice(deeds, _number(weave, blockers))


def _add_ownerless(weave: Weave, own: Collection[int]) -> frozenset[int]:
    """Nobody will ever commit what is no one's writing, or a binary file's unrecorded version."""
    deeds = frozenset(own)
    while more := {
        at
        for at, _, _ in weave.list_blockers(deeds)
        if weave.deeds[at].is_stray or (weave.has_wholes and not weave.deeds[at].change_id)
    }:
        deeds |= more
    return deeds


def _number(weave: Weave, blockers: Sequence[tuple[int, int, int]]) -> dict[int, list[int]]:
    numbers, is_there = weave.list_numbers(), bool(weave.list_live())
    found: dict[int, list[int]] = {}
    for deed, _, at in blockers:
        found.setdefault(deed, []).extend([numbers[at]] * (is_there and is_text(weave.texts[at])))
    return found
