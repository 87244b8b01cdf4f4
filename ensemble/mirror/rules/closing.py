"""What a closing message leaves on the ledger: never more than a few notes."""

from __future__ import annotations

import re

from ensemble.mirror.rules.entries import Milestone
from ensemble.mirror.rules.kinds import ASKING_KINDS, LAST_WORD
from ensemble.mirror.rules.team import DROP, MIRROR, Decision, Judged, Section, Team, join_sections

_REPORT_KINDS = ("result", "claim", "run")
# An address, or a commit's id.
_HAS_PROOF = re.compile(r"https?://|\b(?=[a-f]{0,39}\d)[\da-f]{7,40}\b")


def judge_acceptance(team: Team, text: str, source: str) -> list[Judged]:
    """Of a lead that has only read a handoff, nothing counts but its saying that it takes it."""
    taking = [one for one in team.read(text) if one[0][:2] == (MIRROR, "accept")]
    return _make_note(taking, source, None)


def judge_closing(
    team: Team, text: str, source: str, about: str | None, *, is_last: bool
) -> list[Judged]:
    """Keep a last word whole, and of any other message the sections that are milestones.

    What the lead asks gets a note of its own, since that lapses when the person answers.
    """
    sections = [_demote_progress(team, one) for one in team.read(text)]
    kept = [one for one in sections if one[0].decision == MIRROR]
    asks = _make_note([one for one in kept if one[0].kind in ASKING_KINDS], source, about)
    dropped = [decision for decision, _ in sections if decision.decision == DROP]
    if not is_last:
        news = [one for one in kept if one[0].kind not in ASKING_KINDS]
        return [*_make_note(news, source, about), *asks, *((one, None) for one in dropped)]
    last = team.judge_event(
        "event:last-word", Milestone(LAST_WORD, None, text, source, about=about)
    )
    for decision in (last[0], *dropped):
        if decision.decision == DROP and decision.rule.startswith("user:"):
            # The words are kept whole or not at all. A rule for last words alone spares the rest.
            is_spared = decision.kind == LAST_WORD and team.drops_kind(LAST_WORD)
            rest = judge_closing(team, text, source, about, is_last=False) if is_spared else []
            return [*rest, (Decision(DROP, LAST_WORD, decision.rule), None)]
    return [*asks, last]


def _demote_progress(team: Team, section: Section) -> Section:
    """What a teammate has done is the team's business, until there is something to point to."""
    decision, text = section
    is_report = decision.rule == "classifier:milestone" and decision.kind in _REPORT_KINDS
    if is_report and team.names_teammate(text) and not _HAS_PROOF.search(text):
        return Decision(DROP, "teammate", "structure:about-teammate"), text
    return section


def _make_note(sections: list[Section], source: str, about: str | None) -> list[Judged]:
    if not sections:
        return []
    decision, text = join_sections(sections)
    return [(decision, Milestone(decision.kind, None, text, source, about=about))]
