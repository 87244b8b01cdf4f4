"""`ensemble resume`."""

from __future__ import annotations

from collections.abc import Iterator

from ensemble.cli.call import Call
from ensemble.cli.spec import JSON, command, flag, option
from ensemble.core.claim_records import ClaimReport
from ensemble.core.claims import describe_terms
from ensemble.core.errors import EnsembleError
from ensemble.core.records import NextStep, Story, StoryEntry
from ensemble.core.text import make_harmless, make_line

_FORMATS = ("text", "markdown", "md", "json")


@command(
    option(
        "agent", "--agent --from", "NAME", "Only the work that this agent asked for or was given."
    ),
    option("form", "--format", "FORMAT", "text, markdown or json.", "text"),
    flag("markdown", "--markdown", "The same as --format markdown."),
    JSON,
)
def resume_command(call: Call, agent: str | None, form: str, markdown: bool) -> None:
    """Tell the story so far: what was asked, owned, found and left open, and who goes on."""
    form = form.lower()
    if form not in _FORMATS:
        raise EnsembleError(
            "bad_format",
            f"Unknown format: {form!r}.",
            hint="Use --format text, markdown or json.",
            value=form,
        )
    story = call.ledger.resume(agent=agent)
    call.json = call.json or form == "json"
    call.report(story, _format_story(story, markdown or form in ("markdown", "md")))


def _format_story(story: Story, markdown: bool) -> Iterator[str]:
    def tell(entries: list[StoryEntry]) -> list[tuple[str, str]]:
        return [(_title_entry(one), one["body"]) for one in entries]

    sections = {
        "Requested": tell(story["requested"]),
        "Owned": [(_title_claim(one), "") for one in story["owned"]],
        "Results": tell(story["results"]),
        "Unresolved": tell(story["unresolved"]),
        "Notes": tell(story["notes"]),
        "Next": [(_title_step(one), "") for one in story["next"]],
    }
    for at, (heading, items) in enumerate(sections.items()):
        yield from [""] if at else []
        yield f"## {heading}\n" if markdown else f"{heading}:"
        for title, body in items:
            line = make_line(title)
            yield f"- {_escape_markdown(line) if markdown else line}"
            if body:
                yield from _quote(make_harmless(body.strip()), markdown)
        yield from [] if items else ["- nothing"]


def _quote(body: str, markdown: bool) -> list[str]:
    if not markdown:
        return [f"  | {line}" for line in body.split("\n")]
    # An indented code block has no closing mark for a body to forge.
    return ["", *(f"      {line}" for line in body.split("\n")), ""]


def _escape_markdown(line: str) -> str:
    return "".join("\\" + char if char in "\\`*[]<>&~" else char for char in line)


def _title_entry(item: StoryEntry) -> str:
    route = f"{item['from']} → {item['to']}" if item["to"] else item["from"]
    facts = [
        item.get("type"),
        item.get("state") or ("failed" if item.get("failed") else None),
        f"mirrored {item.get('kind')}" if item.get("mirrored") else None,
        f"about {item['about']}" if item["about"] else None,
        item["ts"],
    ]
    pointers = f": {', '.join(item['pointers'])}" if item.get("pointers") else ""
    return (
        f"{item['messageId'] or ''} {route} ({', '.join(filter(None, facts))}){pointers}".lstrip()
    )


def _title_claim(claim: ClaimReport) -> str:
    terms = describe_terms(claim)
    return f"{claim['label']}: {claim['agent']}" + (f" ({terms})" if terms else "")


def _title_step(step: NextStep) -> str:
    paths = f", holding {', '.join(step['paths'])}" if step["paths"] else ""
    return f"{step['agent']}: {step['action']}{paths}. See: {step['command']}"
