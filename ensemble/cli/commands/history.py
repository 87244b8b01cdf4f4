"""The listings of protocol v1: `overview`, `messages`, `board`, `timeline` and `audit`."""

from __future__ import annotations

import time

from ensemble.cli.call import Call
from ensemble.cli.spec import ANY_AGENT, JSON, SINCE, command, flag, option
from ensemble.cli.values import parse_limit
from ensemble.core.claims.areas import Area
from ensemble.core.events import is_about_claim, is_well_formed, summarise
from ensemble.core.formats.jsontext import format_json
from ensemble.core.mail.messages import describe_state
from ensemble.core.text import make_line, shorten
from ensemble.ledger.listings import list_events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.core.reports import Message, Overview, TimelineRow

_LIMIT_HELP = "How many of the latest to list; 0 means all."
_LIMIT = option("limit", "--limit", "N", _LIMIT_HELP, "50")


@command(option("limit", "--limit", "N", _LIMIT_HELP, "10"), JSON, ANY_AGENT)
def overview_command(call: Call, limit: str) -> None:
    """Summarise agents, claims, open messages and recent events."""
    overview = call.ledger.overview(parse_limit(limit))
    call.report(overview, map(make_line, _format_overview(overview)))


@command(
    flag("only_open", "--open", "Only those that are not done."), SINCE, _LIMIT, JSON, ANY_AGENT
)
def messages_command(call: Call, only_open: bool, since: str | None, limit: str) -> None:
    """List messages with their state and the start of their text."""
    messages = call.ledger.messages(parse_limit(limit), open=only_open, since=since)
    if call.on_terminal:
        from ensemble.cli.terminal import print_messages

        print_messages(messages, time.time())
    else:
        call.report(messages, map(_format_message, messages))


@command(SINCE, JSON, ANY_AGENT)
def board_command(call: Call, since: str | None) -> None:
    """Print the blackboard."""
    content = call.ledger.board(since=since)
    call.report({"content": content}, [content.removesuffix("\n")])


@command(
    flag("routine", "--all", "Also list ordinary edits and read receipts."),
    SINCE,
    _LIMIT,
    JSON,
    ANY_AGENT,
)
def timeline_command(call: Call, routine: bool, since: str | None, limit: str) -> None:
    """List events, one readable line each."""
    rows = list_events(call.project, parse_limit(limit), since, routine=routine or call.json)
    call.report(rows, (_format_row(_shorten_path(row, call.ledger.root)) for row in rows))


@command(_LIMIT, JSON, ANY_AGENT)
def audit_command(call: Call, limit: str) -> None:
    """Print raw journal records, one JSON object a line."""
    records = call.ledger.audit(parse_limit(limit))
    call.report(records, map(format_json, records))


def _shorten_path(row: TimelineRow, root: str) -> TimelineRow:
    record = row["record"]
    if not (is_well_formed(record) and is_about_claim(record)):
        return row
    area = record.get("area")
    path = Area.from_json(area).label if area else record["path"].removeprefix(root + "/")
    return {**row, "summary": summarise({**record, "path": path})}


def _format_row(row: TimelineRow) -> str:
    return make_line(f"{row['ts'] or '?'} {row['action'] or '?'} — {row['summary']}")


def _format_route(message: Message) -> str:
    return f"{message['from'] or '?'} → {message['to'] or '?'} [{message['type'] or '?'}]"


def _format_message(message: Message) -> str:
    parent = f" reply-to {message['replyTo']}" if message["replyTo"] else ""
    ender = f" done by {message['doneBy']}" if message["doneBy"] else ""
    failed = f" ({describe_state(message)})" if message.get("failed") else ""
    body = f" | {shorten(message['body'])}" if message["body"] else ""
    start = f"{message['messageId']} {message['status']}"
    return make_line(f"{start} — {_format_route(message)}{parent}{ender}{failed}{body}")


def _format_overview(overview: Overview) -> list[str]:
    counts = [
        f"{a['agent']}({a['pending']} total, {a['unread']} unread)" for a in overview["agents"]
    ]
    return [
        f"root: {overview['root']}",
        f"version: {overview['version']}",
        f"agents: {', '.join(counts) or 'none'}",
        f"unread: {', '.join(one['agent'] for one in overview['unread']) or 'none'}",
        f"retained: {', '.join(one['agent'] for one in overview['stale']) or 'none'}",
        f"claims: {len(overview['claims'])}",
        *(f"  - {claim['agent']}: {claim['path']}" for claim in overview["claims"]),
        f"open messages: {len(overview['openMessages'])}",
        *(
            f"  - {one['messageId']}: {_format_route(one)} {one['status']}"
            for one in overview["openMessages"]
        ),
        "recent:",
        *(f"  - {_format_row(row)}" for row in overview["recent"]),
    ]
