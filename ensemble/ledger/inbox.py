"""What `inbox` shows."""

from __future__ import annotations

from ensemble.core.formats.jsontext import format_json
from ensemble.core.frozen import Frozen
from ensemble.core.mail.blocks import (
    defuse,
    find_header_id,
    is_header,
    render_block,
    subtract_blocks,
)
from ensemble.ledger.offers import fetch_offers
from ensemble.sessions.identity import list_inboxes
from ensemble.store.mail.delivery import group_by_reader, hand_over, list_unread
from ensemble.store.mail.inbox_batches import load_batch, plan_batches
from ensemble.store.views.block_pieces import sift_view
from ensemble.store.views.mailboxes import Mailbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from ensemble.core.reports import Inbox, Message
    from ensemble.store.project import Project
    from ensemble.store.snapshot import Snapshot


class _Section(Frozen):
    """One reader's part of an inbox. Of its mail, only the first batch is loaded yet."""

    mailbox: Mailbox
    first: list[Message]
    later: list[list[int]]
    typed: str


class Mailbag(Frozen):
    """The first reader's inbox, followed by those of the others that hold anything."""

    project: Project
    sections: list[_Section]
    clear: bool
    since_last_read: bool

    def _iterate_batches(self, section: _Section) -> Iterator[list[Message]]:
        # Each is a read of its own, so that a slow reader keeps no writer from the index.
        yield section.first
        for positions in section.later:
            yield self._load(positions)

    def _load(self, positions: list[int]) -> list[Message]:
        return self.project.store.read(lambda snapshot: load_batch(snapshot, positions))

    def iterate_messages(self) -> Iterator[Message]:
        for section in self.sections:
            for batch in self._iterate_batches(section):
                yield from batch

    def iterate_text(self) -> Iterator[str]:
        for number, section in enumerate(self.sections):
            opening = "\n" * bool(number) + section.mailbox.title
            for batch in self._iterate_batches(section):
                yield opening + "".join(map(render_block, batch))
                opening = ""
            if section.typed:
                yield section.typed

    def _describe(self, content: str, messages: list[Message]) -> Inbox:
        return {
            "agent": self.sections[0].mailbox.name,
            "clear": self.clear,
            "sinceLastRead": self.since_last_read,
            "content": content,
            "messages": messages,
        }

    def gather(self) -> Inbox:
        return self._describe("".join(self.iterate_text()), list(self.iterate_messages()))

    def iterate_json(self) -> Iterator[str]:
        """Give the indented JSON of `gather()`, piece by piece."""
        opening, _, rest = format_json(self._describe("", []), indent=True).rpartition('""')
        middle, _, ending = rest.rpartition("[]")
        yield opening + '"'
        yield from (format_json(text)[1:-1] for text in self.iterate_text())
        yield f'"{middle}['
        gap = ""
        for message in self.iterate_messages():
            yield gap + ("\n" + format_json(message, indent=True)).replace("\n", "\n    ")
            gap = ","
        yield "\n  " * bool(gap) + f"]{ending}\n"


def open_inbox(
    project: Project,
    agent: str | None,
    deliver: Callable[[Mailbag], None],
    *,
    since_last_read: bool,
    clear: bool,
    peek: bool,
) -> None:
    """Hand over an inbox, and then mark it as read or, with `clear`, archive it."""
    readers, clear = list_inboxes(project, agent), clear and not peek
    if not peek:
        fetch_offers(project, readers[0])

    def select(snapshot: Snapshot) -> tuple[Mailbag, dict[str, list[str]]]:
        sections: list[_Section] = []
        shown = {}
        for reader in readers:
            section, unread = _select_section(snapshot, reader, since_last_read)
            if section.first or section.typed or not sections:
                sections.append(section)
            ids = snapshot.list_retained_handles(reader) if clear else unread
            if not peek and (ids or (clear and section.typed)):
                shown[section.mailbox.name] = ids
        return Mailbag(project, sections, clear, since_last_read), shown

    bag = hand_over(
        project.store,
        () if peek else readers,
        select,
        deliver,
        clear=clear,
        since_last_read=since_last_read,
    )
    if not peek:
        project.enrol(bag.sections[0].mailbox.name)


def _select_section(
    snapshot: Snapshot, reader: str, only_unread: bool
) -> tuple[_Section, list[str]]:
    agent = snapshot.find_agent(reader)
    mailbox = Mailbox(snapshot.workspace.ledger, agent.name if agent else reader)
    batches, unread = plan_batches(snapshot, reader, only_unread=only_unread)
    first = load_batch(snapshot, batches[0]) if batches else []
    typed = "" if only_unread else _find_typed_text(snapshot, mailbox)
    return _Section(mailbox, first, batches[1:], typed), unread


def gather_inbox(
    project: Project,
    agent: str | None,
    deliver: Callable[[Inbox], None] | None,
    *,
    since_last_read: bool,
    clear: bool,
    peek: bool,
) -> Inbox:
    """Do as `open_inbox` does, with the whole inbox in memory."""
    gathered: list[Inbox] = []

    def gather(bag: Mailbag) -> None:
        gathered.append(bag.gather())
        if deliver:
            deliver(gathered[0])

    open_inbox(project, agent, gather, since_last_read=since_last_read, clear=clear, peek=peek)
    return gathered[0]


def _find_typed_text(snapshot: Snapshot, mailbox: Mailbox) -> str:
    """Give what someone wrote into `inbox.md` by hand. It has no sender, and never gets one."""
    try:
        left, _ = sift_view(
            mailbox.inbox, lambda: snapshot.iterate_sends(mailbox.name, retained=True)
        )
    except OSError:
        return ""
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
    fetch_offers(project, readers[0])

    def select(snapshot: Snapshot) -> tuple[tuple[str, list[Message], int], dict[str, list[str]]]:
        text, shown = fit(list_unread(snapshot, readers, limit)[:limit])
        unread = sum(one.unread for one in map(snapshot.find_agent, readers) if one)
        return (text, shown, unread - len(shown)), group_by_reader(shown)

    hand_over(project.store, readers, select, lambda answer: deliver(*answer))
    project.enrol(agent)


def mark_read(project: Project, shown: Sequence[Message]) -> None:
    """Record part of a hand-over as read, from inside one: that holds the reader's lock."""
    hand_over(project.store, (), lambda _: (None, group_by_reader(shown)), None)
