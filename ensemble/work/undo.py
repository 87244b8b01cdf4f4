"""Taking back a change, or all of a handoff's, and who may."""

import os
from collections.abc import Sequence

from ensemble.core.changes.events import ChangeEvent, DismissEvent, UndoReport
from ensemble.core.changes.steps import FileStep, find_author, list_files, report_file
from ensemble.core.claims.areas import Area
from ensemble.core.claims.conflicts import describe_conflicts, list_rivals, report_conflict
from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.names import HUMAN, Name
from ensemble.core.text import quote_word, shorten
from ensemble.sessions.identity import identify_caller
from ensemble.store.changes.queries import list_losses
from ensemble.store.project import Project
from ensemble.store.snapshot import StoreDraft
from ensemble.system.processes import stamp_process
from ensemble.work.looking import Look
from ensemble.work.picture import load_calls
from ensemble.work.restoring import Rewrite, apply_rewrites, plan_undo
from ensemble.work.rules.authors import SAW_ALL, OpenCall
from ensemble.work.selecting import select_files, select_standing
from ensemble.work.trees import Tree, group_paths


def _is_concerned(change: ChangeEvent, names: Sequence[str]) -> bool:
    concerned = [find_author(change), *(hit["agent"] for hit in change.get("hits") or ())]
    return any(Name(name) == one for one in concerned for name in names)


def may_undo(project: Project, typed: str, names: Sequence[str], paths: Sequence[str] = ()) -> bool:
    """Tell whether each change is one that these agents made, or that hit their work."""
    changes = select_standing(project, typed, paths).changes
    return all(_is_concerned(change, names) for change in changes)


def _check_right(
    project: Project, typed: str, agent: str, is_concerned: bool, flag: str = ""
) -> None:
    """The guard puts any other undo to the user. If that call is running, the user has agreed."""
    if is_concerned or agent == HUMAN:
        return
    for call in load_calls(project):
        if Name(agent) == call.names[0] and "undo" in call.asked and typed in call.asked:
            return
    raise EnsembleError(
        "not_yours",
        f"{shorten(typed)} is not {agent}'s to {'dismiss' if flag else 'undo'}: only the user may "
        "decide that. Nothing was changed.",
        hint=f"In their own terminal, the user can run: ensemble undo {quote_word(typed)}{flag}",
        value=typed,
    )


def _check_claims(
    draft: StoreDraft, agent: str, changes: Sequence[ChangeEvent], rewrites: Sequence[Rewrite]
) -> None:
    """An automatic lease protects a change neither for its author nor for the one that it hit."""
    parties = {name.lower() for change in changes for name in change["agents"]}
    parties |= {hit["agent"].lower() for change in changes for hit in change.get("hits") or ()}
    folds = draft.state.workspace.ignores_case
    conflicts = [
        report_conflict(draft, claim, area)
        for one in rewrites
        for area in [Area(one.path, one.tree.checkout, literal=True, ignore_case=folds)]
        for claim in list_rivals(draft, agent, area)
        if not (claim.auto and claim.agent.lower() in parties)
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
    changes, only = selection.changes, selection.only
    if not dry_run:
        _check_right(project, typed, agent, all(_is_concerned(one, [agent]) for one in changes))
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
        for tree, paths in group_paths(project, (one.location for one in rewrites)).items()
    }

    def look(tree: Tree) -> Look:
        one = Look(project, tree, calls[tree].paths, is_wide=False)
        one.ask_git(None)
        return one

    # A ledger that cannot be written must be found out before any file is.
    project.store.write(lambda draft: None)
    for tree, call in calls.items():
        look(tree).record(opening=call)
    is_done = False
    try:
        apply_rewrites(rewrites)
        is_done = True
    finally:
        events = [
            event
            for tree, call in calls.items()
            for event in look(tree).record(
                ending=[replace(call, sight=SAW_ALL, undoes=undone if is_done else (), only=only)]
            )
        ]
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
    selection, losses = project.store.read(
        lambda snapshot: (select_files(project, snapshot, typed, paths), list_losses(snapshot, 0))
    )
    ids, only = {change["changeId"] for change in selection.changes}, selection.only
    losses = [
        loss for loss in losses if loss.change_id in ids and (not only or {*only} & {*loss.paths})
    ]
    lost = list(dict.fromkeys(loss.change_id for loss in losses))
    if lost and not dry_run:
        is_victim = all(Name(loss.victim) == agent for loss in losses)
        _check_right(project, typed, agent, is_victim, " --dismiss")
        project.store.write(lambda draft: _add_dismissals(draft, agent, lost, only))
    return {"changeId": None, "undoes": lost, "files": [], "dryRun": dry_run, "dismissed": True}
