"""Mail and notes as the Markdown blocks of protocol v1."""

from __future__ import annotations

from ensemble.core.messages import NEEDS_ANSWER
from ensemble.core.text import make_harmless, make_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

    from ensemble.core.records import Event

BOARD_TITLE = "# pi-ensemble blackboard\n\nNotes for every agent on this project, oldest first.\n"
_OWN_MARKS = ("# inbox:", "<!-- reply", "<!-- cleared", "<!-- closed", "<!-- ref", "<!-- about")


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


def render_block(entry: Mapping[str, Any]) -> str:
    """Render a send event, a note event or a message record.

    Control codes are kept: pass the result through `make_harmless` before a file or a terminal.
    """
    return _render(entry, defuse(entry["body"].strip()))


def render_view_block(event: Event) -> str:
    return make_harmless(render_block(event))


def _render(entry: Mapping[str, Any], body: str) -> str:
    sender, recipient, kind = entry["from"], entry.get("to"), entry.get("type") or "note"
    handle = entry.get("messageId") or "@"
    named = not handle.startswith("@")
    header = f"{sender} → {recipient} [{kind}]" if recipient else f"{sender} [{kind}]"
    comments = [f"ref: {_fit_comment(ref)}" for ref in entry.get("refs") or ()]
    if entry.get("replyTo"):
        comments.append(f"reply-to: {entry['replyTo']}")
    if entry.get("about"):
        comments.append(f"about: {entry['about']}")
    if entry.get("mirrored"):
        comments.append("mirrored")
    if kind in NEEDS_ANSWER and entry.get("doneAt"):
        comments.append(f"closed {entry['doneAt']} by {entry['doneBy']}: already done")
    elif kind in NEEDS_ANSWER and named:
        comments.append(
            f'reply with: ensemble send {sender} "<result>" --from {recipient} '
            f"--type result --reply-to {handle}"
        )
    anchor = f" {{#{handle}}}" if named else ""
    trailer = "".join(f"\n\n<!-- {comment} -->" for comment in comments)
    return f"\n## {entry['ts']} — {header}{anchor}\n\n{body}{trailer}\n"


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


def subtract_blocks(text: str, events: Iterable[Event]) -> tuple[str, list[Event]]:
    """Take each event's block out of a view. Return the text left, and the events not found.

    The Node tool stamps a block a few milliseconds before its event, so times are not compared.
    """
    wanted: dict[str, list[Event]] = {}
    for event in events:
        header = _drop_time(_render(event, "")).partition("\n")[0]
        wanted.setdefault(header, []).append(event)
    for waiting in wanted.values():
        waiting.reverse()
    left, kept_from, position = [], 0, text.find("\n## ")
    while position >= 0:
        line_end = text.find("\n", position + 1)
        dash = text.find(" — ", position, line_end)
        waiting = wanted.get(text[dash:line_end], []) if 0 <= dash < line_end else []
        end = _take_match(text, dash, waiting)
        if end:
            left.append(text[kept_from:position])
            kept_from = end
        position = text.find("\n## ", end or position + 1)
    left.append(text[kept_from:])
    return "".join(left), [event for waiting in wanted.values() for event in reversed(waiting)]


def _take_match(text: str, position: int, waiting: list[Event]) -> int:
    for at in range(len(waiting) - 1, -1, -1):
        event = waiting[at]
        as_v1 = _render(event, event["body"].strip().replace("\r\n", "\n"))
        for block in (_drop_time(render_view_block(event)), _drop_time(as_v1)):
            if text.startswith(block, position):
                del waiting[at]
                return position + len(block)
    return 0


def _drop_time(block: str) -> str:
    return block[block.index(" — ") :]
