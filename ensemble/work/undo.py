"""Taking back a change, or all of a handoff's, and who may."""

import os
import time
from collections.abc import Sequence
from functools import partial

from ensemble.core.changes.events import ChangedFile, ChangeEvent, DismissEvent, UndoReport
from ensemble.core.changes.steps import FileStep, list_files, name_paths, report_file
from ensemble.core.claims.areas import Area
from ensemble.core.claims.conflicts import describe_conflicts, list_rivals, report_conflict
from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.names import HUMAN, Name
from ensemble.core.text import quote_word, shorten
from ensemble.sessions.identity import identify_caller
from ensemble.store.changes.queries import Loss, list_losses
from ensemble.store.checkouts.spare import refresh_spare
from ensemble.store.project import Project
from ensemble.store.snapshot import StoreDraft
from ensemble.system.processes import stamp_process
from ensemble.work.contents import Contents
from ensemble.work.drop_memo import has_drops
from ensemble.work.drops import dismiss_drops
from ensemble.work.looking import Look
from ensemble.work.lookup import require_changes
from ensemble.work.picture import load_calls
from ensemble.work.restoring import plan_undo
from ensemble.work.rewriting import Rewrite, Rewriter
from ensemble.work.rules.authors import SAW_ALL, OpenCall
from ensemble.work.rules.rights import list_harms, may_take_back
from ensemble.work.selecting import Selection, select_files, select_standing
from ensemble.work.trees import Tree, find_tree

_PATHS_ADVISED_MAX = 20


def _has_new_lines(project: Project, file: ChangedFile) -> bool:
    if file.get("clean"):
        return False
    before, after = (
        Contents(project).read(one or "") for one in (file.get("before"), file.get("after"))
    )
    return after is None or not set(after.splitlines()) <= set((before or b"").splitlines())


def _list_foreign(project: Project, selection: Selection, names: Sequence[str]) -> list[str]:
    paths = (
        file["path"]
        for change in selection.changes
        for file in change["files"]
        if not may_take_back(change, file, names, partial(_has_new_lines, project, file))
    )
    return list(dict.fromkeys(paths))


def _list_losses(
    project: Project, typed: str, paths: Sequence[str]
) -> tuple[list[Loss], list[str]]:
    """Give the open losses that a dismissal would end, and the paths that it is limited to."""
    selection, losses = project.store.read(
        lambda snapshot: (select_files(project, snapshot, typed, paths), list_losses(snapshot, 0))
    )
    ids, only = {change["changeId"] for change in selection.changes}, set(selection.only)
    narrowed = [
        replace(loss, paths=tuple(path for path in loss.paths if not only or path in only))
        for loss in losses
        if loss.change_id in ids
    ]
    return [loss for loss in narrowed if loss.paths], selection.only


def _list_lost_by_others(losses: Sequence[Loss], names: Sequence[str]) -> list[str]:
    others = (loss for loss in losses if Name(loss.victim) not in names)
    return list(dict.fromkeys(path for loss in others for path in loss.paths))


def list_needing_consent(
    project: Project, typed: str, paths: Sequence[str], names: Sequence[str], *, dismiss: bool
) -> list[str]:
    """Name the files for which an undo by these agents is the user's to allow."""
    if dismiss:
        return _list_lost_by_others(_list_losses(project, typed, paths)[0], names)
    return _list_foreign(project, select_standing(project, typed, paths), names)


def _check_right(
    project: Project, agent: str, words: Sequence[str], foreign: Sequence[str], rest: Sequence[str]
) -> None:
    """The guard puts `foreign` files to the user. If that call is running, the user has agreed.

    `words` are those after `undo`, and `rest` the files that need no consent.
    """
    if not foreign or agent == HUMAN:
        return
    for call in load_calls(project):
        if Name(agent) == call.names[0] and "undo" in call.asked and words[0] in call.asked:
            return
    hint = f"In their own terminal, the user can run: {_spell_undo(words)}"
    if rest and len(rest) <= _PATHS_ADVISED_MAX:
        hint = f"For the other files: {_spell_undo([words[0], *_spell_operands(rest)])}\n{hint}"
    raise EnsembleError(
        "not_yours",
        f"What {shorten(words[0])} did to {name_paths(foreign)} is not surely {agent}'s to "
        f"{'dismiss' if '--dismiss' in words else 'undo'}: only the user may decide that. "
        "Nothing was changed.",
        hint=hint,
        value=words[0],
    )


def _spell_undo(words: Sequence[str]) -> str:
    return f"ensemble undo {' '.join(map(quote_word, words))}"


def _spell_operands(paths: Sequence[str]) -> list[str]:
    return [f"./{path}" if path.startswith("-") else path for path in paths]


def _check_claims(
    draft: StoreDraft, agent: str, changes: Sequence[ChangeEvent], rewrites: Sequence[Rewrite]
) -> None:
    """Giving a holder back what a change took from it does not break its claim."""
    served = {
        (Name(hit["agent"]), path)
        for change in changes
        for file in change["files"]
        for hit in list_harms(change, file)
        for path in (file["path"], file.get("from"))
    }
    folds = draft.state.workspace.ignores_case
    conflicts = [
        report_conflict(draft, claim, area)
        for one in rewrites
        for area in [Area(one.path, one.tree.checkout, literal=True, ignore_case=folds)]
        for claim in list_rivals(draft, agent, area)
        if (Name(claim.agent), one.path) not in served
    ]
    if conflicts:
        holder, path = conflicts[0]["agent"], conflicts[0]["requested"]
        question = quote_word(f"Can you release {path}?")
        raise EnsembleError(
            "claimed",
            f"{describe_conflicts(conflicts, draft.now)}\nNothing was changed.",
            hint=f"Wait: ensemble claim {quote_word(path)} --agent {agent} --wait 5m\n"
            f"Ask:  ensemble send {holder} {question} --type question --from {agent}",
            value=conflicts,
        )


def undo(
    project: Project,
    typed: str,
    paths: Sequence[str],
    named: str | None,
    *,
    dry_run: bool = False,
    dismiss: bool = False,
) -> UndoReport:
    """Take back a change or a handoff's changes or, with `dismiss`, accept what they removed."""
    actor = identify_caller(project, named)
    agent = HUMAN if actor.is_person else project.store.preview(lambda one: one.spell(actor.name))
    if dismiss:
        return _dismiss(project, typed, paths, agent, dry_run)
    selection = select_standing(project, typed, paths)
    if not dry_run:
        foreign = _list_foreign(project, selection, [agent])
        rest = {file["path"] for one in selection.changes for file in one["files"]} - {*foreign}
        _check_right(project, agent, [typed, *_spell_operands(paths)], foreign, sorted(rest))
    return undo_selection(project, agent, selection, dry_run=dry_run)


def undo_selection(
    project: Project, agent: str, selection: Selection, *, dry_run: bool
) -> UndoReport:
    """Take back these changes, for an agent whose right to that is settled."""
    changes, only = selection.changes, selection.only
    rewrites = plan_undo(project, changes)
    project.store.preview(lambda draft: _check_claims(draft, agent, changes, rewrites))
    undone = [change["changeId"] for change in changes]
    change_id = None
    if not dry_run:
        change_id = _carry_out(project, agent, undone, only, rewrites) if rewrites else None
        if change_id is None:
            project.store.write(lambda draft: _add_dismissals(draft, agent, undone, only))
    steps = [FileStep(one.path, one.old.version, one.new.version) for one in rewrites]
    return {
        "changeId": change_id,
        "undoes": undone,
        "files": [report_file(file) for file in list_files(steps)],
        "dryRun": dry_run,
        "dismissed": False,
    }


def _carry_out(
    project: Project,
    agent: str,
    undone: Sequence[str],
    only: Sequence[str],
    rewrites: Sequence[Rewrite],
) -> str | None:
    """Write the files between two looks, as an edit tool would, and give the new change's id."""
    token, now = project.store.make_token(), project.store.clock()
    process = stamp_process(os.getpid())
    # By the plan, not by the disk: a folder on the way may be a link until the undo is done.
    places: dict[Tree, list[str]] = {}
    for rewrite in rewrites:
        found = find_tree(project, rewrite.location)
        places.setdefault(found[0] if found else rewrite.tree, []).append(rewrite.path)
    calls = {
        tree: OpenCall(
            f"{token}.{tree.key}",
            "",
            [agent],
            now,
            tree.start,
            paths,
            is_edit=True,
            process=process,
        )
        for tree, paths in places.items()
    }

    def look(tree: Tree) -> Look:
        one = Look(project, tree, calls[tree].paths, is_wide=False)
        one.ask_git(None)
        return one

    # A ledger that cannot be written must be found out before any file is.
    project.store.write(lambda draft: None)
    for tree, call in calls.items():
        look(tree).record(opening=call)
        calls[tree] = replace(call, began_ns=time.time_ns())
    rewriter, is_done = Rewriter(project), False
    try:
        rewriter.apply(rewrites)
        is_done = True
    finally:
        # What was saved meanwhile to a file that the undo did not write is not its doing.
        written = {rewrite.path for rewrite in rewriter.written}
        ends = {
            tree: replace(call, sight=SAW_ALL, undoes=undone, only=only)
            if is_done
            else replace(call, sight=SAW_ALL, paths=sorted(written.intersection(call.paths)))
            for tree, call in calls.items()
        }
        events = [event for tree, end in ends.items() for event in look(tree).record(ending=[end])]
    refresh_spare(project.root)
    return next((event["changeId"] for event in events if event.get("undoes")), None)


def _add_dismissals(
    draft: StoreDraft, agent: str, change_ids: Sequence[str], only: Sequence[str]
) -> None:
    lost = {loss.change_id for loss in list_losses(draft.state, 0)}
    for change_id in filter(lost.__contains__, change_ids):
        event: DismissEvent = {
            "ts": draft.ts,
            "action": "change_dismiss",
            "changeId": change_id,
            "by": agent,
            "only": list(only) or None,
        }
        draft.add(event)


def _dismiss(
    project: Project, typed: str, paths: Sequence[str], agent: str, dry_run: bool
) -> UndoReport:
    """Only the one who lost the lines, or the user, can say that they are not missed."""
    losses, only = _list_losses(project, typed, paths)
    lost = list(dict.fromkeys(loss.change_id for loss in losses))
    if lost and not dry_run:
        words = [typed, *_spell_operands(paths), "--dismiss"]
        _check_right(project, agent, words, _list_lost_by_others(losses, [agent]), ())
        project.store.write(lambda draft: _add_dismissals(draft, agent, lost, only))
    if not paths and has_drops(project):
        changes = project.store.read(lambda state: require_changes(state, typed))
        ids = [change["changeId"] for change in changes]
        lost = list(dict.fromkeys(lost + dismiss_drops(project, ids, agent, dry_run=dry_run)))
    return {"changeId": None, "undoes": lost, "files": [], "dryRun": dry_run, "dismissed": True}
