"""A seeded night: real hooks, a real ledger and real processes, with a clock that jumps."""

import random
import subprocess
from collections import Counter
from contextlib import ExitStack

from ensemble import Ledger
from ensemble.hooks.dispatch import respond
from ensemble.needs.survey import read_survey
from ensemble.runtimes.claude import TRAITS
from ensemble.sessions import signals
from tests.simulation.need_oracle import ANYONE, PERSON, Actor, Ask, Oracle
from tests.support import Clock

HOOKED = ("ada", "bert", "cleo")
UNHOOKED = "manual"
JUMPS_SECONDS = (20, 20, 250, 610, 1810)


def list_every_need(project):
    return read_survey(project, lambda survey: [*map(survey.describe, survey.sightings)])


class Night(ExitStack):
    def __init__(self, project, seed, look=list_every_need):
        super().__init__()
        self.seed, self.random, self.look = seed, random.Random(seed), look
        self.clock = Clock()
        self.ledger: Ledger = project.open(clock=self.clock)
        self.actors = {UNHOOKED: Actor(UNHOOKED, self.clock.now, has_hooks=False)}
        self.asks, self.story, self.sessions = [], [], {}
        self.needs, self.met = [], Counter()
        self.ledger.inbox(agent=UNHOOKED)
        for name in HOOKED:
            self.start(name)

    def play(self, steps, moves):
        for _ in range(steps):
            self.do(self.random.choices([*moves], [*moves.values()])[0])

    def do(self, move, *values):
        self.clock.now += 1
        self.story.append(f"{self.clock.now:.0f} {move}")
        getattr(self, move)(*values)
        self.check()
        # A wake is sometimes slow to come.
        if self.random.random() < 0.8 and self.wake_all():
            self.check()

    def check(self):
        for ask in self.asks:
            if ask.is_held and not ask.ending and all(one.ending == "done" for one in ask.after):
                ask.is_held = False
                self.address(ask)
        self.needs = self.look(self.ledger.project)
        self.met.update(need.get("cause") or need["kind"] for need in self.needs)
        try:
            Oracle(self.actors, self.asks, self.clock.now, self.needs).check()
        except AssertionError as error:
            error.args = (f"seed {self.seed}: {error}\n" + "\n".join(self.story[-25:]),)
            raise

    # What the runtimes do.

    def fire(self, name, kind, **fields):
        process, said = self.sessions[name], []
        self.clock.now += 0.01
        event = signals.HookEvent(
            kind, kind, f"{name}-{process.pid}", self.ledger.root, {}, **fields
        )
        respond(
            self.ledger.project,
            TRAITS,
            event,
            environ={"PI_ENSEMBLE_AGENT": name},
            find_origin=lambda: signals.Origin(process.pid),
            emit=said.append,
        )
        self.clock.now += 0.01
        self.story.append(f"   {name}: {kind} -> {[answer.kind for answer in said]}")
        for answer in said:
            self.hear(name, answer.text)
        return said[0].kind if said else None

    def hear(self, name, text):
        for ask in self.list_open(name):
            ask.is_seen |= f"<{self.asks.index(ask)}>" in text

    def start(self, name):
        process = subprocess.Popen(["sh", "-c", "read _"], stdin=subprocess.PIPE)
        self.sessions[name] = self.enter_context(process)
        self.actors[name] = Actor(name, self.clock.now, started_at=self.clock.now)
        self.fire(name, signals.START)
        self.prompt(name, from_person=True)

    def prompt(self, name, from_person=False):
        self.fire(name, signals.PROMPT, from_person=from_person)
        actor = self.actors[name]
        for ask in self.list_open() if from_person else ():
            is_asked_here = ask.sender == name and ask.sent_at >= actor.started_at
            if is_asked_here and ask.kind != "handoff" and ask.worker in PERSON:
                ask.ending = "cancelled"
        actor.state, actor.has_helpers, actor.stirred_at = "working", False, self.clock.now

    def wake_all(self):
        resting = [one.name for one in self.actors.values() if one.state in ("resting", "broken")]
        woken = [name for name in resting if self.fire(name, signals.JOURNAL_CHANGED)]
        for name in woken:
            self.prompt(name)
        return woken

    def pick(self, *states, hooked=False):
        able = [
            name
            for name, actor in self.actors.items()
            if actor.state in states and (actor.has_hooks or not hooked)
        ]
        return self.random.choice(able) if able else None

    def use_tool(self, name=None):
        if not (name := name or self.pick("working")):
            return
        if self.actors[name].has_hooks:
            self.fire(name, signals.AFTER_TOOL)
        else:
            self.hear(name, self.ledger.inbox(agent=name, clear=True)["content"])
        self.actors[name].stirred_at = self.clock.now

    def stop(self, name=None, has_helpers=False):
        if name := name or self.pick("working", hooked=True):
            words = {"closing_words": "Shall I go on?", "has_members": has_helpers}
            if self.fire(name, signals.STOP, **words) != signals.CONTINUE:
                self.actors[name].state, self.actors[name].has_helpers = "resting", has_helpers
            self.actors[name].stirred_at = self.clock.now

    def leave_to_helpers(self):
        self.stop(has_helpers=True)

    def _turn(self, states, kind, state, **fields):
        if name := self.pick(*states, hooked=True):
            self.fire(name, kind, **fields)
            self.actors[name].state, self.actors[name].stirred_at = state, self.clock.now

    def interrupt(self):
        self._turn(("working", "asking"), signals.INTERRUPT, "resting", is_aborted=True)

    def ask_permission(self):
        self._turn(("working",), signals.ASKING, "asking", reason="Run it?")

    def permit(self):
        self._turn(("asking",), signals.ANSWERED, "working", reason="Run it?")

    def hit_error(self):
        self._turn(("working",), signals.FAILURE, "broken", reason="rate_limit")

    def quit(self):
        self._turn(("working", "resting"), signals.END, "dead")

    def die(self):
        if name := self.pick("working", "resting", "asking", "broken", hooked=True):
            self.sessions[name].kill()
            self.sessions[name].wait()
            self.actors[name].state = "dead"

    def restart(self):
        if name := self.pick("dead"):
            self.start(name)

    def type_prompt(self):
        if name := self.pick("resting", "broken"):
            self.prompt(name, from_person=True)

    def pass_time(self):
        self.clock.now += self.random.choice(JUMPS_SECONDS)

    # What the agents and the person do with the ledger.

    def list_open(self, name=None):
        asks = [ask for ask in self.asks if not ask.ending]
        return [ask for ask in asks if ask.worker == name and not ask.is_held] if name else asks

    def run(self, name, method, *values, **options):
        """Run a command, which for an agent with hooks is a tool call."""
        agent = None if name == "dev" else name
        self.story.append(f"   {name}: {method} {values} {options}")
        try:
            return getattr(self.ledger, method)(*values, agent=agent, **options)
        finally:
            if actor := self.actors.get(name):
                actor.stirred_at = self.clock.now

    def end_call(self, name):
        if name in HOOKED:
            self.use_tool(name)

    def address(self, ask):
        ask.sent_at, ask.is_seen, ask.is_acked = self.clock.now, False, False
        self.tell(*(HOOKED if ask.worker == ANYONE else (ask.worker,)))

    def tell(self, *names):
        for name in set(names) & set(self.actors):
            self.actors[name].addressed_at = self.clock.now

    def send(self, kind, sender, worker, after=()):
        options = {"after": [one.id for one in after]} if after else {}
        sent = self.run(sender, "send", worker, f"<{len(self.asks)}>", type=kind, **options)
        ask = Ask(sent["messageId"], kind, sender, worker, 0, [*after], is_held=bool(after))
        self.asks.append(ask)
        if not after:
            self.address(ask)
        self.end_call(sender)
        return ask

    def _send_any(self, kind, workers, after=()):
        sender = self.random.choice([self.pick("working") or "dev"] * 3 + [*PERSON])
        is_person = sender in PERSON
        others = [one for one in workers if one != sender and not (is_person and one in PERSON)]
        self.send(kind, sender, self.random.choice(others), after)

    def hand_off(self):
        self._send_any("handoff", [*self.actors])

    def offer(self):
        self._send_any("handoff", [ANYONE])

    def chain(self):
        if handoffs := [ask for ask in self.list_open() if ask.kind == "handoff"]:
            after = self.random.sample(handoffs, min(len(handoffs), self.random.choice((1, 1, 2))))
            self._send_any("handoff", [*self.actors], after)

    def ask(self):
        self._send_any(self.random.choice(("question", "blocker")), [*self.actors, *PERSON])

    def _pick_own(self):
        name = self.pick("working")
        seen = [ask for ask in self.list_open(name) if ask.is_seen] if name else []
        return self.random.choice(seen) if seen else None

    def ack(self, ask=None):
        if ask := ask or self._pick_own():
            self.run(ask.worker, "ack", ask.id)
            ask.is_acked = True
            self.end_call(ask.worker)

    def take(self, name=None):
        name = name or self.pick("working")
        if offers := [ask for ask in self.list_open(ANYONE) if name and ask.sender != name]:
            offers[0].worker, offers[0].is_seen = name, True
            self.ack(offers[0])

    def _drop_blockers(self, left):
        """What its worker raised since it came ends with the only handoff that it had accepted."""
        accepted = [
            one for one in self.list_open(left.worker) if one.kind == "handoff" and one.is_acked
        ]
        for ask in self.list_open() if accepted == [left] else ():
            if (ask.kind, ask.sender) == ("blocker", left.worker) and ask.sent_at > left.sent_at:
                ask.ending = "cancelled"

    def _end(self, ask, ending, by):
        self._drop_blockers(ask)
        ask.ending = ending
        self.tell(ask.sender, ask.worker)
        for held in self.list_open():
            if held.is_held and all(one.ending == "done" for one in held.after):
                held.is_held = False
                self.address(held)
        self.end_call(by)

    def finish(self, ask=None):
        if ask := ask or self._pick_own():
            self.run(ask.worker, "send", ask.sender, "Done", type="result", reply_to=ask.id)
            self._end(ask, "done", ask.worker)

    def give_up(self):
        if (ask := self._pick_own()) and ask.kind == "handoff":
            self.run(ask.worker, "done", ask.id, failed=True)
            self._end(ask, "failed", ask.worker)

    def answer(self):
        if asks := [ask for name in PERSON for ask in self.list_open(name)]:
            self.finish(self.random.choice(asks))

    def cancel(self):
        if asks := self.list_open():
            ask = self.random.choice(asks)
            self.run("dev", "cancel", ask.id)
            self._end(ask, "cancelled", "dev")

    def reassign(self):
        able = [
            one for one in self.asks if one.kind == "handoff" and one.ending in (None, "failed")
        ]
        if able:
            ask = self.random.choice(able)
            worker = self.random.choice([one for one in self.actors if one != ask.worker])
            self.run("human", "reassign", ask.id, worker)
            self._drop_blockers(ask)
            self.tell(ask.sender, ask.worker)
            ask.worker, ask.ending = worker, None
            if not ask.is_held:
                self.address(ask)
