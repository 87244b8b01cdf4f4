"""Promise 9 in the simulation's own words. It imports nothing from the product.

It knows only what the actors did and what their hooks told them, never what the ledger holds.
"""

from dataclasses import dataclass, field

ACK_SECONDS = 600
SILENCE_SECONDS = 1800
PERSON = ("human", "dev")
ANYONE = "anyone"
SESSION_NEEDS = {"permission", "error", "capped", "absent"}
STALL_NEEDS = {"stalled", "overdue", "untaken"}


class BrokenPromise(AssertionError):
    pass


@dataclass
class Actor:
    """`state` is working, resting, asking, broken or dead. One without hooks is always working."""

    name: str
    stirred_at: float
    has_hooks: bool = True
    state: str = "working"
    has_helpers: bool = False
    # The last time that something was addressed to it, which may yet get it going.
    addressed_at: float = 0.0
    started_at: float = 0.0


@dataclass
class Ask:
    id: str
    kind: str
    sender: str
    worker: str
    sent_at: float
    after: list["Ask"] = field(default_factory=list)
    is_seen: bool = False
    is_acked: bool = False
    # done, failed or cancelled
    ending: str | None = None
    is_held: bool = False


class Oracle:
    def __init__(self, actors, asks, now, needs):
        self.actors, self.asks, self.now, self.needs = actors, asks, now, needs
        self.open = [ask for ask in asks if not ask.ending]

    def check(self):
        for ask in self.open:
            if not self._is_accounted_for(ask, set()):
                self._fail(f"nobody is told that this does not move: {ask}", ask.worker)
        for need in self.needs:
            if need["kind"] in STALL_NEEDS:
                ask = next((one for one in self.open if one.id == need["messageId"]), None)
                if ask is None or self._surely_moves(ask):
                    self._fail(f"a false need for {ask}: {need}", need["agent"])
        for kind, state in (("permission", "asking"), ("error", "broken")):
            shown = sorted(need["agent"] for need in self.needs if need["kind"] == kind)
            due = sorted(name for name, actor in self.actors.items() if actor.state == state)
            # Once a broken agent's work was called off or moved, nothing waits for it.
            ended = {ask.worker for ask in self.asks if ask.ending == "cancelled"}
            excused = ended - {ask.worker for ask in self.open} if state == "broken" else set()
            if shown != [name for name in due if name in shown or name not in excused]:
                self._fail(f"{due} are {state}, but {shown} are shown so", None)
        if len({need["id"] for need in self.needs}) < len(self.needs):
            self._fail("two needs share an id", None)

    def _fail(self, text, name):
        raise BrokenPromise(f"{text}\nat {self.now}, {self.actors.get(name)}\nneeds: {self.needs}")

    def _is_shown(self, ask):
        return any(
            need.get("messageId") == ask.id
            or (need["kind"] in SESSION_NEEDS and need["agent"] == ask.worker and not ask.is_held)
            for need in self.needs
        )

    def _is_at_work(self, actor):
        is_busy = actor.state == "working" or (actor.state == "resting" and actor.has_helpers)
        return is_busy and self.now - actor.stirred_at < SILENCE_SECONDS

    def _is_young(self, moment):
        return self.now - moment < ACK_SECONDS

    def _is_accounted_for(self, ask, passed):
        """The person is shown it, it can end without them, or it waits for one of those."""
        if self._is_shown(ask):
            return True
        if ask.id in passed or ask.worker in PERSON:
            return False
        passed.add(ask.id)
        if ask.is_held:
            if any(one.ending in ("failed", "cancelled") for one in ask.after):
                return False
            return any(self._is_accounted_for(one, passed) for one in ask.after if not one.ending)
        if not ask.is_seen and self._is_young(ask.sent_at):
            return True
        actor = self.actors.get(ask.worker)
        if actor is None or actor.state not in ("working", "resting"):
            return False
        if self._is_at_work(actor) or self._is_young(actor.addressed_at):
            return True
        awaited = [one for one in self.open if one.sender == actor.name]
        return ask.is_seen and any(self._is_accounted_for(one, passed) for one in awaited)

    def _surely_moves(self, ask):
        if ask.is_held or (not ask.is_seen and self._is_young(ask.sent_at)):
            return True
        actor = self.actors.get(ask.worker)
        if actor is None or actor.state == "dead":
            return False
        if self._is_at_work(actor) and (actor.has_hooks or ask.is_acked):
            return True
        questions = [one for one in self.open if one.sender == actor.name and one.kind != "handoff"]
        is_halted = any(one.worker in PERSON for one in questions)
        return ask.kind == "handoff" and ask.is_seen and is_halted
