"""The report of `resume` as text: what matters most first, within a size that a minute reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ensemble.core.changes.steps import GUESS_REMARK
from ensemble.core.claims.claim import describe_terms
from ensemble.core.claims.entries import ClaimReport
from ensemble.core.formats.times import format_age
from ensemble.core.limits import RESUME_CHARS_MAX
from ensemble.core.mail.tasks import LEFT
from ensemble.core.recall.endings import LastWord
from ensemble.core.reports import NextStep, StoryEntry
from ensemble.core.text import make_harmless, make_line, shorten
from ensemble.ledger.recap import FinishedWork, Recap, Traces
from ensemble.needs.rules.phrases import phrase_need, phrase_remedy
from ensemble.needs.rules.shapes import Need

_LINE_CHARS = 300
_SUBJECT_CHARS = 120
_OUTCOME_CHARS = 280
_LAST_WORD_CHARS = 700
_LISTED_MAX = 6
# Room for the headings, and for the line that says what was left out.
_FRAME_CHARS = 500


class _Item(NamedTuple):
    """A line of ours, and below it quotations: each a label, the words, and how many to show."""

    title: str
    quotes: Sequence[tuple[str, str, int]] = ()
    facts: Sequence[str] = ()


class _Section(NamedTuple):
    """`share` is the part of the room that it may take before the others have had theirs."""

    heading: str
    noun: str
    share: float
    items: Sequence[_Item]


def format_recap(recap: Recap, now: float, *, markdown: bool, whole: bool) -> Iterator[str]:
    sections = [
        one
        for one in _Teller(recap, now, whole).list_sections()
        if one.items or one.heading == "Next"
    ]
    blocks = [[_render(item, markdown, whole) for item in one.items] for one in sections]
    counts = [len(one) for one in blocks] if whole else _share_room(sections, blocks)
    for at, (section, own, count) in enumerate(zip(sections, blocks, counts, strict=True)):
        yield from [""] if at else []
        yield f"## {section.heading}\n" if markdown else f"{section.heading}:"
        yield from own[:count] if own else ["- nothing else" if at else "- nothing"]
    missing = [
        f"{len(own) - count} {section.noun}"
        for section, own, count in zip(sections, blocks, counts, strict=True)
        if count < len(own)
    ]
    if not whole and any(_is_cut(item) for section in sections for item in section.items):
        missing.append("the ends of long texts")
    if missing:
        yield f"\nLeft out: {', '.join(missing)}. For everything: ensemble resume --all"


def _is_cut(item: _Item) -> bool:
    lines = ((make_line(one), _LINE_CHARS) for one in (item.title, *item.facts))
    texts = (*lines, *((words, chars_max) for _, words, chars_max in item.quotes))
    return any(len(shorten(text, chars_max + 1)) > chars_max for text, chars_max in texts)


def _share_room(sections: Sequence[_Section], blocks: Sequence[Sequence[str]]) -> list[int]:
    """Give each section its share, and what is then left to the first that want more."""
    total = left = RESUME_CHARS_MAX - _FRAME_CHARS
    counts = [0] * len(sections)
    for is_first_round in (True, False):
        for at, section in enumerate(sections):
            room = min(left, int(total * section.share)) if is_first_round else left
            for block in blocks[at][counts[at] :]:
                if len(block) >= room:
                    break
                room, left = room - len(block) - 1, left - len(block) - 1
                counts[at] += 1
    return counts


def _render(item: _Item, markdown: bool, whole: bool) -> str:
    def spell(text: str) -> str:
        line = make_line(text) if whole else shorten(make_line(text), _LINE_CHARS)
        return "".join("\\" + c if c in "\\`*[]<>&~" else c for c in line) if markdown else line

    lines = [f"- {spell(item.title)}"]
    for label, words, chars_max in item.quotes:
        text = make_harmless(words.strip())
        rows = text.split("\n") if whole else [shorten(text, chars_max)]
        if text and label and not (markdown or whole):
            lines.append(f"  {label}: | {rows[0]}")
        elif text:
            lines += [f"  {label}:"] if label else []
            # An indented code block has no closing mark for a body to forge.
            code = ["", *(f"      {row}" for row in rows), ""]
            lines += code if markdown else [f"  | {row}" for row in rows]
    return "\n".join([*lines, *(f"  {spell(fact)}" for fact in item.facts)])


class _Teller:
    def __init__(self, recap: Recap, now: float, whole: bool) -> None:
        self._recap = recap
        self._now = now
        self._whole = whole
        self._last_words = {one["about"]: one for one in recap["lastWords"] if one["about"]}

    def list_sections(self) -> list[_Section]:
        recap = self._recap
        raised = {need.get("messageId") for need in recap["needs"]}
        open_ids = {step["messageId"] for step in recap["next"]}
        ended = {one["messageId"] for one in recap["finished"]}
        needs = [*map(self._tell_need, recap["needs"])]
        steps = [
            self._tell_step(one)
            for one in reversed(recap["next"])
            if self._whole or one["messageId"] not in raised
        ]
        outcomes = [one["outcome"] for one in recap["finished"] if one["typed"]]
        told = [*outcomes, *(one["lastWord"] or "" for one in recap["underWay"].values())]
        # A team's last word on a typed task is the task's own.
        starts = {words[:_SUBJECT_CHARS] for words in told}
        teams = [
            self._tell_team(one)
            for one in reversed(recap["lastWords"])
            if not one["about"] and one["body"][:_SUBJECT_CHARS] not in starts
        ]
        loose = [_Item(one["agent"], (), self._list_traces(one)) for one in recap["loose"]]
        unresolved = [one for one in recap["unresolved"] if one["messageId"] not in open_ids]
        results = [one for one in recap["results"] if self._whole or one["about"] not in ended]
        return [
            _Section("Needs you", "needs", 0.25, needs),
            _Section("Next", "open requests", 0.17, steps),
            _Section("Unresolved", "open questions", 0.05, self._tell_entries(unresolved)),
            _Section(
                "Finished",
                "earlier endings",
                0.3,
                [*map(self._tell_ending, reversed(recap["finished"]))],
            ),
            _Section("Other work", "agents' other work", 0.04, loose),
            _Section("Last words", "last words", 0.08, teams),
            _Section("Results", "results", 0.05, self._tell_entries(results)),
            _Section("Owned", "claims", 0.03, [*map(_tell_claim, recap["owned"])]),
            _Section("Notes", "notes", 0.03, self._tell_entries(recap["notes"])),
        ]

    def _tell_need(self, need: Need) -> _Item:
        message_id = need.get("messageId") or ""
        work, reason = self._recap["underWay"].get(message_id), need.get("reason")
        asked = [("task", need["text"], _SUBJECT_CHARS)] if work and reason else []
        words = [
            one
            for one in self._quote_last_word(message_id, "")
            if self._whole or shorten(one[1], _LINE_CHARS) != shorten(reason or "", _LINE_CHARS)
        ]
        facts = [*(self._list_traces(work) if work else ()), phrase_remedy(need)]
        return _Item(" ".join(phrase_need(need).split()), [*asked, *words], facts)

    def _list_traces(self, work: Traces) -> list[str]:
        left, branch = work["uncommitted"], f" on {work['branch']}" * bool(work["branch"])
        commits = work["commits"] if self._whole else work["commits"][-_LISTED_MAX:]
        earlier = len(work["commits"]) - len(commits)
        changed = [one["path"] for one in work["files"]]
        is_all_left = bool(left) and set(left) == set(changed)
        mark = f" (uncommitted{branch})" * is_all_left
        return [
            *(line + mark for line in self._list("changed", changed)),
            *[f"{earlier} earlier commits"] * bool(earlier),
            *(
                f"commit {one['id'][:7]}{branch}: {shorten(one['subject'], _SUBJECT_CHARS)}"
                for one in commits
            ),
            *self._list(f"uncommitted{branch}", [] if is_all_left else left),
            *[GUESS_REMARK] * work["guessed"],
        ]

    def _tell_time(self, ts: str) -> str:
        return ts if self._whole else format_age(ts, self._now)

    def _list(self, label: str, names: Sequence[str]) -> list[str]:
        shown = names if self._whole else names[:_LISTED_MAX]
        more = f" and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
        return [f"{label}: {', '.join(shown)}{more}"] if names else []

    def _quote_last_word(self, about: str | None, after: str) -> list[tuple[str, str, int]]:
        word = self._last_words.get(about or "")
        if word is None or word["ts"] < after:
            work = self._recap["underWay"].get(about or "")
            words = work["lastWord"] if work else None
            return [("last word", words, _OUTCOME_CHARS)] if words else []
        return [(f"last word of {word['from']}", word["body"], _LAST_WORD_CHARS)]

    def _tell_step(self, step: NextStep) -> _Item:
        subject = self._recap["goals"].get(step["messageId"]) or step["body"] or ""
        work = self._recap["underWay"].get(step["messageId"])
        return _Item(
            f"{step['agent']}: {step['action']}",
            [("", subject, _SUBJECT_CHARS), *self._quote_last_word(step["messageId"], "")],
            [*(self._list_traces(work) if work else ()), *self._list("holding", step["paths"])],
        )

    def _tell_ending(self, ending: FinishedWork) -> _Item:
        route = f"{ending['from']} → {ending['to']}"
        paths = {one["path"] for one in ending["files"]}
        pointers = [one for one in ending["pointers"] if one not in paths]
        state = "left unfinished" if ending["state"] == LEFT else ending["state"]
        # A lead's own result is the better account of the end, unless it has spoken since.
        last_word = self._quote_last_word(
            ending["messageId"], ending["ts"] if ending["outcome"] else ""
        )
        return _Item(
            f"{state} {ending['messageId']} {route}, {self._tell_time(ending['ts'])}",
            [
                ("", ending["body"], _SUBJECT_CHARS),
                ("outcome", ending["outcome"], _OUTCOME_CHARS),
                *last_word,
            ],
            [*self._list("pointers", pointers), *self._list_traces(ending)],
        )

    def _tell_team(self, word: LastWord) -> _Item:
        title = f"{word['from']}, {self._tell_time(word['ts'])}"
        return _Item(title, [("", word["body"], _LAST_WORD_CHARS)])

    def _tell_entries(self, entries: Sequence[StoryEntry]) -> list[_Item]:
        return [*map(self._tell_entry, reversed(entries))]

    def _tell_entry(self, entry: StoryEntry) -> _Item:
        route = f"{entry['from']} → {entry['to']}" if entry["to"] else entry["from"]
        facts = [
            "failed" if entry.get("failed") else None,
            f"mirrored {entry.get('kind')}" if entry.get("mirrored") else None,
            f"about {entry['about']}" if entry["about"] else None,
            self._tell_time(entry["ts"]),
        ]
        title = f"{entry['messageId'] or ''} {route} ({', '.join(filter(None, facts))})".lstrip()
        pointers = self._list("pointers", entry.get("pointers", []))
        return _Item(title, [("", entry["body"], _OUTCOME_CHARS)], pointers)


def _tell_claim(claim: ClaimReport) -> _Item:
    terms = describe_terms(claim)
    return _Item(f"{claim['label']}: {claim['agent']}" + (f" ({terms})" if terms else ""))
