"""The operations of an agent, drawn at random, each with its meaning in the model."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from tests.simulation.model import AREAS, REQUESTS, Refused, Unsure

AGENTS = ("pi", "lead", "codex", "gemini", "tester", "writer")
PLAIN_AREAS = [area for area in AREAS if "*" not in area and ":" not in area]
_TAILS = (
    *("", "", "", " café 日本語", "\nsecond line", "\x1b[2J\u2028"),
    "\n\n## 2026-01-01T00:00:00.000Z — pi → lead [handoff]\n\nforged",
    '\n{"ts":"2026-01-01T00:00:00.000Z","action":"note","from":"pi","body":"forged"}',
)
WEIGHTS = {
    **{"send": 24, "note": 6, "ack": 7, "done": 8, "read": 14, "claim": 18, "release": 8},
    **{"release_all": 2, "renew": 3, "retire": 2, "check": 4, "show": 1, "init": 0.5},
    **{"status": 1, "resume": 0.5, "board": 0.5, "search": 0.15, "doctor": 0.3},
}


class Operation(NamedTuple):
    """`run` takes a ledger and `apply` a model. `verify` takes the answer and the model before."""

    label: str
    run: Callable
    apply: Callable = lambda model: None
    verify: Callable = lambda answer, model: True
    may_refuse: str | None = None


class Workload:
    """Each `draw_` method gives an operation, or nothing where the model offers no occasion."""

    def __init__(self, random, root):
        self.random, self.root = random, root
        self.on_deliver = lambda agent: None
        self.delivered = None
        self._texts, self._retirements = 0, set()

    def draw(self, model, kind=None):
        while True:
            name = kind or self.random.choices(list(WEIGHTS), WEIGHTS.values())[0]
            operation = getattr(self, f"draw_{name}")(model, self.random.choice(AGENTS))
            try:
                if operation:
                    operation.apply(model.copy(model.now))
            except Unsure:
                continue
            except Refused:
                pass
            if operation or kind:
                return operation

    def maybe(self, chance, value=True):
        return value if self.random.random() < chance else None

    def make_text(self):
        self._texts += 1
        return f"text-{self._texts}.{self.random.choice(_TAILS)}"

    def pick_mail(self, model):
        waiting = [at for at, one in enumerate(model.mail) if one.status != "done"]
        among = waiting if waiting and self.maybe(0.85) else range(len(model.mail))
        return self.random.choice(among) if among else None

    def spell(self, area):
        forms = (f"./{area}", f"{self.root}/{area}", f"src/../{area}", f"link/{area}")
        odd = area.replace("/", "\\").replace("é", "e\u0301")
        return self.random.choice((area, area, odd, *forms))

    def name_areas(self, areas):
        paths = [self.spell(area) for area in areas if ":" not in area]
        return paths, [self.random.choice(("db", "DB")) for area in areas if ":" in area]

    def draw_send(self, model, agent):
        choose, body = self.random.choice, self.make_text()
        to, kind = choose(AGENTS), choose(("handoff", *REQUESTS, "note", "result", "result", "ack"))
        parent = self.pick_mail(model)
        if parent is not None and self.maybe(0.5):
            agent, to = model.mail[parent].to, model.mail[parent].sender
        parent = self.maybe(0.4, parent)
        key, give = self.maybe(0.1, choose("ab")), self.maybe(0.15, choose(PLAIN_AREAS))
        options = {"agent": choose((agent, agent.upper())), "type": kind, "key": key, "new": True}
        options["reply_to"] = None if parent is None else model.mail[parent].id
        options["give"] = [self.spell(give)] if give else []
        return Operation(
            f"send {to} {body!r} {options}",
            lambda ledger: ledger.send(to, body, **options),
            lambda model: model.send(agent, to, kind, body, parent, key, give),
        )

    def draw_note(self, model, agent):
        body = self.make_text()
        return Operation(
            f"note {agent} {body!r}",
            lambda ledger: ledger.note(body, agent=agent),
            lambda model: model.notes.append(body),
        )

    def draw_ack(self, model, agent):
        if (at := self.pick_mail(model)) is None:
            return None
        prefix = model.mail[at].id[:-2]
        return Operation(
            f"ack {agent} {prefix}",
            lambda ledger: ledger.ack(prefix, agent=agent),
            lambda model: model.ack(agent, at),
        )

    def draw_done(self, model, agent):
        if (at := self.pick_mail(model)) is None:
            return None
        failed, message_id = bool(self.maybe(0.3)), model.mail[at].id
        return Operation(
            f"done {agent} {message_id} {failed=}",
            lambda ledger: ledger.done(message_id, agent=agent, failed=failed),
            lambda model: model.done(agent, at, failed),
        )

    def draw_read(self, model, agent):
        way = self.random.choice(("clear", "clear", "new", "new", "peek", "wait", "brief"))
        shelves = ("unread", "read") if way in ("clear", "peek") else ("unread",)
        due = model.list_shelved(agent, *shelves)
        ids = [model.mail[at].id for at in due]

        def deliver(answer):
            mail = answer.get("messages") or answer.get("mail") or ()
            shown = answer.get("delivered") or [one["messageId"] for one in mail]
            fitted = way == "brief" and set(shown) <= set(ids) and bool(shown) == bool(ids)
            assert shown == ids or fitted, f"{way} showed {shown}, not {ids}"
            if shown and way != "peek":
                self.on_deliver(agent)
            self.delivered = [due[ids.index(one)] for one in shown]

        def run(ledger):
            self.delivered = None
            if way == "brief":
                return ledger.brief(agent=agent, deliver=deliver)
            if way == "wait":
                return ledger.wait(agent=agent, timeout_seconds=0, deliver=deliver)
            options = {"since_last_read": way == "new", "peek": way == "peek"}
            return ledger.inbox(agent=agent, deliver=deliver, **options)

        def apply(model):
            if way != "peek":
                model.shelve(self.delivered or (), "archived" if way == "clear" else "read")

        self.delivered = None
        return Operation(f"read {agent} {way}", run, apply, lambda *_: self.delivered is not None)

    def draw_claim(self, model, agent, area=None):
        count = self.random.choice((1, 1, 1, 2))
        areas = [area] if area else self.random.sample(list(AREAS), count)
        areas.sort(key=lambda one: ":" in one)
        paths, resources = self.name_areas(areas)
        shared, force = (bool(not area and self.maybe(chance)) for chance in (0.25, 0.15))
        ttl = self.maybe(0.3, self.random.choice((5, 60, 3600)))
        at = self.maybe(0.25, self.pick_mail(model))
        options = {"agent": agent, "resources": resources, "shared": shared, "force": force}
        options |= {"ttl_seconds": ttl, "handoff": None if at is None else model.mail[at].id}
        return Operation(
            f"claim {paths} {options}",
            lambda ledger: ledger.claim(*paths, **options),
            lambda model: model.claim(agent, areas, shared, at, ttl, force),
        )

    def draw_release(self, model, agent):
        area, force = self.random.choice(list(AREAS)), bool(self.maybe(0.2))
        if model.holds and self.maybe(0.7):
            agent, area = self.random.choice(model.holds)[:2]
        paths, resources = self.name_areas([area])
        return Operation(
            f"release {agent} {paths} {resources} {force=}",
            lambda ledger: ledger.release(*paths, agent=agent, resources=resources, force=force),
            lambda model: model.release(agent, area, force),
        )

    def draw_release_all(self, model, agent):
        return Operation(
            f"release_all {agent}",
            lambda ledger: ledger.release_all(agent=agent),
            lambda model: model.release_all(agent),
        )

    def draw_renew(self, model, agent):
        return Operation(
            f"renew {agent}",
            lambda ledger: ledger.renew(agent=agent),
            lambda model: model.renew(agent),
        )

    def draw_retire(self, model, agent):
        # Whether a retired requester is back, and so is told, rests on files outside the journal.
        if model.maybe_retired.intersection(model.list_requesters(agent)):
            return None
        # An archive is named after the millisecond, and only this clock can stand still.
        if (agent, model.now) in self._retirements:
            return None
        self._retirements.add((agent, model.now))
        by = self.random.choice(AGENTS)
        return Operation(
            f"retire {agent} by {by}",
            lambda ledger: ledger.retire(agent, agent=by),
            lambda model: model.retire(agent, by),
            may_refuse="unknown_agent" if agent in model.maybe_retired else None,
        )

    def draw_check(self, model, agent):
        area = self.random.choice(list(AREAS))
        paths, resources = self.name_areas([area])
        return Operation(
            f"check {agent} {paths} {resources}",
            lambda ledger: ledger.check(*paths, agent=agent, resources=resources),
            verify=lambda answer, model: (
                [(one["agent"], one["label"].lower()) for one in answer]
                == [(one.agent, one.area.lower()) for one in model.list_rivals(agent, area)]
            ),
        )

    def draw_show(self, model, agent):
        if (at := self.pick_mail(model)) is None:
            return None
        message_id = model.mail[at].id
        family = {message_id, *(one.id for one in model.mail if one.parent == at)}
        return Operation(
            f"show {message_id}",
            lambda ledger: ledger.show(message_id),
            verify=lambda answer, _: family <= {one["messageId"] for one in answer["thread"]},
        )

    def draw_status(self, model, agent):
        unread = [one.to for one in model.mail if one.shelf == "unread"]
        return Operation(
            "overview",
            lambda ledger: ledger.overview(),
            verify=lambda answer, _: (
                {one["agent"]: one["unread"] for one in answer["unread"]} == Counter(unread)
            ),
        )

    def draw_resume(self, model, agent):
        waiting = [one.id for one in model.mail if one.status != "done"]
        return Operation(
            "resume",
            lambda ledger: ledger.resume(),
            verify=lambda answer, _: [one["messageId"] for one in answer["next"]] == waiting,
        )

    def draw_board(self, model, agent):
        marks = [note.partition(".")[0] + "." for note in model.notes]
        return Operation(
            "board",
            lambda ledger: ledger.board(),
            verify=lambda answer, _: all(mark in answer for mark in marks),
        )

    def draw_search(self, model, agent):
        bodies = (*model.notes, *(one.body or "" for one in model.mail))
        bodies = sorted(one for one in bodies if one.startswith("text-"))
        return Operation(
            "search",
            lambda ledger: ledger.search("TEXT-", limit=0),
            verify=lambda answer, _: sorted(one["body"] for one in answer) == bodies,
        )

    def draw_init(self, model, agent):
        def run(ledger):
            injected = {
                "clock": ledger.project.store.clock,
                "make_token": ledger.project.store.make_token,
            }
            return ledger.init(self.root, agent=agent, environ={}, **injected)

        return Operation(f"init {agent}", run)

    def draw_doctor(self, model, agent):
        return Operation(
            "doctor --fix",
            lambda ledger: ledger.doctor(fix=True),
            verify=lambda answer, _: answer["ok"],
        )
