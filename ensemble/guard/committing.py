"""Commits that take another agent's lines, and the way to commit only one's own."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from ensemble.core.frozen import Frozen
from ensemble.core.text import make_harmless, quote_word
from ensemble.guard.asking_git import UNTRACKED, ask, find_own_checkout, read_status
from ensemble.guard.findings import COMMIT_ALL_VARIABLE, Findings
from ensemble.guard.reach import expand_pattern
from ensemble.guard.rivals import advise, resolve_targets
from ensemble.guard.shell import Staging
from ensemble.guard.stakes import Stakes, describe_work, remark_on_gone
from ensemble.store.checkouts.git_files import Checkout
from ensemble.system.paths import join_inner
from ensemble.work.git import ask_git, make_environ
from ensemble.work.owners import Uncommitted, list_uncommitted
from ensemble.work.scan import Blob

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
    # The work of agents that have gone.
    left: Sequence[Uncommitted]
    # The committer has uncommitted lines of its own.
    has_own: bool


def find_trespass(
    stakes: Stakes,
    checkout: Checkout,
    taken: Mapping[str, Blob | None],
    work: Sequence[Uncommitted],
) -> Trespass:
    """`taken` has each file as it is staged, or None where the working file is taken."""
    workspace, wanted = stakes.project.workspace, set(taken)
    if wanted and os.path.exists(os.path.join(checkout.admin, "MERGE_HEAD")):
        wanted -= _list_merged(checkout, wanted)
    staged = {one.location: blob for one in work if (blob := taken.get(one.location))}
    if staged:
        work = list_uncommitted(stakes.project, checkout.top, besides=stakes.names, staged=staged)
    work = [one for one in work if one.location in wanted]
    handed = {(one.agent, one.location) for one in work if one.is_handed}
    guarded, left = stakes.split([one for one in work if not one.is_handed])
    has_claims = wanted and stakes.list_foreign_claims()
    own = (
        {one.location for one in stakes.list_own_work(checkout.top)}
        if guarded or has_claims
        else set()
    )
    # An agent without hooks has no lines on record, so its claim has to speak for them.
    places = {
        area.key: (area, path)
        for path in (sorted(wanted - own) if has_claims else ())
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
        bool(own),
    )


def read_staged(top: str, environ: Mapping[str, str]) -> dict[str, Blob]:
    """Give what the index stages, by location. In git's own hook, `environ` names the index."""
    head = ask_git(top, environ, "rev-parse", "-q", "--verify", "HEAD", may_fail=True)
    tree = head or ask_git(top, environ, "hash-object", "-t", "tree", "--stdin")
    records = ask_git(top, environ, "diff-index", "--cached", "-z", "--no-renames", tree).split(
        "\0"
    )
    entries = zip((record.split(" ") for record in records[::2]), records[1::2], strict=False)
    return {
        join_inner(top, name): Blob(mode, blob_id) if mode.strip("0") else Blob()
        for (_, mode, _, blob_id, _), name in entries
    }


def _list_merged(checkout: Checkout, paths: set[str]) -> set[str]:
    """What a merge takes over unchanged is not the committer's doing."""
    listing = ("diff-index", "--name-only", "--no-renames", "-z", "--cached", "MERGE_HEAD")
    differing = {join_inner(checkout.top, name) for name in ask(checkout.top, *listing).split("\0")}
    unstaged = {
        path
        for path, letters in read_status(checkout.top, checkout.top).items()
        if letters[1] != " "
    }
    return paths - differing - unstaged


def advise_commit(checkout: Checkout, cwd: str, trespass: Trespass, options: Sequence[str]) -> str:
    """Give the commands to run in `cwd`. `options` are those of the commit that was tried."""
    is_inside = (cwd + os.sep).startswith(checkout.top + os.sep)
    git, start = ("git", cwd) if is_inside else (f"git -C {_quote(checkout.top)}", checkout.top)
    kept = options if sum(map(len, options)) <= _WORDS_CHARS_MAX else UNKNOWN_MESSAGE
    commit = " ".join([f"{git} commit", *map(_quote, kept)])
    if any(os.path.exists(os.path.join(checkout.admin, name)) for name in _UNFINISHED):
        others = _spell(sorted(trespass.paths), start)
        first = f"Commit only your own: {git} add -u && {git} reset -q -- {others} && {commit}"
    elif trespass.has_own:
        going = "" if is_inside else f"cd {_quote(checkout.top)} && "
        message = " ".join(map(_quote, _pick_message(kept) or UNKNOWN_MESSAGE))
        first = f"Commit only your own: {going}ensemble commit {message}"
    else:
        first = (
            "No uncommitted line is on record as yours. If you did change files, commit just "
            f"those, by name: {git} commit -m '...' -- PATH..."
        )
    last = (
        "If the user wants everything committed, this is put to them: "
        f"{git} add -A && {COMMIT_ALL_VARIABLE}=1 {commit}"
    )
    return make_harmless("\n".join(filter(None, [first, last, trespass.advice])))


def _pick_message(options: Sequence[str]) -> list[str]:
    words = []
    for option, following in zip(options, (*options[1:], ""), strict=False):
        if option in ("-m", "-F"):
            words += [option, following]
        elif option.startswith(("--message=", "--file=")):
            words.append(option)
    return words


def _quote(word: str) -> str:
    """Keep a command on one line, whatever its message or a file's name holds."""
    if word.isprintable():
        return "'...'" if word == "..." else quote_word(word)
    return "$'" + "".join(map(_escape, word)) + "'"


def _escape(char: str) -> str:
    if char in _ESCAPES:
        return _ESCAPES[char]
    return char if char.isprintable() else "".join(f"\\x{byte:02x}" for byte in os.fsencode(char))


def _spell(paths: Sequence[str], start: str) -> str:
    names = (os.path.relpath(path, start).replace(os.sep, "/") for path in paths)
    return " ".join(
        _quote(f":(literal){name}" if {*name} & {*":*?[\\"} else name) for name in names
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
        trespass = find_trespass(stakes, checkout, taken, work)
        if trespass.paths and takes_all:
            findings.reasons.append(f"commits other agents' work too:\n{trespass.text.rstrip('.')}")
        elif trespass.paths:
            here, options = os.path.realpath(cwd), commits[0].options
            advice = advise_commit(checkout, here, trespass, options)
            findings.objections.append(
                f"The commit would take another agent's work.\n{trespass.text}\n{advice}"
            )
        elif trespass.left:
            findings.remarks.append(remark_on_gone(trespass.left, "commits"))
    if takes_all and not is_foreseen and (stakes.list_foreign_claims() or stakes.list_work(cwd)):
        findings.reasons.append(f"sets {COMMIT_ALL_VARIABLE}, which commits other agents' work too")


def _list_taken(checkout: Checkout, steps: Sequence[Staging]) -> dict[str, Blob | None]:
    status = read_status(checkout.top, checkout.top)
    staged: dict[str, Blob | None] = {**read_staged(checkout.top, make_environ({}))}
    taken: dict[str, Blob | None] = {}
    for step in steps:
        named = _match(checkout, step, status)
        if step.action == "unstage":
            staged = (
                {}
                if step.pathspecs is None
                else {one: staged[one] for one in staged.keys() - named}
            )
            continue
        whole = dict.fromkeys(
            one for one in named if step.untracked or one in staged or status[one] != UNTRACKED
        )
        if step.action == "add":
            staged |= whole
        else:
            taken |= staged | whole if step.staged else whole
    return taken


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
