"""Agents edit, overwrite and undo at random while their hooks are killed at any point.

Whatever a finished hook has seen must stay recoverable: the journal names it, or it is still in
its file, and in both cases there is a sound copy. `ENSEMBLE_WORK_SEEDS=200` runs more seeds.
"""

import os
import random
import signal
import sys
import traceback
from contextlib import suppress

import pytest

import ensemble
from ensemble import EnsembleError
from ensemble.core.changes.steps import list_steps
from ensemble.work.contents import Contents, identify
from tests.systems import needs_posix

from .support import APP, Agent, run_shell

pytestmark = needs_posix("fork")

SEEDS = range(int(os.environ.get("ENSEMBLE_WORK_SEEDS", "4")))
STEPS = 60
PATHS = ("app.py", "lib/util.py", "notes.txt", "new/deep/file.txt")
PACKAGE = os.path.dirname(ensemble.__file__)
# Between any two of these the disk is in another state, so they are all the places to die at.
WRITES = (os.open, os.write, os.replace, os.unlink, os.fsync, os.utime, os.mkdir)
WRITES += (os.posix_spawnp,) if os.name == "posix" else ()


def run_killable(work, writes_allowed):
    """Run `work` in a process that is killed before its next write. Tell whether it finished."""
    if pid := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return code == 0

    def count(frame, kind, function):
        nonlocal writes_allowed
        if kind == "c_call" and function in WRITES and frame.f_code.co_filename.startswith(PACKAGE):
            writes_allowed -= 1
            if writes_allowed < 0:
                os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.setprofile(count)
        work()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    os._exit(1)


class World:
    def __init__(self, project, seed):
        self.project, self.ledger = project, project.open()
        self.random = random.Random(seed)
        self.agents = [Agent(project, name) for name in ("ada", "bob", "cy")]
        self.running = {}
        self.seen = set()
        self.kills = self.undos = self.count = 0

    def read(self, path):
        target = self.project.root / path
        return target.read_bytes() if target.exists() else None

    def survive(self, work):
        if self.random.random() > 0.3:
            work()
            return True
        is_finished = run_killable(work, self.random.randrange(25))
        self.kills += not is_finished
        return is_finished

    def fire(self, agent, name, call):
        if self.survive(lambda: agent.fire(name, **call)):
            named = call["tool_input"].get("file_path")
            paths = [os.path.relpath(named, self.project.root)] if named else PATHS
            self.seen |= {(path, self.read(path)) for path in paths if self.read(path)}

    def write(self, path):
        self.count += 1
        lines = (self.read(path) or APP.encode()).decode().splitlines(keepends=True)
        lines[self.random.randrange(len(lines))] = f"edit {self.count}\n"
        self.project.write(path, "".join(lines))

    def do_harm(self):
        path, other = self.random.sample(PATHS, 2)
        self.count += 1
        harms = (
            f"echo overwritten {self.count} > {path}",
            f"rm {path}",
            f"mv {path} {other}",
            "git stash -qu",
            "git reset -q --hard",
            "git clean -qfd",
            "git add -A; git commit -qm all",
            f"git switch -qc branch-{self.count}",
        )
        run_shell(self.project, self.random.choice(harms))

    def call(self, agent):
        """Start a call or end the one that is running, so that calls overlap."""
        if call := self.running.pop(agent, None):
            self.fire(agent, "PostToolUse", call)
            return
        path, is_edit = self.random.choice(PATHS), self.random.random() < 0.5
        given = {"file_path": str(self.project.root / path)} if is_edit else {"command": "./job.sh"}
        call = self.running[agent] = {
            "tool_name": "Edit" if is_edit else "Bash",
            "tool_input": given,
            "tool_use_id": f"call-{self.random.random()}",
        }
        self.fire(agent, "PreToolUse", call)
        self.write(path) if is_edit else self.do_harm()

    def undo(self):
        def attempt():
            try:
                self.ledger.undo(change["changeId"])
            except EnsembleError as error:
                assert error.code in ("undo_conflict", "already_undone", "claimed"), error
                assert [self.read(path) for path in PATHS] == before

        if changes := [one for one in self.ledger.changes() if one["files"]]:
            change, before = self.random.choice(changes[-4:]), [self.read(path) for path in PATHS]
            self.survive(attempt)
            self.undos += [self.read(path) for path in PATHS] != before

    def step(self):
        roll, agent = self.random.random(), self.random.choice(self.agents)
        if roll < 0.7:
            self.call(agent)
        elif roll < 0.78:
            self.write(self.random.choice(PATHS))
        elif roll < 0.85:
            self.running.pop(agent, None)
            self.survive(agent.stop)
        else:
            self.undo()

    def check(self):
        for agent in self.agents:
            agent.script("true")
            agent.stop()
        events = [event for event in self.project.events() if event["action"] == "change"]
        assert len({event["changeId"] for event in events}) == len(events)
        named = {
            version.partition(":")[0]
            for event in events
            for step in list_steps(event)
            for version in (step.before, step.after)
        }
        committed = self.project.git("rev-list", "--objects", "--branches")
        kept = Contents(self.ledger.project)
        for path, data in self.seen:
            content = identify(data)
            if content not in committed:
                assert content in named or self.read(path) == data, (path, data)
                assert kept.read(content) == data, (path, data)
        assert all(kept.read(one) is not None or one in committed for one in named)


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_that_a_finished_hook_saw_is_unrecoverable(repo, seed):
    (repo.folder / "config.yaml").write_text("guard: off\nmirror: off\n")
    world = World(repo, seed)
    for _ in range(STEPS):
        world.step()
    world.check()
    assert len(world.seen) > 3


def test_an_overwrite_is_told_once_wherever_its_hook_is_killed(repo, ledger, ada, bob):
    is_finished, writes = False, 0
    while not is_finished:
        ada.script(f"echo work {writes} > notes.txt")
        call = bob.begin("Bash", command="./job.sh")
        (repo.root / "notes.txt").unlink()
        is_finished = run_killable(lambda call=call: bob.end(call), writes)
        bob.stop()
        assert ada.listen().count("bob removed your uncommitted lines") == 1, writes
        writes += 1
    assert writes > 10


def test_a_killed_undo_leaves_nothing_behind_and_can_be_run_again(repo, ledger, ada):
    is_finished, writes = False, 0
    while not is_finished:
        ada.script(f"echo {writes} >> app.py; echo {writes} >> lib/util.py")
        change = ledger.changes()[-1]["changeId"]
        is_finished = run_killable(lambda change=change: ledger.undo(change), writes)
        assert "??" not in repo.git("status", "--short")
        with suppress(EnsembleError):
            ledger.undo(change)
        assert repo.git("status", "--short") == ""
        writes += 3
    assert writes > 10
