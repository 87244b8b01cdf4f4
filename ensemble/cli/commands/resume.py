"""`ensemble resume`."""

from __future__ import annotations

import time

from ensemble.cli.call import Call
from ensemble.cli.spec import JSON, SINCE, command, flag, option
from ensemble.cli.story import format_recap
from ensemble.core.errors import EnsembleError

_FORMATS = ("text", "markdown", "md", "json")


@command(
    option(
        "agent", "--agent --from", "NAME", "Only the work that this agent asked for or was given."
    ),
    SINCE,
    flag("whole", "--all", "Leave nothing out, and show every text in full."),
    option("form", "--format", "FORMAT", "text, markdown or json.", "text"),
    flag("markdown", "--markdown", "The same as --format markdown."),
    JSON,
)
def resume_command(
    call: Call, agent: str | None, since: str | None, whole: bool, form: str, markdown: bool
) -> None:
    """Tell what needs doing, and what finished or failed lately."""
    form = form.lower()
    if form not in _FORMATS:
        raise EnsembleError(
            "bad_format",
            f"Unknown format: {form!r}.",
            hint="Use --format text, markdown or json.",
            value=form,
        )
    recap = call.ledger.resume(agent=agent, since=since)
    call.json = call.json or form == "json"
    markdown = markdown or form in ("markdown", "md")
    call.report(recap, format_recap(recap, time.time(), markdown=markdown, whole=whole))
