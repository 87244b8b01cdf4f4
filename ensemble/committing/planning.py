"""What one author's commit would hold, or why it cannot be made yet."""

from collections.abc import Sequence

from ensemble.committing.rules.choosing import Choice, choose_deeds
from ensemble.core.changes.steps import name_paths
from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import Frozen
from ensemble.core.names import HUMAN, Name
from ensemble.core.text import make_line, quote_word
from ensemble.work.rules.lines import name_numbers
from ensemble.work.sheets import Sheet

_BLOCKED_SHOWN_MAX = 5
_PATHS_ADVISED_MAX = 20


class Part(Frozen):
    """One file of the commit."""

    sheet: Sheet
    deeds: frozenset[int]
    old: list[bytes]
    new: list[bytes]

    @property
    def name(self) -> str:
        return self.sheet.tree.name_in_git(self.sheet.path)

    def may_come_from(self, sheet: Sheet) -> bool:
        """One change made this file and deleted that one, so it holds the same lines of others."""
        if self.old or sheet.weave.list_live():
            return False
        changes = {self.sheet.weave.deeds[at].change_id for at in self.deeds} - {""}
        return any(deed.change_id in changes for deed in sheet.weave.deeds)

    def is_awaited_by(self, owner: Name) -> bool:
        theirs = {at for at, title in enumerate(self.sheet.titles) if title.is_only([owner])}
        return any(at in self.deeds for at, _, _ in self.sheet.weave.list_blockers(theirs))


class CommitPlan:
    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.probable: list[str] = []
        self.shared: list[str] = []
        self.waiting: list[str] = []
        self.untracked: list[str] = []


def plan_commit(
    sheets: Sequence[Sheet], names: Sequence[Name], *, is_named: bool, start: str
) -> CommitPlan:
    """`names` are the author's. `start` is the command as given, without message or paths."""
    plan, blocked = CommitPlan(), []
    for sheet in sheets:
        titles, working = sheet.titles, set(sheet.weave.list_working())
        possible = {at for at, title in enumerate(titles) if title.is_among(names)}
        own = possible if is_named else {at for at in possible if titles[at].is_only(names)}
        is_unasked = not (
            is_named or sheet.blob.id or any(one.change_id for one in sheet.weave.deeds)
        )
        plan.shared += [sheet.path] * bool(working & (possible - own))
        # Like git, this leaves out an untracked file that was there before any agent.
        plan.untracked += [sheet.path] * (is_unasked and bool(working & own))
        if working.isdisjoint(own) or is_unasked:
            continue
        choice = choose_deeds(sheet.weave, own)
        part = Part(sheet, choice.deeds, sheet.weave.project(), sheet.weave.project(choice.deeds))
        if choice.blockers:
            blocked.append((sheet, choice))
        elif part.old != part.new:
            plan.parts.append(part)
            plan.waiting += [sheet.path] * choice.is_partial
            plan.probable += [sheet.path] * (not all(map(sheet.is_sure, working & own)))
    if blocked:
        raise _refuse(blocked, plan, names, start)
    return plan


def _spell(start: str, parts: Sequence[Part]) -> str:
    return f"{start} -m '...' -- {' '.join(quote_word(part.sheet.path) for part in parts)}"


def _refuse(
    blocked: Sequence[tuple[Sheet, Choice]], plan: CommitPlan, names: Sequence[Name], start: str
) -> EnsembleError:
    lines, conflicts = [], []
    for sheet, choice in blocked:
        numbers: dict[tuple[Name, ...], list[int]] = {}
        for deed, theirs in choice.blockers.items():
            numbers.setdefault(sheet.titles[deed].owners, []).extend(theirs)
        for owners, found in numbers.items():
            who = " or ".join("the user" if one == HUMAN else one for one in owners)
            where = f", line {name_numbers(sorted(found))}" if found else ""
            lines.append(make_line(f"  {sheet.path}{where}: on uncommitted work of {who}"))
            conflicts.append((sheet, owners, sorted(set(found))))
    sheet, owners, _ = conflicts[0]
    path = "-- " * sheet.path.startswith("-") + quote_word(sheet.path)
    free = [part for part in plan.parts if not any(part.may_come_from(one) for one, _ in blocked)]
    awaited = [part for part in free if part.is_awaited_by(owners[0])][:_PATHS_ADVISED_MAX]
    if any(one in names for one in owners):
        hints = [f"If that work is yours, name the path: {start} -m '...' {path}"]
    elif awaited and owners[0] != HUMAN:
        hints = [
            f"{owners[0]} in turn builds on yours. Commit what that needs, then ask it to commit: "
            + _spell(start, awaited)
        ]
    else:
        question = quote_word(f"Please commit your lines in {sheet.path}. Mine build on them.")
        hints = (
            []
            if owners[0] == HUMAN or HUMAN in names
            else [f"Ask:  ensemble send {owners[0]} {question} --type question"]
        )
        consent = ", which is for the user to allow" * (HUMAN not in names)
        hints.append(
            f"{'Or commit' if hints else 'Commit'} those first{consent}: "
            f"ensemble commit --for {owners[0]} -m '...' {path}"
        )
    if 0 < len(free) <= _PATHS_ADVISED_MAX and not awaited:
        hints.append(f"If the other files can stand alone: {_spell(start, free)}")
    more = name_paths([one.path for one, _, _ in conflicts[_BLOCKED_SHOWN_MAX:]])
    return EnsembleError(
        "out_of_order",
        "\n".join(
            [
                "Nothing was committed. These changes build on lines that must be committed first:",
                *lines[:_BLOCKED_SHOWN_MAX],
                *[f"  and in {more}"] * bool(more),
            ]
        ),
        hint="\n".join(map(make_line, hints)),
        value=[
            {"path": one.path, "agents": list(map(str, owners)), "lines": found}
            for one, owners, found in conflicts
        ],
    )
