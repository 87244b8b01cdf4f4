"""No loss is silent, no notice is false, and no advice does harm, whatever happens at once.

Calls overlap, run on in the background or are interrupted. The person saves, hooks are killed or
find the disk full, and copies are pruned. `ENSEMBLE_LOSS_SEEDS=200` runs more seeds.
"""

import json
import os
import random
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from ensemble import EnsembleError
from ensemble.hooks.dispatch import respond
from tests.hooks.support import configure
from tests.systems import needs_posix

from . import support
from .oracle import PERSON, Line, Oracle
from .support import APP, Agent, run_shell
from .test_seeded import run_killable

pytestmark = needs_posix("fork")

SEEDS = range(int(os.environ.get("ENSEMBLE_LOSS_SEEDS", "3")))
ROUNDS, STEPS = 3, 14
TRACKED = ("a.txt", "lib/b.txt")
PATHS = (*TRACKED, "new.txt")
REFUSALS = ("conflict with undoing", "undone already", "only the user may decide")


class World:
    def __init__(self, project, seed):
        self.project, self.random, self.oracle = project, random.Random(seed), Oracle()
        for path in TRACKED:
            project.write(path, APP)
        project.commit_all()
        self.agents = [Agent(project, name) for name in ("ada", "bob", "cy")]
        self.committed = set(APP.splitlines())
        # By agent, the command that it runs, and those that it left in the background.
        self.calls, self.jobs = {}, {}
        # Whose call may still pass for open, and whose command began unseen.
        self.lingering, self.unseen = set(), set()
        self.buffer, self.story = None, []
        self.count = self.late_seconds = 0
        for agent in self.agents:
            agent.clock = lambda: time.time() + self.late_seconds

    def read(self, path):
        target = self.project.root / path
        return target.read_text().splitlines() if target.exists() else []

    def list_running(self):
        return {agent.name for agent in (*self.calls, *self.jobs)} | self.lingering

    def note(self, actor, deed):
        self.story.append(f"{actor}: {deed}")
        files = {path: set(self.read(path)) for path in PATHS}
        running = self.list_running()
        # If the culprit leaves no trace, an edit or a discard of one's own explains it all.
        blind = running if actor in self.unseen else self.lingering if actor == PERSON else ()
        return self.oracle.note_files(files, self.committed, actor, running, blind)

    def invent(self, author, path):
        self.count += 1
        text = f"{author} wrote number{self.count}"
        self.oracle.lines[text] = Line(author, path, frozenset(self.list_running()))
        return text

    def insert(self, author, path, lines):
        text = self.invent(author, path)
        lines.insert(self.random.randint(0, len(lines)), text)
        self.project.write(path, "".join(f"{line}\n" for line in lines))
        return text

    def fire(self, agent, name, is_risky=True, **fields):
        """Tell whether the hook ran undisturbed. What a disturbed one printed is heard too."""
        roll = self.random.random() if is_risky else 1
        if roll > 0.12:
            self.hear(agent, agent.fire(name, **fields))
            return True
        import resource

        heard, said = os.pipe()

        def work():
            if roll < 0.04:
                signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
                resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
            emit = {"emit": lambda answer: os.write(said, answer.text.encode())}
            support.respond = lambda *given, **named: respond(*given, **named | emit)
            # The boundary around a real hook takes such a failure.
            with suppress(OSError, EnsembleError):
                agent.fire(name, **fields)

        self.lingering.add(agent.name)
        self.story.append(f"{agent.name}: {name} {'on a full disk' if roll < 0.04 else 'killed'}")
        run_killable(work, 1000 if roll < 0.04 else self.random.randrange(30))
        os.close(said)
        with open(heard) as pipe:
            self.hear(agent, pipe.read())
        return False

    def hear(self, agent, text):
        self.story += [f"  {agent.name} hears: {text}"] * bool(text)
        self.oracle.hear(agent.name, text)

    def describe(self, tool, **given):
        self.count += 1
        return {"tool_name": tool, "tool_input": given, "tool_use_id": f"call{self.count}"}

    def edit(self, agent):
        path = self.random.choice(PATHS)
        call = self.describe("Edit", file_path=str(self.project.root / path))
        is_seen = self.fire(agent, "PreToolUse", **call)
        text = self.insert(agent.name, path, self.read(path))
        self.note(agent.name, f"edits {path}: {text}")
        line = self.oracle.lines[text]
        line.is_vouched = self.fire(agent, "PostToolUse", **call) and is_seen
        if line.is_vouched:
            line.bystanders = frozenset()
        else:
            # A model takes longer to its next call than an edit holds its file.
            self.late_seconds += 2

    def begin(self, agent):
        self.calls[agent] = self.describe("Bash", command="sh job.sh")
        self.story.append(f"{agent.name}: begins a command")
        if not self.fire(agent, "PreToolUse", **self.calls[agent]):
            self.unseen.add(agent.name)

    def work(self, agent):
        """What a running command does."""
        path = self.random.choice(PATHS)
        deed = self.random.choice(
            (f"git checkout -q -- {path}", f"rm -f {path}", "git stash -qu", "generate", "append")
        )
        if deed in ("generate", "append"):
            lines = self.read(path) if deed == "append" else APP.splitlines()
            deed += f" {path}: {self.insert(agent.name, path, lines)}"
        else:
            run_shell(self.project, deed)
        self.note(agent.name, deed)

    def end(self, agent, how):
        self.story.append(f"{agent.name}: its command is {how}")
        call = self.calls[agent]
        if how == "backgrounded":
            self.jobs[agent] = subprocess.Popen(
                ["sh", "-c", "read _; : sh job.sh"], stdin=subprocess.PIPE, cwd=self.project.root
            )
            self.fire(agent, "PostToolUse", tool_response={"backgroundTaskId": "b1"}, **call)
        elif how == "interrupted":
            self.fire(agent, "UserPromptSubmit", prompt="stop")
        else:
            self.fire(agent, "PostToolUse", **call)
        del self.calls[agent]

    def end_job(self, agent):
        self.story.append(f"{agent.name}: its job ends")
        self.jobs.pop(agent).communicate(b"\n")

    def save(self):
        """The person's editor saves what it read, perhaps a while ago."""
        path = self.random.choice(PATHS)
        (path, lines), self.buffer = self.buffer or (path, self.read(path)), None
        self.note(PERSON, f"saves {path}: {self.insert(PERSON, path, lines)}")

    def prune(self, agent):
        self.story.append("fifteen days pass")
        then = time.time() - 15 * 86400
        for path in self.project.folder.glob("work/contents/*/*"):
            os.utime(path, (then, then))
        (self.project.folder / "work/pruned").unlink(missing_ok=True)
        self.fire(agent, "Stop", is_risky=False)

    def step(self):
        roll, agent = self.random.random(), self.random.choice(self.agents)
        if roll < 0.08:
            self.save()
        elif roll < 0.14:
            path = self.random.choice(PATHS)
            self.buffer = path, self.read(path)
        elif agent in self.calls and roll < 0.6:
            self.work(agent)
        elif agent in self.calls:
            hows = ["over", "over", "interrupted", *["backgrounded"] * (agent not in self.jobs)]
            self.end(agent, self.random.choice(hows))
        elif agent in self.jobs and roll < 0.5:
            self.work(agent)
        elif roll < 0.65:
            self.edit(agent)
        else:
            self.begin(agent)

    def settle(self):
        for agent in list(self.calls):
            self.end(agent, "over")
        for agent in list(self.jobs):
            self.end_job(agent)
        for agent in self.agents * 2:
            call = self.describe("Bash", command="make check")
            for name, fields in (("PreToolUse", call), ("PostToolUse", call), ("Stop", {})):
                self.fire(agent, name, is_risky=False, **fields)
        self.lingering, self.unseen = set(), set()

    def check_told(self):
        self.settle()
        owed = self.oracle.list_owed()
        assert [text for text, line in owed.items() if not line.is_told] == [], "lost in silence"
        return owed

    def follow(self, agent, words):
        """An advised undo works or says why not, and what it removes can be brought back."""
        done = self.project.run(*words, "--agent", agent.name, "--json", code=None)
        removed = self.note(agent.name, f"{' '.join(words)}: {done.stderr or 'done'}")
        if done.returncode:
            assert not removed
            assert any(why in done.stdout + done.stderr for why in REFUSALS), done
        shown = self.project.run("changes", words[1], "--diff").stdout
        for text in removed:
            assert f"\n+{text}\n" in shown, f"it took {text!r}, which that change did not write"
            line = self.oracle.lines[text]
            assert line.author != PERSON or line.bystanders, f"it took the person's {text!r}"
            line.is_vouched = False
        for file in [] if done.returncode else json.loads(done.stdout)["files"]:
            owed = [
                text for text, one in self.oracle.list_owed().items() if one.path == file["path"]
            ]
            assert [text for text in owed if f"\n-{text}\n" in shown] == [], "not brought back"

    def play(self):
        for _ in range(STEPS):
            self.step()
        owed = self.check_told()
        if self.random.random() < 0.5:
            self.prune(self.random.choice(self.agents))
        shown = self.project.run("changes", "--diff").stdout
        assert [text for text in owed if f"\n-{text}\n" not in shown] == [], "not kept"
        for agent in self.random.sample(self.agents, len(self.agents)):
            for words in reversed(self.oracle.advice.pop(agent.name, [])):
                self.follow(agent, words)
        self.check_told()
        self.oracle.advice.clear()
        for text in self.oracle.list_owed():
            self.oracle.lines[text].is_vouched = False
        if self.random.random() < 0.3:
            self.project.commit_all()
            self.committed |= {text for path in PATHS for text in self.read(path)}
            self.note(PERSON, "commits")
            self.oracle.cutters.clear()


@pytest.mark.parametrize("seed", SEEDS)
def test_every_lost_line_is_told_and_kept_and_advice_is_safe(repo, failing, seed):
    configure(repo, "guard: off\nmirror: off")
    world = World(repo, seed)
    try:
        for _ in range(ROUNDS):
            world.play()
    finally:
        print("\n".join(world.story))
        for job in world.jobs.values():
            job.communicate(b"\n")
