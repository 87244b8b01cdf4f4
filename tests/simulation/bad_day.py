"""Sessions edit files through their hooks, while the ledger under them has one fault or several.

Whatever else fails, an edit of another agent's file is denied, a free file is not, and the journal
never has two holders of one file.
"""

import json
import os
from collections import Counter, deque
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

from ensemble import EnsembleError, Ledger
from ensemble.runtimes import serve
from ensemble.store import transaction
from ensemble.work import holds
from tests.simulation.faults import ROOT_PREFIX, Disk, Killed
from tests.simulation.world import MEMORY_DISK, SimulationFailure
from tests.systems import import_posix

STEPS_PER_SEED = 60
SESSIONS = ("ann", "bob", "cyd")
FILES = ("a.py", "b.py", "c.py", "d.py")
MISHAPS = ("reboot", "other boot id", "lost index", "half a rebuild", "flipped bit")
CONDITIONS = ("read-only", "foreign presence", "full", "broken", "kill", "stuck lock")


def simulate_hooks(seed):
    """Run one seed, and count the faults under which an edit of a held file was tried."""
    with TemporaryDirectory(prefix=ROOT_PREFIX, dir=MEMORY_DISK) as folder, ExitStack() as stack:
        day = _Day(seed, Path(folder).resolve())
        stack.enter_context(day.disk.mount())
        # A hook gets no time to wait or to rebuild, and is never cut off, so a run replays.
        stack.enter_context(
            patch.multiple(serve, WAIT_SECONDS_MAX=0, set_time_limit=lambda *_: None)
        )
        stack.enter_context(patch.object(holds, "WAIT_SECONDS_MAX", 0))
        stack.enter_context(patch.object(transaction, "_PROGRESS_BYTES", 2000))
        try:
            day.start()
            for _ in range(STEPS_PER_SEED):
                day.step()
            day.finish()
        except Exception as error:
            raise SimulationFailure(
                "\n".join([*day.log, f"seed {seed}: {type(error).__name__}: {error}"])
            ) from error
    return day.met


class _Day:
    def __init__(self, seed, root):
        self.random, self.root, self.folder = Random(seed), root, root / ".pi-ensemble"
        self.disk = Disk(self.folder, self.random)
        self.log, self.met = deque(maxlen=12), Counter()

    def start(self):
        self.ledger = Ledger.init(self.root, agent="pi", environ={})
        for name in SESSIONS:
            self.fire(name, "SessionStart", source="startup")

    def finish(self):
        """Once the faults are over, the ledger recovers unaided."""
        self.ledger.note("the end", agent="pi")
        claims = self.ledger.claims()
        assert {
            Path(path).name: one["agent"] for path, one in claims.items()
        } == self.read_holders()

    def fire(self, name, event, **fields):
        payload = {"session_id": name, "cwd": str(self.root), "hook_event_name": event, **fields}
        environ, out = {"PI_ENSEMBLE_AGENT": name, "CLAUDE_PID": str(os.getpid())}, []
        with patch.object(serve, "_read_stdin", json.dumps(payload).encode):
            serve.HookCall("claude", None, environ, lambda text, _: out.append(text)).run()
        return "".join(out)

    def read_holders(self):
        """Read the journal with none of the product's code. Nothing may have two holders."""
        holders, group = {}, []
        for line in self.disk.journal.read_bytes().splitlines():
            with suppress(ValueError):
                event = json.loads(line)
                mark = event.get("tx", {"n": 1, "of": 1})
                group = [*group[: mark["n"] - 1], event]
                for one in group if len(group) == mark["of"] else ():
                    if one["action"] in ("claim", "claim_update", "release"):
                        path = one["area"]["path"]
                        assert holders.setdefault(path, one["agent"]) == one["agent"], f"two: {one}"
                        if one["action"] == "release":
                            del holders[path]
        return holders

    def step(self):
        random = self.random
        mishaps = random.sample(MISHAPS, random.choice((0, 0, 1, 1, 2)))
        conditions = random.sample(CONDITIONS, random.choice((0, 0, 1, 2)))
        name, path, deed = random.choice(SESSIONS), random.choice(FILES), random.random()
        self.log.append(f"{name} {path} {deed:.2f} after {mishaps} under {conditions}")
        for mishap in mishaps:
            self.cause(mishap)
        holder = self.read_holders().get(path)
        with self.impose(conditions), suppress(Killed):
            if deed < 0.65:
                self.edit(name, path, holder)
                self.met.update([*mishaps, *conditions] if holder not in (None, name) else ())
            elif deed < 0.7:
                self.fire(name, "Stop")
            else:
                with suppress(EnsembleError):
                    hurried = Ledger(self.root, environ={}, deadline=0 if conditions else None)
                    command = hurried.release if holder else hurried.claim
                    command(str(self.root / path), agent=holder or name)

    def edit(self, name, path, holder):
        edit = {"file_path": str(self.root / path)}
        answer = self.fire(name, "PreToolUse", tool_name="Edit", tool_input=edit)
        assert ('"deny"' in answer) == (holder not in (None, name)), f"{holder=}, {answer=}"

    def cause(self, mishap):
        if mishap == "reboot":
            self.disk.cut_power()
        elif mishap == "other boot id":
            self.disk.boots ^= 1
        elif mishap == "flipped bit":
            self.disk.flip_bit()
        elif mishap == "lost index":
            self.disk.damage_index()
            if self.random.random() < 0.3:
                (self.folder / "checkpoint").unlink(missing_ok=True)
        else:
            (self.folder / "index.sqlite").unlink(missing_ok=True)
            with suppress(EnsembleError):
                Ledger(self.root, environ={}, deadline=0).status()

    @contextmanager
    def impose(self, conditions):
        with ExitStack() as stack:
            for condition in conditions:
                if condition == "stuck lock":
                    fcntl = import_posix("fcntl")
                    fcntl.flock(stack.enter_context((self.folder / "lock").open()), fcntl.LOCK_EX)
                elif condition in ("read-only", "foreign presence"):
                    self.disk.forbidden = ".pi-ensemble" if condition == "read-only" else "presence"
                else:
                    self.disk.arm(condition, self.random.choice((0, 0, self.random.randrange(8))))
            try:
                yield
            finally:
                self.disk.arm(None, 0)
                self.disk.forbidden = None
