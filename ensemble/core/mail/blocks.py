"""Mail and notes as the Markdown blocks of protocol v1."""

from __future__ import annotations

from ensemble.core.mail.messages import NEEDS_ANSWER, describe_setting
from ensemble.core.names import HUMAN
from ensemble.core.text import make_harmless, make_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ensemble.core.event_types import Post
    from ensemble.core.reports import Message

BOARD_TITLE = "# pi-ensemble blackboard\n\nNotes for every agent on this project, oldest first.\n"
# A block whose header has no date would never be found again.
_UNKNOWN_TIME = "0000-00-00T00:00:00.000Z"
_OWN_COMMENTS = (
    *("reply", "cleared", "closed", "ref", "about"),
    *("work:", "late:", "person:", "sent from:", "given with it:"),
)
_OWN_MARKS = ("# inbox:", *(f"<!-- {word}" for word in _OWN_COMMENTS))


def render_inbox_title(agent: str) -> str:
    return f"# inbox: {agent}\n\n"


def is_header(line: str) -> bool:
    """Tell whether a v1 program could take `line` for the start of a block."""
    return line.startswith("## ") and line[3:7].isdigit() and line[7:8] == "-"


def find_header_id(line: str) -> str | None:
    _, mark, rest = line.rstrip().rpartition(" {#")
    return rest[:-1] if mark and rest.endswith("}") else None


def defuse(body: str) -> str:
    """Put a backslash before each line that could pass for the ledger's own."""
    if "#" not in body and "<!--" not in body:
        return body
    lines = body.splitlines(keepends=True)
    return "".join(
        "\\" + line if is_header(line.lstrip()) or line.lstrip().startswith(_OWN_MARKS) else line
        for line in lines
    )


def render_block(entry: Post | Message) -> str:
    """Render a send event, a note event or a message record.

    Control codes are kept: pass the result through `make_harmless` before a file or a terminal.
    """
    return _render(entry, defuse((entry["body"] or "").strip()))


def render_view_block(event: Post) -> str:
    return make_harmless(render_block(event))


def _render(entry: Post | Message, body: str) -> str:
    sender, recipient, kind = entry["from"], entry.get("to"), entry.get("type") or "note"
    handle = str(entry.get("messageId") or "@")
    named = not handle.startswith("@")
    header = f"{sender} → {recipient} [{kind}]" if recipient else f"{sender} [{kind}]"
    comments = [f"ref: {_fit_comment(ref)}" for ref in entry.get("refs") or ()]
    if parent := entry.get("replyTo"):
        comments.append(f"reply-to: {parent}")
    if entry.get("about"):
        comments.append(f"about: {entry['about']}")
    if entry.get("mirrored"):
        comments.append("mirrored")
    comments += _list_marks(entry) if "status" in entry else ()
    if entry.get("cancelled"):
        comments.append(f"closed {entry.get('doneAt')} by {entry.get('doneBy')}: cancelled")
    elif kind in NEEDS_ANSWER and (end := entry.get("doneAt")) and (closer := entry.get("doneBy")):
        comments.append(f"closed {end} by {closer}: already done")
    elif kind in NEEDS_ANSWER and named:
        comments.append(
            f'reply with: ensemble send {sender} "<result>" --from {recipient} '
            f"--type result --reply-to {handle}"
        )
    anchor = f" {{#{handle}}}" if named else ""
    trailer = "".join(f"\n\n<!-- {comment} -->" for comment in comments)
    ts = entry["ts"] if is_header(f"## {entry['ts']}") else _UNKNOWN_TIME
    return f"\n## {ts} — {header}{anchor}\n\n{body}{trailer}\n"


def _list_marks(message: Post | Message) -> list[str]:
    """What `inbox` adds to a block. The files leave it out, as protocol v1 fixes their form."""
    work = message.get("work")
    marks = [_fit_comment(f"work: {fact}") for fact in (work if isinstance(work, list) else ())]
    marks += map(_fit_comment, describe_setting(message))
    if message.get("late"):
        marks.append("late: its request had already been ended or moved")
    if message.get("person") and message["from"] != HUMAN:
        marks.append("person: sent under the name of the person who oversees this project")
    return marks


def _fit_comment(text: str) -> str:
    return make_line(text).replace("-->", "--\\>")


def split_blocks(text: str) -> list[str]:
    """Cut a view before each header. The first piece is what precedes them; nothing is lost."""
    first, *rest = text.split("\n## ")
    pieces = [[first]]
    for chunk in rest:
        if is_header("## " + chunk[:8]):
            pieces.append([])
        pieces[-1].append("\n## " + chunk)
    return ["".join(piece) for piece in pieces]


def subtract_blocks(text: str, events: Iterable[Post]) -> tuple[str, list[Post]]:
    """Take each event's block out of a view. Return the text left, and the events not found.

    The Node tool stamps a block a few milliseconds before its event, so times are not compared.
    """
    wanted = _WantedBlocks(events)
    left, kept_from, end = [], 0, 0
    for piece in split_blocks(text):
        start, end = end, end + len(piece)
        dash = piece.find(" — ", 0, piece.find("\n", 1))
        if start < kept_from or dash < 0 or not piece.startswith("\n## "):
            continue
        size = wanted.take(text, start + dash, end)
        if size:
            left.append(text[kept_from:start])
            kept_from = start + dash + size
    left.append(text[kept_from:])
    return "".join(left), list(wanted.missing.values())


class _WantedBlocks:
    """Blocks are found by their text, so that an edited view costs no more than a whole one."""

    def __init__(self, events: Iterable[Post]) -> None:
        self.missing = dict(enumerate(events))
        self._numbers: dict[str, list[int]] = {}
        # A v1 program leaves the headers in a body as they are, so its block can span pieces.
        self._spans: dict[str, set[int]] = {}
        for number, event in reversed(self.missing.items()):
            as_v1 = _render(event, event["body"].strip().replace("\r\n", "\n"))
            for block in {_drop_time(render_view_block(event)), _drop_time(as_v1)}:
                self._numbers.setdefault(block, []).append(number)
                head = split_blocks(block)[0] if "\n## " in block else block
                if head != block:
                    self._spans.setdefault(head, set()).add(len(block))
        self._sizes = set(map(len, self._numbers))

    def take(self, text: str, start: int, end: int) -> int:
        """Strike off the longest block at `start`, in the piece that ends at `end`: its size."""
        for size in sorted(self._spans.get(text[start:end], ()), reverse=True):
            if self._strike(text[start : start + size]):
                return size
        # Some editors drop the last line end of a file.
        if text[end - 1] != "\n" and self._strike(text[start:end] + "\n"):
            return end - start
        while end > start:
            if end - start in self._sizes and self._strike(text[start:end]):
                return end - start
            end = text.rfind("\n", start, end - 1) + 1
        return 0

    def _strike(self, block: str) -> bool:
        numbers = self._numbers.get(block)
        while numbers:
            if self.missing.pop(numbers.pop(), None):
                return True
        return False


def _drop_time(block: str) -> str:
    return block[block.index(" — ") :]
