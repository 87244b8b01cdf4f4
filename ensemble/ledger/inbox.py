"""What `inbox` shows."""

from __future__ import annotations

from ensemble.core.blocks import defuse, find_header_id, is_header, render_block, subtract_blocks
from ensemble.sessions.identity import list_inboxes
from ensemble.store import disk
from ensemble.store.delivery import group_by_reader, hand_over, list_unread
from ensemble.store.mailboxes import Mailbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ensemble.core.records import Inbox, Message
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot


def select_inbox(
    snapshot: Snapshot, readers: Sequence[str], *, since_last_read: bool, clear: bool
) -> tuple[Inbox, dict[str, list[str]]]:
    """Compose the first reader's inbox, followed by those of the others that hold anything."""
    inbox: Inbox = {
        "agent": "",
        "clear": clear,
        "sinceLastRead": since_last_read,
        "content": "",
        "messages": [],
    }
    shown = {}
    for reader in readers:
        agent = snapshot.find_agent(reader)
        mailbox = Mailbox(snapshot.workspace.ledger, agent.name if agent else reader)
        mail = snapshot.list_mail(reader, only_unread=since_last_read)
        typed = "" if since_last_read else _find_typed_text(snapshot, mailbox)
        if mail or typed or not inbox["agent"]:
            gap = "\n" if inbox["agent"] else ""
            inbox["content"] += gap + mailbox.title + "".join(map(render_block, mail)) + typed
            inbox["agent"] = inbox["agent"] or mailbox.name
            inbox["messages"] += mail
        if clear:
            ids = snapshot.list_retained_handles(reader)
        else:
            ids = [message["messageId"] for message in mail if not message["readAt"]]
        if ids or (clear and typed):
            shown[mailbox.name] = ids
    return inbox, shown


def _find_typed_text(snapshot: Snapshot, mailbox: Mailbox) -> str:
    """Give what someone wrote into `inbox.md` by hand. It has no sender, and never gets one."""
    try:
        text = disk.read_view(mailbox.inbox)
    except OSError:
        return ""
    left, _ = subtract_blocks(text, snapshot.iterate_sends(mailbox.name, retained=True))
    if "{#" in left:
        # A full disk can leave cleared mail in the file until the next write.
        ids = (find_header_id(line) for line in left.split("\n") if is_header(line))
        cleared = (snapshot.find_cleared_send(one) for one in ids if one)
        left, _ = subtract_blocks(left, filter(None, cleared))
    # A writer that committed after this snapshot was taken may have added a block.
    if snapshot.is_overtaken():
        return ""
    typed = left.replace(mailbox.title.strip(), "", 1).strip()
    return f"\n<!-- typed into inbox.md -->\n{defuse(typed)}\n" if typed else ""


def take_unread(
    project: Project,
    agent: str,
    limit: int,
    fit: Callable[[list[Message]], tuple[str, list[Message]]],
    deliver: Callable[[str, list[Message], int], None],
) -> None:
    """Hand over as much unread mail as `fit` chooses. `deliver` also gets how much is left."""
    readers = list_inboxes(project, agent)

    def select(snapshot: Snapshot) -> tuple[tuple[str, list[Message], int], dict[str, list[str]]]:
        text, shown = fit(list_unread(snapshot, readers, limit)[:limit])
        unread = sum(one.unread for one in map(snapshot.find_agent, readers) if one)
        return (text, shown, unread - len(shown)), group_by_reader(shown)

    hand_over(project.store, readers, select, lambda answer: deliver(*answer))
    project.enrol(agent)


def mark_read(project: Project, shown: Sequence[Message]) -> None:
    """Record part of a hand-over as read, from inside one: that holds the reader's lock."""
    hand_over(project.store, (), lambda _: (None, group_by_reader(shown)), None)
