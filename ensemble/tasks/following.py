"""Following a prompt through its turns: when it becomes a task, and how that ends.

The session is never told of any of this.
"""

from __future__ import annotations

from ensemble.core.errors import EnsembleError
from ensemble.core.frozen import replace
from ensemble.core.mail import tasks
from ensemble.core.names import ID_PREFIX
from ensemble.sessions import signals
from ensemble.sessions.exchange import update_session
from ensemble.sessions.files import list_sessions
from ensemble.store.mail.tasks import (
    FOLLOWS,
    NEW,
    PLAIN,
    PromptMark,
    find_current_work,
    list_tasks,
    read_mark,
    write_mark,
    write_words,
)
from ensemble.tasks.memo import TaskMemo
from ensemble.work.trees import name_replica

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ensemble.core.changes.events import ChangeEvent
    from ensemble.core.event_types import TaskEvent
    from ensemble.core.reports import Message
    from ensemble.sessions.exchange import Exchange
    from ensemble.store.snapshot import Snapshot, StoreDraft

_REQUESTS_CONSIDERED_MAX = 20


def follow_task(exchange: Exchange) -> None:
    """Call this for each event of a turn but a tool call's, once the turn's calls are closed."""
    if step := _STEPS.get(exchange.event.kind):
        _attempt(exchange, step)


def follow_call(exchange: Exchange, changes: Sequence[ChangeEvent]) -> None:
    """File the prompt, or open its task again, if this call was the first to do something."""
    event, memo = exchange.event, exchange.session.recall(TaskMemo)
    if not memo.task_id or (memo.is_task_filed and not memo.is_task_over) or exchange.is_relayed:
        return
    words = (event.command, event.tool_name, *event.ledger_arguments[:1])
    if changes or any("claim" in one or "commit" in one for one in words):
        _attempt(exchange, _file_if_begun, is_for_members=True)


def end_task_turn(exchange: Exchange) -> None:
    """The turn is over for good. What wakes the agent next is no part of a finished task."""
    memo = exchange.session.recall(TaskMemo)
    # Its subagents may yet make the first change, and a job's end may wake it for more.
    is_going_on = exchange.has_members or (memo.is_task_filed and exchange.session.has_helpers)
    if memo.task_id and not is_going_on:
        _attempt(exchange, _rest)


def _attempt(
    exchange: Exchange, step: Callable[[Exchange], None], *, is_for_members: bool = False
) -> None:
    """If a step is refused, mail and the guard still go on."""
    if exchange.is_relayed or (exchange.is_member and not is_for_members):
        return
    try:
        step(exchange)
    except (EnsembleError, OSError) as error:
        exchange.own_up(error)


def _rest(exchange: Exchange) -> None:
    memo = exchange.session.recall(TaskMemo)
    if not memo.is_task_filed:
        _forget(exchange)
    elif memo.is_task_over:
        write_mark(exchange.project.folder, exchange.agent, None)


def _forget(exchange: Exchange) -> None:
    write_mark(exchange.project.folder, exchange.agent, None)
    exchange.revise(TaskMemo, lambda _: TaskMemo())


def _start(exchange: Exchange) -> None:
    """A session that was killed leaves behind its prompt, and its name's mark."""
    folder, memo = exchange.project.folder, exchange.session.recall(TaskMemo)
    for one in list_sessions(folder):
        if one.is_killed and one.recall(TaskMemo).task_words:
            update_session(exchange.project, one, lambda session: session.remember(TaskMemo()))
    mark = read_mark(folder, exchange.agent)
    if (mark.task_id if mark else "") != memo.task_id:
        is_open = memo.is_task_filed and not memo.is_task_over
        resumed = PromptMark(memo.task_id, memo.task_seq, FOLLOWS) if is_open else None
        write_mark(folder, exchange.agent, resumed)
    # OpenCode tells of a session only with its first prompt.
    if exchange.event.prompt:
        _hear(exchange)


def _hear(exchange: Exchange) -> None:
    if not exchange.event.from_person:
        return
    from ensemble.tasks.rules import prompts
    from ensemble.tasks.words import keep_prompt

    _file_if_begun(exchange)
    project, prompt = exchange.project, exchange.event.prompt
    is_follow_up = prompts.is_follow_up(prompt)
    last, seq = project.store.read(
        lambda snapshot: (_find_last(snapshot, exchange, is_follow_up), snapshot.find_last_seq())
    )
    is_open = last is not None and last["status"] != "done"
    is_new = not is_follow_up and prompts.is_new_work(prompt)
    if last and (is_follow_up or (is_open and not is_new)):
        memo = TaskMemo(last["messageId"], True, last["ts"], "", seq, not is_open)
        if is_open and (last["typed"]["state"] != tasks.WORKING or last["to"] != exchange.agent):
            _record(exchange, memo, tasks.WORKING)
    else:
        if last and is_open:
            _record(exchange, TaskMemo(last["messageId"], True), tasks.LEFT)
        memo = TaskMemo(ID_PREFIX + project.store.make_token(), False, project.stamp_now(), "", seq)
    novelty = FOLLOWS if is_follow_up or prompts.is_about_mail(prompt) else NEW if is_new else PLAIN
    write_mark(project.folder, exchange.agent, PromptMark(memo.task_id, seq, novelty))
    if memo.is_task_filed:
        exchange.revise(TaskMemo, lambda _: memo)
    elif project.store.read(lambda state: find_current_work(state, exchange.agent)) == memo.task_id:
        words = keep_prompt(exchange)
        exchange.revise(TaskMemo, lambda _: replace(memo, task_words=words))
    else:
        # It is a word about the handoff that the agent has in hand.
        _forget(exchange)


def _find_last(snapshot: Snapshot, exchange: Exchange, is_follow_up: bool) -> Message | None:
    """Find the session's task. "Go on" also takes up the one that its name was left with."""
    if task_id := exchange.session.recall(TaskMemo).task_id:
        return _find_own(snapshot, task_id)
    latest = list_tasks(snapshot, agent=exchange.agent, limit=1) if is_follow_up else []
    return next((one for one in latest if one["status"] != "done"), None)


def _find_own(snapshot: Snapshot, task_id: str) -> Message | None:
    message = snapshot.find_message(task_id)
    return message if message and tasks.find_task(message) and "failed" not in message else None


def _has_acted(snapshot: Snapshot, agent: str, memo: TaskMemo) -> bool:
    """Tell whether it has changed, committed or claimed anything for the task since last time."""
    if snapshot.has_changes_for(memo.task_id, memo.task_seq):
        return True
    claims = snapshot.list_claims("1", agent=agent)
    is_claiming = any(one.seq > memo.task_seq and not one.event.get("via") for one in claims)
    return is_claiming and find_current_work(snapshot, agent) == memo.task_id


def _file_if_begun(exchange: Exchange) -> None:
    memo = exchange.session.recall(TaskMemo)
    is_dormant = memo.task_id and (memo.is_task_over or not memo.is_task_filed)
    if is_dormant and exchange.project.store.read(
        lambda snapshot: _has_acted(snapshot, exchange.agent, memo)
    ):
        if memo.task_words:
            write_words(exchange.project.folder, memo.task_id, memo.task_words)
        _advance(exchange, tasks.WORKING)


def _stop(exchange: Exchange) -> None:
    _file_if_begun(exchange)
    event, memo = exchange.event, exchange.session.recall(TaskMemo)
    if not memo.is_task_filed or memo.is_task_over:
        return

    def look(snapshot: Snapshot) -> tuple[str, bool] | None:
        """Give the task's state and whether a request holds it up, if the turn was about it."""
        own = _find_own(snapshot, memo.task_id)
        if own is None:
            return None
        state = own["typed"]["state"]
        if state != tasks.WORKING and find_current_work(snapshot, exchange.agent) != memo.task_id:
            return None
        is_at_it = state in (tasks.WORKING, tasks.WAITING) and own["status"] != "done"
        if not (is_at_it or snapshot.has_changes_for(memo.task_id, memo.task_seq)):
            return None
        asked = snapshot.list_open(sender=exchange.agent, limit=_REQUESTS_CONSIDERED_MAX)
        return state, any(one["ts"] >= own["ts"] and one["type"] != "handoff" for one in asked)

    found = exchange.project.store.read(look)
    if found is None or event.kind == signals.FAILURE:
        return
    if event.is_aborted:
        _advance(exchange, tasks.INTERRUPTED)
        return
    from ensemble.tasks.rules.closing import judge_ending
    from ensemble.tasks.words import keep_last_word

    # A question that it has sent as mail is shown as that, and not twice.
    state = tasks.WAITING if found[1] else judge_ending(event.closing_words)
    is_unchanged = state == found[0] and not event.closing_words
    if not (is_unchanged or (state == tasks.DONE and exchange.has_members)):
        _advance(exchange, state, keep_last_word(exchange))


def _end(exchange: Exchange) -> None:
    """A task that its session leaves half done stays open, unless the person cleared it away."""
    _file_if_begun(exchange)
    memo = exchange.session.recall(TaskMemo)
    if exchange.event.is_handover and memo.is_task_filed and not memo.is_task_over:
        _advance(exchange, tasks.LEFT)
    if memo.task_id:
        _rest(exchange)
        write_mark(exchange.project.folder, exchange.agent, None)


def _advance(exchange: Exchange, state: str, words: str = "") -> None:
    seq = _record(exchange, exchange.session.recall(TaskMemo), state, words)
    is_over = state in tasks.OVER
    exchange.revise(
        TaskMemo,
        lambda memo: replace(
            memo, is_task_filed=True, task_words="", task_seq=seq, is_task_over=is_over
        ),
    )


def _record(exchange: Exchange, memo: TaskMemo, state: str, words: str = "") -> int:
    """Add a step to the task, and give the journal's length before it."""
    project = exchange.project
    checkout, branch = project.workspace.find_place(exchange.event.cwd) or (None, None)

    def add(draft: StoreDraft) -> int:
        known = draft.state.find_message(memo.task_id)
        if known is None or _find_own(draft.state, memo.task_id):
            event: TaskEvent = {
                "ts": draft.ts,
                "action": "task",
                "agent": draft.spell(exchange.agent),
                "messageId": memo.task_id,
                "state": state,
                "body": words or None,
                "since": None if known else memo.task_since,
                "branch": branch or None,
                "checkout": checkout,
                "replica": None if known else name_replica(project),
            }
            draft.add(event)
        return draft.state.find_last_seq()

    return project.store.write(add)


_STEPS: dict[str, Callable[[Exchange], None]] = {
    signals.START: _start,
    signals.PROMPT: _hear,
    signals.STOP: _stop,
    signals.INTERRUPT: _stop,
    signals.FAILURE: _stop,
    signals.END: _end,
}
