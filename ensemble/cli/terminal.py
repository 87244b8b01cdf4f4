"""Tables and progress, for a terminal only. Every cell is plain text, never markup."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from ensemble.cli.screen import draw_needs
from ensemble.core.claims.claim import describe_terms
from ensemble.core.claims.entries import ClaimEntry
from ensemble.core.formats.times import format_age
from ensemble.core.mail.messages import describe_state
from ensemble.core.reports import Message
from ensemble.core.text import make_line, shorten
from ensemble.dashboard.rules.shapes import Standing
from ensemble.dashboard.rules.summary import FULL, list_work_lines


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold", no_wrap=column == "Id")
    for row in rows:
        table.add_row(*(Text(make_line(str(cell))) for cell in row))
    Console().print(table if table.row_count else Text(empty, style="dim"))


def print_claims(claims: Mapping[str, ClaimEntry], root: str, now: float) -> None:
    rows = (
        (
            path.removeprefix(root + "/"),
            holder["agent"],
            format_age(holder["since"], now),
            describe_terms(holder),
        )
        for path, entry in claims.items()
        for holder in entry.get("holders", [entry])
    )
    print_table(("Claim", "Held by", "Since", "Terms"), rows, "No claims.")


def print_standing(standing: Standing) -> None:
    lines = (make_line(line) for line in list_work_lines(standing, "", FULL))
    work = [Text(line, "" if line.startswith(" ") else "bold") for line in lines]
    # Wrapping is left to the terminal, so that a command can be copied whole.
    Console().print(*work, "", *draw_needs(standing), sep="\n", soft_wrap=True)


def print_messages(messages: Iterable[Message], now: float) -> None:
    rows = (
        (
            one["messageId"],
            f"{one['from'] or '?'} → {one['to'] or '?'}",
            f"{one['type'] or '?'}, {describe_state(one)}",
            format_age(one["ts"], now),
            shorten(one["body"] or ""),
        )
        for one in messages
    )
    print_table(("Id", "Route", "State", "Sent", "Text"), rows, "No messages.")


def start_progress() -> Callable[[int, int], None]:
    """Give a function that shows bytes done of bytes in all, and clears the bar at the end."""
    progress = Progress(console=Console(stderr=True), transient=True)
    task = progress.add_task("Rebuilding the index")

    def show(done: int, total: int) -> None:
        progress.start()
        progress.update(task, completed=done, total=total)
        if done >= total:
            progress.stop()

    return show
