"""Commits that take another agent's files, and the way to commit only one's own."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from ensemble.core.frozen import Frozen
from ensemble.core.names import Name
from ensemble.core.text import make_harmless, quote_word
from ensemble.guard.asking_git import UNTRACKED, ask, find_own_checkout, read_status
from ensemble.guard.findings import COMMIT_ALL_VARIABLE, Findings, join_paths
from ensemble.guard.reach import expand_pattern
from ensemble.guard.rivals import advise, resolve_targets
from ensemble.guard.shell import Staging
from ensemble.guard.stakes import Stakes, describe_work, remark_on_gone
from ensemble.store.checkouts.git_files import Checkout
from ensemble.system.paths import join_inner
from ensemble.work.owners import Uncommitted

UNKNOWN_MESSAGE = ("-m", "...")
_WORDS_CHARS_MAX = 2500
# While one of these exists, git refuses a commit of named files.
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD")
_ESCAPES = {"\n": "\\n", "\t": "\\t", "\\": "\\\\", "'": "\\'"}


class Trespass(Frozen):
    """What a commit takes from others. Paths are absolute."""

    # The files that it may not take, and whose they are, in words.
    paths: frozenset[str]
    text: str
    # How to ask the first holder of a claim.
    advice: str
    # The files of agents that have gone, and those that were handed over.
    left: Sequence[Uncommitted]
    handed: frozenset[str]


def find_trespass(
    stakes: Stakes, checkout: Checkout, taken: Sequence[str], work: Sequence[Uncommitted]
) -> Trespass:
    workspace, wanted = stakes.project.workspace, set(taken)
    if wanted and os.path.exists(os.path.join(checkout.admin, "MERGE_HEAD")):
        wanted -= _list_merged(checkout, wanted)
    work = [one for one in work if one.location in wanted]
    handed = {(Name(one.agent), one.location) for one in work if one.is_handed}
    guarded, left = stakes.split([one for one in work if not one.is_handed])
    places = {
        area.key: (area, path)
        for path in (sorted(wanted) if stakes.list_foreign_claims() else ())
        for area in resolve_targets(workspace, [(path, False)])
    }
    rivals = [
        (claim, area)
        for claim, area in stakes.list_rivals([area for area, _ in places.values()])
        if (claim.agent, places[area.key][1]) not in handed
    ]
    held = {places[area.key][1] for _, area in rivals}
    unheld = describe_work(one for one in guarded if one.location not in held)
    return Trespass(
        frozenset(held | {one.location for one in guarded}),
        "\n".join(
            filter(None, (stakes.describe(rivals) if rivals else "", unheld and unheld + "."))
        ),
        advise(*rivals[0]) if rivals else "",
        left,
        frozenset(path for _, path in handed),
    )


def _list_merged(checkout: Checkout, paths: set[str]) -> set[str]:
    """What a merge takes over unchanged is not the committer's doing."""
    listing = ("diff", "--name-only", "--no-renames", "--no-relative", "-z", "MERGE_HEAD")
    names = ask(checkout.top, *listing) + "\0" + ask(checkout.top, *listing, "--cached")
    names += "\0" + ask(checkout.top, "ls-files", "-z", "--others", "--exclude-standard")
    return paths - {join_inner(checkout.top, name) for name in names.split("\0")}


def advise_commit(
    stakes: Stakes,
    checkout: Checkout,
    cwd: str,
    taken: Mapping[str, str],
    trespass: Trespass,
    options: Sequence[str],
) -> str:
    """Give the commands to run in `cwd`. `taken` has each file's letters of `git status`."""
    is_inside = (cwd + os.sep).startswith(checkout.top + os.sep)
    git, start = ("git", cwd) if is_inside else (f"git -C {_quote(checkout.top)}", checkout.top)
    kept = options if sum(map(len, options)) <= _WORDS_CHARS_MAX else UNKNOWN_MESSAGE
    commit = " ".join([f"{git} commit", *map(_quote, kept)])
    rest = [path for path in taken if path not in trespass.paths]
    own = _choose_own(stakes, checkout, rest, trespass)
    if any(os.path.exists(os.path.join(checkout.admin, name)) for name in _UNFINISHED):
        adding = f"{git} add -A -- {_spell(own, start)} && " if own else ""
        line = f"{adding}{git} reset -q -- {_spell(sorted(trespass.paths), start)} && {commit}"
        lines = [f"Commit only your own: {line}"]
    elif own:
        new = [path for path in own if taken[path] == UNTRACKED]
        files, added = _spell(own, start), _spell(new, start)
        if len(files) > _WORDS_CHARS_MAX:
            others = sorted(read_status(checkout.top, checkout.top).keys() - own)
            files = added = f":/ {_spell(others, start, 'exclude,')}"
        adding = f"{git} add -- {added} && " if new else ""
        lines = [f"Commit only your own: {adding}{commit} -- {files}"]
        if unowned := [os.path.relpath(path, start) for path in sorted({*rest} - {*own})]:
            lines.append(f"That also leaves out what you did not change: {join_paths(unowned)}")
    else:
        lines = ["Nothing in it is yours alone. Its author can commit it, or hand it to you."]
    lines.append(
        "If the user wants everything committed, this is put to them: "
        f"{git} add -A && {COMMIT_ALL_VARIABLE}=1 {commit}"
    )
    return make_harmless("\n".join(filter(None, [*lines, trespass.advice])))


def _choose_own(
    stakes: Stakes, checkout: Checkout, paths: Sequence[str], trespass: Trespass
) -> list[str]:
    """Where none of the files is on record as the agent's, all that are nobody else's may be."""
    own = trespass.handed | {one.location for one in stakes.list_own_work(checkout.top)}
    return sorted(own.intersection(paths) or {*paths} - {one.location for one in trespass.left})


def _quote(word: str) -> str:
    """Keep a command on one line, whatever its message or a file's name holds."""
    if word.isprintable():
        return "'...'" if word == "..." else quote_word(word)
    return "$'" + "".join(map(_escape, word)) + "'"


def _escape(char: str) -> str:
    if char in _ESCAPES:
        return _ESCAPES[char]
    return char if char.isprintable() else "".join(f"\\x{byte:02x}" for byte in os.fsencode(char))


def _spell(paths: Sequence[str], start: str, magic: str = "") -> str:
    names = (os.path.relpath(path, start).replace(os.sep, "/") for path in paths)
    return " ".join(
        _quote(f":({magic}literal){name}" if magic or {*name} & {*":*?[\\"} else name)
        for name in names
    )


def foresee_commits(
    stakes: Stakes, steps: Sequence[Staging], cwd: str, findings: Findings, *, takes_all: bool
) -> None:
    """Check each commit of a command line. What its words do not tell is left to git's own hook."""
    tops: dict[str, tuple[Checkout, list[Staging]]] = {}
    for step in steps:
        if step.folder and (checkout := find_own_checkout(stakes.project, step.folder)):
            tops.setdefault(checkout.top, (checkout, []))[1].append(step)
    is_foreseen = bool(tops)
    for checkout, own_steps in tops.values():
        commits = [step for step in own_steps if step.action == "commit"]
        is_foreseen &= bool(commits) and all(step.pathspecs is not None for step in own_steps)
        work = stakes.list_work(checkout.top) if commits else []
        if not (work or (commits and stakes.list_foreign_claims())):
            continue
        taken = _list_taken(checkout, own_steps)
        trespass = find_trespass(stakes, checkout, list(taken), work)
        if trespass.paths and takes_all:
            findings.reasons.append(f"commits other agents' work too:\n{trespass.text.rstrip('.')}")
        elif trespass.paths:
            here, options = os.path.realpath(cwd), commits[0].options
            advice = advise_commit(stakes, checkout, here, taken, trespass, options)
            findings.objections.append(
                f"The commit would take another agent's files.\n{trespass.text}\n{advice}"
            )
        elif trespass.left:
            findings.remarks.append(remark_on_gone(trespass.left, "commits"))
    if takes_all and not is_foreseen and (stakes.list_foreign_claims() or stakes.list_work(cwd)):
        findings.reasons.append(f"sets {COMMIT_ALL_VARIABLE}, which commits other agents' work too")


def _list_taken(checkout: Checkout, steps: Sequence[Staging]) -> dict[str, str]:
    status = read_status(checkout.top, checkout.top)
    staged = {path for path, letters in status.items() if letters[0] not in " ?"}
    taken: set[str] = set()
    for step in steps:
        named = _match(checkout, step, status)
        if step.action == "unstage":
            staged = set() if step.pathspecs is None else staged - named
            continue
        named = {
            one for one in named if step.untracked or one in staged or status[one] != UNTRACKED
        }
        if step.action == "add":
            staged |= named
        else:
            taken |= named | staged if step.staged else named
    return {path: status[path] for path in sorted(taken)}


def _match(checkout: Checkout, step: Staging, status: Mapping[str, str]) -> set[str]:
    """Git itself matches the pathspecs. Those that it refuses match nothing."""
    specs = [
        spec
        for one in step.pathspecs or ()
        for spec in (
            [one] if isinstance(one, str) else [f":(literal){x}" for x in expand_pattern(one.path)]
        )
    ]
    if specs == [":/"] or (specs == ["."] and step.folder == checkout.top):
        return set(status)
    if not (specs and step.folder and os.path.isdir(step.folder)):
        return set()
    return read_status(checkout.top, step.folder, specs, may_fail=True).keys() & status.keys()
