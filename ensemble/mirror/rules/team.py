"""Who is on a team and who is outside it, which the filter needs to know for each message."""

from __future__ import annotations

from ensemble.core.names import HUMAN
from ensemble.mirror.rules.decision import DROP, MIRROR, Decision, decide, find_rule
from ensemble.mirror.rules.entries import Milestone
from ensemble.runtimes import RUNTIME_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from ensemble.mirror.rules.user_rules import Rule

DEFAULT_LEAD = "team-lead"


class Team:
    """`insiders` are never outside, even where a ledger agent or a runtime has the same name."""

    def __init__(self, lead: str, rules: Sequence[Rule] = (), insiders: Iterable[str] = ()) -> None:
        self.lead = lead
        self._rules = rules
        self._insiders = {name.casefold() for name in insiders}
        self._outsiders: dict[str, str] = {}
        self.admit_outsiders([HUMAN, *RUNTIME_NAMES])

    def admit_outsiders(self, names: Iterable[str]) -> None:
        spelled = {name.casefold(): name for name in names}
        self._outsiders.update({key: spelled[key] for key in spelled.keys() - self._insiders})

    def notice_sender(self, sender: str) -> None:
        """Take a ledger agent's namesake for a teammate once it speaks within the team."""
        key = sender.strip().casefold()
        if key in self._outsiders and key not in (HUMAN, *RUNTIME_NAMES):
            self._insiders.add(key)
            del self._outsiders[key]

    def find_outsider(self, name: str | None) -> str | None:
        """Give the name as the ledger spells it, if it is outside the team."""
        return self._outsiders.get((name or "").strip().casefold())

    def decide(self, sender: str, recipient: str | None, text: str) -> Decision:
        outsider = self.find_outsider(recipient)
        outside = [outsider] if outsider else []
        return decide(sender, recipient, text, lead=self.lead, outside=outside, rules=self._rules)

    def judge(
        self, sender: str, recipient: str | None, text: str, source: str
    ) -> tuple[Decision, Milestone | None]:
        decision = self.decide(sender, recipient, text)
        if decision.decision == DROP:
            return decision, None
        return decision, Milestone(decision.kind, self.find_outsider(recipient), text, source)

    def judge_event(self, rule: str, entry: Milestone) -> tuple[Decision, Milestone | None]:
        """An event of the runtime is a milestone by its nature, unless a user's rule drops it."""
        found = find_rule(self._rules, self.lead, entry.kind, entry.text)
        if found and not found.keep:
            return Decision(DROP, entry.kind, f"user:{found.name}"), None
        return Decision(MIRROR, entry.kind, rule), entry
