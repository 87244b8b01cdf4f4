"""The git commands that can take commits off a branch."""

from __future__ import annotations

from ensemble.guard.shell.effects import Effects, HistoryEdit
from ensemble.guard.shell.options import Arguments
from ensemble.guard.shell.syntax import UNKNOWN

_HEAD = "HEAD"
_MAKERS = ("commit", "cherry-pick", "revert")
_RESTARTING = "B C force-create"
_RESUMING = "continue abort quit edit-todo show-current-patch"


def read_history(command: str, arguments: Arguments, folder: str | None, effects: Effects) -> None:
    """Add what `git COMMAND` drops, where the repository as it is now can tell that."""
    words = [word.text for word in arguments.operands]
    made = effects.commits_made
    for one in _list_rewrites(command, arguments, words, folder):
        if UNKNOWN in one.tip + (one.base or "") + one.branch or made is None:
            continue
        if one.branch == _HEAD and one.base and made:
            one.base = _count_back(one.base, made)
        if one.base != "":
            effects.rewrites.append(one)
    if command in _MAKERS and made is not None:
        effects.commits_made = made + (not arguments.has("amend"))
    elif _moves_refs(command, arguments, words):
        effects.commits_made = None


def _list_rewrites(
    command: str, arguments: Arguments, words: list[str], folder: str | None
) -> list[HistoryEdit]:
    if command == "commit" and arguments.has("amend"):
        return [HistoryEdit("commit --amend", folder, _HEAD, "HEAD^@")]
    if command == "reset" and len(words) == 1 and arguments.dashes_at != 0:
        return [] if arguments.has("p patch") else [HistoryEdit(command, folder, _HEAD, words[0])]
    if command == "rebase" and arguments.has("skip"):
        return [HistoryEdit("rebase --skip", folder, _HEAD, "REBASE_HEAD^@", tip="REBASE_HEAD")]
    if command == "rebase" and not arguments.has(_RESUMING):
        upstream, branch = words[0] if words else "@{upstream}", words[1] if words[1:] else _HEAD
        if arguments.has("i interactive"):
            base = None if arguments.has("root") else upstream
            return [HistoryEdit("rebase --interactive", folder, branch, base)]
        ontos = arguments.values("onto")[-1:]
        return [
            HistoryEdit("rebase --onto", folder, branch, one.text, tip=upstream) for one in ontos
        ]
    if command in ("checkout", "switch"):
        start = words[0] if words else _HEAD
        return [
            HistoryEdit(command, folder, one.text, start) for one in arguments.values(_RESTARTING)
        ]
    if command == "update-ref" and len(words) > 1 and not arguments.has("d"):
        return [HistoryEdit(command, folder, words[0], words[1])]
    if command != "branch" or arguments.has("r remotes m M move c C copy") or not words:
        return []
    if arguments.has("D") or (arguments.has("d delete") and arguments.has("f force")):
        return [HistoryEdit("branch -D", folder, name, None) for name in words]
    start = words[1] if words[1:] else _HEAD
    return [HistoryEdit("branch -f", folder, words[0], start)] if arguments.has("f force") else []


def _moves_refs(command: str, arguments: Arguments, words: list[str]) -> bool:
    """After such a command, a name may stand for other commits than it does now."""
    if command in ("branch", "tag"):
        return bool(words) and not arguments.has("d D delete l list")
    if command == "checkout":
        return arguments.dashes_at is None and words != ["."]
    return command in ("switch", "merge", "push")


def _count_back(revision: str, made: int) -> str:
    """Spell `HEAD~3`, as it will be after `made` commits, from HEAD now. Empty if it is new."""
    start = next((one for one in (_HEAD, "@") if revision.startswith((one + "~", one + "^"))), "")
    steps = revision[len(start) :]
    if not start:
        return revision
    is_number = steps[0] == "~" and steps[1:].isascii() and steps[1:].isdigit() and len(steps) < 9
    count = int(steps[1:]) if is_number else len(steps) if not steps.strip("~^") else 0
    return f"HEAD~{count - made}" if count > made else ""
