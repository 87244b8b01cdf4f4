"""What the ledger should say, in lists. It shares no code with the product.

A message is known by its position, and an area by the sample files that it covers.
"""

from typing import NamedTuple

_API = {"src/api/users.py", "src/api/auth.py", "src/api/users.md"}
_API2 = {"src/api2/x.py", "src/api2/users.md"}
AREAS = {
    "src": {*_API, *_API2, "src/ui/users.ts", "src/main.py"},
    "src/api": _API,
    "src/api2": _API2,
    "src/api/users.py": {"src/api/users.py"},
    "src/api/*.py": {"src/api/users.py", "src/api/auth.py"},
    "src/*/users.*": {
        *("src/api/users.py", "src/api/users.md", "src/api2/users.md", "src/ui/users.ts"),
    },
    "**/*.md": {"src/api/users.md", "src/api2/users.md", "café/a.md", "README.md"},
    "café": {"café/a.md", "café/b.txt"},
    "README.md": {"README.md"},
    "resource:db": {"db"},
}
REQUESTS = ("handoff", "question", "blocker")


class Refused(Exception):
    """The operation must be refused with this code."""


class Unsure(Exception):
    """The outcome rests on files outside the journal, so the operation is not drawn."""


class Mail(NamedTuple):
    sender: str
    to: str
    type: str
    body: str | None
    parent: int | None = None
    status: str = "done"
    failed: bool = False
    shelf: str = "unread"  # then read, archived or retired
    id: str | None = None
    ackers: tuple[str, ...] = ()
    cancelled: bool = False


class Hold(NamedTuple):
    agent: str
    area: str
    shared: bool = False
    handoff: int | None = None
    ttl: int | None = None
    until: int | None = None


class Model:
    def __init__(self):
        self.mail, self.notes, self.holds = [], [], []
        self.keys, self.maybe_retired = set(), set()
        self.now = 0

    def copy(self, now):
        twin = Model()
        vars(twin).update({k: v.copy() for k, v in vars(self).items() if k != "now"}, now=now)
        return twin

    def list_live(self):
        return [hold for hold in self.holds if hold.until is None or hold.until > self.now]

    def list_touching(self, area):
        return [hold for hold in self.list_live() if AREAS[hold.area] & AREAS[area]]

    def list_rivals(self, agent, area, shared=False):
        touching = self.list_touching(area)
        return [one for one in touching if one.agent != agent and not (shared and one.shared)]

    def list_shelved(self, agent, *shelves):
        return [at for at, one in enumerate(self.mail) if one.to == agent and one.shelf in shelves]

    def list_statuses(self):
        blocked = {m.parent for m in self.mail if m.type == "blocker" and m.status != "done"}
        return [
            "blocked" if at in blocked and one.status != "done" else one.status
            for at, one in enumerate(self.mail)
        ]

    def change(self, at, **fields):
        self.mail[at] = self.mail[at]._replace(**fields)

    def drop(self, holds):
        self.holds = [hold for hold in self.holds if hold not in holds]

    def post(self, sender, to, kind="note", body=None, parent=None):
        status = "open" if kind in REQUESTS else "done"
        self.mail.append(Mail(sender, to, kind, body, parent, status))
        self.maybe_retired.discard(to)

    def send(self, sender, to, kind, body, parent, key, give):
        if (sender, key) in self.keys:
            return
        if key:
            self.keys.add((sender, key))
        if parent is None and kind == "result":
            wanted = (to, sender, "handoff", "acked")
            acked = [at for at, m in enumerate(self.mail) if (*m[:3], m.status) == wanted]
            parent = acked[0] if len(acked) == 1 else None
        if parent is not None and kind == "result" and to in self.maybe_retired:
            # This very message brings it back, so it may not count as a worker to be told.
            raise Unsure
        position = len(self.mail)
        self.post(sender, to, kind, body, parent)
        if parent is not None and (asked := self.mail[parent]).status != "done":
            answers = kind == "note" and asked.type != "handoff" and sender != asked.sender
            if kind == "result" or answers:
                self.done(sender, parent, told=to)
            elif kind == "ack":
                self.ack(sender, parent)
        if give:
            rivals = self.list_rivals(to, give)
            if any(one.agent != sender or AREAS[one.area] - AREAS[give] for one in rivals):
                raise Refused("claimed")
            self.drop(rivals)
            self.grant(Hold(to, give, handoff=position if kind in REQUESTS else None))

    def ack(self, agent, at):
        if self.mail[at].status != "done":
            self.change(at, status="acked", ackers=(*self.mail[at].ackers, agent))

    def close(self, at, failed=False):
        self.change(at, status="done", failed=failed or self.mail[at].cancelled)
        self.drop([hold for hold in self.holds if hold.handoff == at])

    def done(self, agent, at, failed=False, told=None):
        asked = self.mail[at]
        if asked.cancelled:
            self.post(agent, asked.sender, "result", "Failed." if failed else "Done.", at)
            return
        self.close(at, failed)
        if asked.type != "handoff" or asked.status == "done":
            return
        workers = dict.fromkeys([asked.to, *(one for one in asked.ackers if one != asked.sender)])
        if agent not in workers and self.maybe_retired.intersection(workers):
            raise Unsure
        if asked.sender not in (agent, told):
            self.post(agent, asked.sender, parent=at)
        for worker in () if agent in workers else workers:
            self.post(agent, worker)
        busy = {m.to for m in self.mail if (m.type, m.status) == ("handoff", "acked")}
        freed = set(workers).intersection(asked.ackers) - busy
        for index, m in enumerate(self.mail):
            is_loose = m.parent is None and index > at and m.sender in freed
            is_its_own = is_loose or (m.parent == at and m.sender in workers)
            if m.type == "blocker" and m.status != "done" and is_its_own:
                self.change(index, cancelled=True)
                self.close(index)

    def shelve(self, positions, shelf):
        for at in positions:
            self.change(at, shelf=shelf)

    def grant(self, hold):
        earlier = [one for one in self.list_live() if one[:2] == hold[:2]]
        if earlier and hold.handoff is None:
            hold = hold._replace(handoff=earlier[0].handoff)
        self.drop(earlier)
        self.holds.append(hold._replace(until=hold.ttl and self.now + hold.ttl))

    def claim(self, agent, areas, shared, handoff, ttl, force):
        if handoff is not None and self.mail[handoff].status == "done":
            raise Refused("message_done")
        rivals = [one for area in areas for one in self.list_rivals(agent, area, shared)]
        if rivals and not force:
            raise Refused("claimed")
        self.drop(rivals)
        for area in areas:
            self.grant(Hold(agent, area, shared, handoff, ttl))
        for loser in dict.fromkeys(rival.agent for rival in rivals):
            self.post(agent, loser)

    def release(self, agent, area, force):
        touching = self.list_touching(area)
        named = [hold for hold in touching if hold.area == area]
        allowed = [hold for hold in named or touching if force or hold.agent == agent]
        if named and not allowed:
            raise Refused("claimed")
        if allowed and not named:
            raise Refused("not_held")
        self.drop(allowed)
        for hold in allowed:
            if hold.agent != agent:
                self.post(agent, hold.agent)

    def release_all(self, agent):
        self.drop([hold for hold in self.holds if hold.agent == agent])

    def renew(self, agent):
        for hold in self.list_live():
            if hold.agent == agent and hold.ttl:
                self.grant(hold)

    def list_requesters(self, agent):
        waiting = (one.sender for one in self.mail if one.to == agent and one.status != "done")
        return [name for name in dict.fromkeys(waiting) if name != agent]

    def retire(self, agent, by):
        for requester in self.list_requesters(agent):
            self.post(by, requester)
        self.release_all(agent)
        self.shelve(self.list_shelved(agent, "unread", "read", "archived"), "retired")
        self.maybe_retired.add(agent)
