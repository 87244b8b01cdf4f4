"""One run: agents, faults and a v1 program take turns on a ledger, and the model keeps score."""

import json
import os
import time
from collections import deque
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from ensemble import EnsembleError, Ledger
from tests.simulation import checks, v1
from tests.simulation.faults import FAULTS, ROOT_PREFIX, Disk, Killed
from tests.simulation.model import Model, Refused
from tests.simulation.operations import AGENTS, PLAIN_AREAS, Workload

STEPS_PER_SEED = 100
MEMORY_DISK = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
_DISK_ERRORS = ("disk_full", "io_error", "unconfirmed")


class SimulationFailure(Exception):
    """A promise was broken. The text gives the seed and the last steps."""


@contextmanager
def open_world(seed):
    with TemporaryDirectory(prefix=ROOT_PREFIX, dir=MEMORY_DISK) as folder:
        world = World(seed, Path(folder).resolve())
        try:
            with world.disk.mount():
                world.start()
                yield world
                world.finish()
        except Exception as error:
            raise SimulationFailure(
                "\n".join([*world.log, f"seed {seed}: {type(error).__name__}: {error}"])
            ) from error


def simulate(seed, fault_rate=None):
    """Run one seed, and count the faults that struck, by call, file and kind."""
    with open_world(seed) as world:
        world.fault_rate = fault_rate or world.fault_rate
        for _ in range(STEPS_PER_SEED):
            world.step()
    return world.disk.struck


class World:
    def __init__(self, seed, root):
        self.random, self.root, self.folder = Random(seed), root, root / ".pi-ensemble"
        self.disk = Disk(self.folder, self.random)
        self.workload = Workload(self.random, root)
        self.model, self.now = Model(), 1_800_000_000
        self.log, self.remarks, self.typed = deque(maxlen=12), [], []
        # What a power cut may go back to, by journal size. The first is what was promised.
        self.fallbacks = []
        self.is_settled, self.checked = True, None
        self.fault_rate = self.random.choice((0.05, 0.1, 0.3))

    def start(self):
        (self.root / "src").mkdir()
        (self.root / "link").symlink_to(".")
        for name in AGENTS:
            Ledger.init(self.root, agent=name, environ={}, clock=lambda: self.now)
        options = {"cwd": self.root, "environ": {}, "clock": lambda: self.now}
        options["make_token"] = lambda: f"{self.random.getrandbits(64):016x}"
        self.ledger = Ledger(self.root, on_remark=self.remarks.append, **options)
        self.impatient = Ledger(self.root, deadline=time.monotonic(), **options)
        self.compare()

    def finish(self):
        """Whatever the run left behind, the journal alone gives the same answers."""
        self.compare(in_full=True)
        checks.check_archives(self.ledger, self.folder, self.model, self.typed)
        (self.folder / "index.sqlite").unlink()
        self.compare(in_full=True)

    def step(self):
        random = self.random
        self.now += random.choice((0, 1, 1, 2))
        # One fault on top of another is where repairs go wrong.
        while random.random() < (0.1 if self.is_settled else 0.5):
            self.disturb()
        fault = random.choice(FAULTS) if random.random() < self.fault_rate else None
        if not fault and random.random() < 0.05:
            self.race()
        else:
            point = random.choice((0, 1, *[int(random.expovariate(0.25))] * 3))
            self.perform(self.draw(), fault, point)
        if self.is_settled:
            is_unchanged = os.path.getsize(self.disk.journal) == self.fallbacks[0][0]
            if not (is_unchanged and self.model is self.checked and not self._has_lapse()):
                self.compare()
        # Comparing repairs the ledger, so half of the time the next step meets the wreck.
        elif random.random() < 0.5:
            self.compare()

    def _has_lapse(self):
        return self.model.list_live() != self.model.copy(self.now).list_live()

    def draw(self, kind=None):
        return self.workload.draw(self.model.copy(self.now), kind)

    def compare(self, *, in_full=False):
        """After a fault, compare everything; else, of the messages, those that have changed."""
        self.model = self.model.copy(self.now)
        checked = self.checked if self.is_settled and not in_full else None
        checks.check_answers(self.ledger, self.model, checked)
        if not self.is_settled:
            # Views that could not be written wait for the next writer, who starts like this.
            with self.ledger.project.store.lock():
                self.ledger.project.store.use_index(lambda index: None)
        checks.check_views(self.folder, self.model)
        self.is_settled, self.checked = True, self.model
        self.keep(self.model, is_promised=True)

    def keep(self, model, *, is_promised):
        self.model = model
        earlier = [] if is_promised else self.fallbacks
        self.fallbacks = [*earlier, (os.path.getsize(self.disk.journal), model)]

    def disturb(self):
        event = self.random.choice(("v1", "v1", "v1", "clock", "index", "power", "flush", "typing"))
        self.log.append(event)
        if event == "v1":
            model = self.model.copy(self.now)
            turn = v1.take_turn(self.folder, self.workload, model, write_views=self.is_settled)
            self.log[-1] = f"v1 {turn}"
            self.disk.untruncated = None
            self.keep(model, is_promised=False)
        elif event == "clock":
            self.now += self.random.choice((-86_400, -100, -6, 6, 100, 86_400))
        elif event == "index":
            self.disk.damage_index()
            self.checked = None
        elif event == "power":
            self.cut_power()
        elif event == "flush":
            self.disk.write_back()
        elif self.is_settled:
            inbox = self.folder / "agents" / self.random.choice(AGENTS) / "inbox.md"
            self.typed.append(f"typed-{self.random.getrandbits(32)}")
            with (inbox if inbox.exists() else self.folder / "blackboard.md").open("a") as view:
                view.write(f"\n{self.typed[-1]}\n")

    def cut_power(self):
        size = self.disk.cut_power()
        # An event that lacks only its line end is whole.
        kept = [model for end, model in self.fallbacks[1:] if end - 1 <= size]
        self.keep(kept[-1] if kept else self.fallbacks[0][1], is_promised=True)
        self.typed, self.is_settled = [], False

    def race(self):
        """Run a second agent in the middle of a first: while it commits, or while it prints."""
        workload, random = self.workload, self.random

        def claim_too():
            self.perform(second, ledger=self.impatient, may_be_busy=True)
            self.disk.append = b""

        def send_meanwhile(reader):
            workload.on_deliver = lambda agent: None
            try:
                self.impatient.inbox(agent=reader, since_last_read=True)
                raise AssertionError(f"two processes read the mail of {reader} at once")
            except EnsembleError as error:
                assert error.code == "busy", error
            if random.random() < 0.3:
                raise BrokenPipeError
            self.perform(self.draw("send"), ledger=self.impatient)
            self.disk.append = b""

        if random.random() < 0.5:
            area = random.choice(PLAIN_AREAS)
            first, second = (
                workload.draw_claim(self.model, a, area) for a in random.sample(AGENTS, 2)
            )
            self.disk.before_append = claim_too
        else:
            first, workload.on_deliver = self.draw("read"), send_meanwhile
        self.perform(first)
        self.disk.before_append, workload.on_deliver = None, lambda agent: None

    def perform(self, operation, fault=None, point=0, *, ledger=None, may_be_busy=False):
        """Run an operation, and move the model as its outcome demands. Tell if the fault struck."""
        self.log.append(operation.label.replace(str(self.root), "ROOT"))
        self.remarks.clear()
        self.disk.arm(fault, point)
        answer, outcome = None, "done"
        try:
            answer = operation.run(ledger or self.ledger)
        except EnsembleError as error:
            outcome = error.code
        except (Killed, BrokenPipeError) as error:
            outcome = "killed" if isinstance(error, Killed) else "unprinted"
        finally:
            fired, append = self.disk.fired, self.disk.append
            self.disk.arm(None, 0)
        self.log[-1] += f" -> {outcome}" + (f" ({fired} at point {point})" if fired else "")
        excused = {operation.may_refuse, "unprinted", "busy" if may_be_busy else None}
        excused |= {"killed", *_DISK_ERRORS} if fired not in (None, "short") else set()
        self._judge(operation, outcome, answer, append, excused)
        self.is_settled &= not fired
        if fired == "power":
            self.cut_power()
        return bool(fired)

    def _judge(self, operation, outcome, answer, append, excused):
        before, after, wanted = self.model.copy(self.now), self.model.copy(self.now), "done"
        try:
            operation.apply(after)
        except Refused as refusal:
            wanted = refusal.args[0]
        assert outcome == wanted or outcome in excused, f"{outcome}, where the model has {wanted}"
        if outcome == "done":
            assert operation.verify(answer, before), f"a wrong answer: {answer}"
        is_unmarked = any("could not be marked" in remark for remark in self.remarks)
        is_confirmed = outcome == "done" and not is_unmarked
        if is_confirmed and not append:
            return self._check_idle(before, after)
        is_in_doubt = outcome in ("killed", "unconfirmed") or is_unmarked
        if is_confirmed or (is_in_doubt and self._has_landed(append)):
            assert wanted == "done", f"journalled, where the model has {wanted}"
            after.holds = after.list_live()
            events = map(json.loads, filter(None, append.split(b"\n")))
            ids = [event["messageId"] for event in events if event["action"] == "send"]
            assert len(before.mail) + len(ids) == len(after.mail), f"{len(ids)} messages were sent"
            for at, message_id in enumerate(ids, len(before.mail)):
                after.change(at, id=message_id)
            self.keep(after, is_promised=is_confirmed)
            if not is_confirmed and not self.disk.journal.read_bytes().endswith(b"\n"):
                self.fallbacks[-1] = (self.fallbacks[-1][0] + 1, after)
        return None

    def _check_idle(self, before, after):
        is_same = (before.mail, before.notes) == (after.mail, after.notes)
        assert is_same and before.list_live() == after.list_live(), "confirmed, but not journalled"

    def _has_landed(self, append):
        whole = append.strip(b"\n")
        return bool(whole) and self.disk.journal.read_bytes().rstrip(b"\n").endswith(whole)
