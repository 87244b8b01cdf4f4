"""What a new worker needs of the files: the diff so far, and the checkout in which it lies."""

from __future__ import annotations

from ensemble.core.changes.steps import join_steps, list_files, list_steps
from ensemble.core.mail.reassigning import Trail, require_work
from ensemble.core.secrets import redact
from ensemble.core.text import make_encodable, make_line, quote_word
from ensemble.sessions.files import list_sessions
from ensemble.store.changes.queries import list_changes
from ensemble.store.project import Project
from ensemble.work.history import format_diff
from ensemble.work.trees import name_replica

DIFF_CHARS_MAX = 3000
_FILES_DIFFED_MAX = 20


def trace_work(project: Project, target: str, worker: str) -> Trail:
    """Read the kept contents, which must not be done under the ledger's lock."""
    message = project.store.read(lambda snapshot: require_work(snapshot, target))
    message_id = message["messageId"]
    changes = project.store.read(lambda snapshot: list_changes(snapshot, about=message_id))
    last = changes[-1] if changes else message.get("typed")
    if not last or not (checkout := last["checkout"]):
        return Trail(message_id)
    if last.get("replica") != name_replica(project):
        return Trail(message_id, whereabouts="What it has not committed lies on another machine.")
    diff = ""
    # The contents of files stay on their machine, as the person's words do.
    if changes and not project.store.is_shared:
        files = list_files(join_steps(step for one in changes for step in list_steps(one)))
        whole = format_diff(project, {**changes[-1], "files": files[:_FILES_DIFFED_MAX]})
        diff = make_encodable(redact(whole[: DIFF_CHARS_MAX * 10]))
        if len(diff) > DIFF_CHARS_MAX or len(files) > _FILES_DIFFED_MAX:
            diff = diff[:DIFF_CHARS_MAX].rpartition("\n")[0] + "\n…"
    if checkout == _find_checkout(project, worker):
        return Trail(message_id, diff)
    folder, branch = project.workspace.list_folders(checkout)[0], last.get("branch")
    where = make_line(f"The work is in {folder}" + f", on the branch {branch}" * bool(branch) + ".")
    advice = f"{where} {worker} is not there. Start it there, after: cd {quote_word(folder)}"
    return Trail(message_id, diff, f"{where} Carry on there.", advice)


def _find_checkout(project: Project, agent: str) -> str:
    """An agent that has not started will most likely do so in the main checkout."""
    live = (one for one in list_sessions(project.folder) if one.holds_name and one.agent == agent)
    folder = next((one.folder for one in live if one.folder), project.root)
    return (project.workspace.find_place(folder) or ("", ""))[0]
