"""The order of the filter: who speaks to whom, then the user's rules, then the classifier."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from ensemble.core.mail.messages import GONE_KIND
from ensemble.core.names import HUMAN
from ensemble.core.secrets import redact
from ensemble.mirror.rules.classifier import classify
from ensemble.mirror.rules.document import split_paragraphs, split_sections
from ensemble.mirror.rules.entries import Milestone
from ensemble.mirror.rules.kinds import MILESTONE_KINDS
from ensemble.mirror.rules.model import Model
from ensemble.mirror.rules.user_rules import Rule, find_rule
from ensemble.runtimes import RUNTIME_NAMES

DEFAULT_LEAD = "team-lead"
MIRROR = "mirror"
DROP = "drop"
SECTIONS_MAX = 200
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# A message with several kinds of milestone takes the first of these that it has.
_WEIGHTIEST_KINDS = ("blocker", "question", "finish", "result", "fact")


class Decision(NamedTuple):
    """Whether to `mirror` or `drop` a message, what kind it is, and which rule said so."""

    decision: str
    kind: str
    rule: str


Section: TypeAlias = tuple[Decision, str]
Judged: TypeAlias = tuple[Decision, Milestone | None]

FROM_TEAMMATE = Decision(DROP, "teammate", "structure:from-teammate")
TO_TEAMMATE = Decision(DROP, "teammate", "structure:to-teammate")
_EMPTY = Decision(DROP, "narration", "structure:empty")


def join_sections(sections: Sequence[Section]) -> Section:
    """Make one entry of what was kept from a message."""
    decisions = [decision for decision, _ in sections]
    weighty = (one for kind in _WEIGHTIEST_KINDS for one in decisions if one.kind == kind)
    return next(weighty, decisions[0]), "\n\n".join(text for _, text in sections)


class Team:
    """A lead, its teammates and those outside. Names ignore case.

    Neither `teammates` nor `own_names` are ever outside, even where a ledger agent or a runtime
    has the same name. `load_model` is called only when there is text to classify.
    """

    def __init__(
        self,
        lead: str,
        load_model: Callable[[], Model],
        rules: Sequence[Rule] = (),
        *,
        teammates: Iterable[str] = (),
        own_names: Iterable[str] = (),
    ) -> None:
        self.lead = lead
        self._lead_key = _fold(lead)
        self._load_model = load_model
        self._rules = rules
        self._teammates = set(map(_fold, teammates))
        self._insiders = {self._lead_key, *self._teammates, *map(_fold, own_names)}
        self._outsiders: dict[str, str] = {}
        self.admit_outsiders([HUMAN, *RUNTIME_NAMES])

    def admit_outsiders(self, names: Iterable[str]) -> None:
        spelled = {name.casefold(): name for name in names}
        self._outsiders.update({key: spelled[key] for key in spelled.keys() - self._insiders})

    def notice_sender(self, sender: str) -> None:
        """Take whoever speaks within the team for a teammate, even a ledger agent's namesake."""
        key = _fold(sender)
        if key not in self._insiders and key not in (HUMAN, *RUNTIME_NAMES):
            self._insiders.add(key)
            self._teammates.add(key)
            self._outsiders.pop(key, None)

    def find_outsider(self, name: str | None) -> str | None:
        """Give the name as the ledger spells it, if it is outside the team."""
        return self._outsiders.get(_fold(name or ""))

    def decide(self, sender: str, recipient: str | None, text: str) -> Section:
        """Judge one message, and give what is to be kept of it.

        Mail is kept whole or not at all. Of words in the lead's own session, which have no
        `recipient`, the sections that are milestones are kept.
        """
        addressed = bool(_fold(recipient or ""))
        if _fold(sender) != self._lead_key:
            return FROM_TEAMMATE, ""
        if addressed and not self.find_outsider(recipient):
            return TO_TEAMMATE, ""
        text = text.strip()
        if not text:
            return _EMPTY, ""
        is_one_paragraph = "\n" not in text or not _BLANK_LINE.search(text)
        if is_one_paragraph or addressed or self._rules:
            whole = self._decide_section(text, addressed)
            is_delivered = addressed and whole.decision == MIRROR
            if is_one_paragraph or is_delivered or whole.rule.startswith("user:"):
                return whole, text
        sections = self.read(text, addressed=addressed)
        kept = [one for one in sections if one[0].decision == MIRROR]
        if not kept:
            return (sections[0][0] if sections else _EMPTY), ""
        decision, joined = join_sections(kept)
        return decision, text if addressed else joined

    def judge(self, sender: str, recipient: str | None, text: str, source: str) -> Judged:
        decision, kept = self.decide(sender, recipient, text)
        if decision.decision == DROP:
            return decision, None
        return decision, Milestone(decision.kind, self.find_outsider(recipient), kept, source)

    def read(self, text: str, *, addressed: bool = False) -> list[Section]:
        """Judge each section of the lead's words."""
        # A key may span blank lines, and no pattern would know a part of it.
        sections = split_sections(redact(text))[-SECTIONS_MAX:]
        return [(self._decide_section(one, addressed), one) for one in sections]

    def judge_event(self, rule: str, entry: Milestone) -> Judged:
        """What has happened is a milestone by its nature, unless a user's rule drops it."""
        kind = "blocker" if entry.kind == GONE_KIND else entry.kind
        found = find_rule(self._rules, self.lead, kind, entry.text)
        if found and not found.keep:
            return Decision(DROP, entry.kind, f"user:{found.name}"), None
        return Decision(MIRROR, entry.kind, rule), entry

    def names_teammate(self, text: str) -> bool:
        """A teammate that was spawned as `red-kite` is also called `Red Kite`, or just `Red`."""
        words = set(re.findall(r"[\w-]+", text))
        return not self._teammates.isdisjoint(map(_fold, words)) or any(
            name.partition("-")[0].capitalize() in words for name in self._teammates
        )

    def drops_kind(self, kind: str) -> bool:
        """Tell whether a rule drops that kind by name, whatever the words."""
        return any(kind in one.kinds and not (one.keep or one.phrases) for one in self._rules)

    def _decide_section(self, text: str, addressed: bool) -> Decision:
        reading = classify(self._load_model(), text, addressed=addressed, teammates=self._teammates)
        if rule := self._find_rule(reading.kind, text):
            kind = reading.milestone_kind if rule.keep and not rule.kinds else reading.kind
            return Decision(MIRROR if rule.keep else DROP, kind, f"user:{rule.name}")
        is_kept = reading.kind in MILESTONE_KINDS
        return Decision(MIRROR if is_kept else DROP, reading.kind, reading.rule)

    def _find_rule(self, kind: str, text: str) -> Rule | None:
        """`^` and `$` hold at the ends of each paragraph too."""
        if not self._rules:
            return None
        return find_rule(self._rules, self.lead, kind, text, *split_paragraphs(text))


def _fold(name: str) -> str:
    return name.strip().casefold()
