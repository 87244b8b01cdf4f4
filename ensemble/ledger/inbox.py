"""What `inbox` shows."""

from __future__ import annotations

from ensemble.core.blocks import defuse, find_header_id, is_header, render_block, subtract_blocks
from ensemble.store import disk
from ensemble.store.mailboxes import Mailbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ensemble.core.records import Inbox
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
