"""Real commits, replayed as three agents at work together. Name clones with `--history`.

Each run is three consecutive commits of which two share a file. Every commit becomes one agent's
edits, and only then does anyone commit.
"""

from __future__ import annotations

import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, islice
from pathlib import Path

from benchmarks.bench import Bench, Result
from ensemble import EnsembleError, Ledger
from tests.work.support import IDENTITY, Agent

_NAMES = ("first", "second", "third")
_IN_ORDER, _WRONG_IN_ORDER = "in order: the real trees", "in order: another tree, or refused"
_REVERTED = "in order: the real trees, less what a later commit reverted"
_SAME, _UNLIKE = "last first: git's tree", "last first: not git's tree"
_REFUSED = "last first: refused, though git can"
_FAULTS = (_WRONG_IN_ORDER, _UNLIKE, _REFUSED)


class Replay:
    def __init__(self, bench: Bench, history: Path, name: str) -> None:
        self.root, self.environ, self._bench = bench.folder / name, bench.environ, bench
        self._history = history
        self._clone()

    def _clone(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        self._bench.run(self.root.parent, ["git", "clone", "-qns", self._history, self.root])

    def git(self, *words: str) -> str:
        return self._bench.run(self.root, ["git", "--literal-pathspecs", *words]).strip()

    def list_files(self, commit: str) -> list[str]:
        names = self.git("diff", "--name-only", "--no-renames", "-z", f"{commit}^", commit)
        return names.split("\0")[:-1]

    def list_runs(self) -> Iterator[list[str]]:
        """Give runs that do not overlap, the newest first."""
        commits = self.git("rev-list", "--first-parent", "--min-parents=1", "HEAD").split()
        for at in range(0, len(commits) - 2, 3):
            run = commits[at : at + 3][::-1]
            files = [self.list_files(one) for one in run]
            if all(files) and len(set().union(*files)) < sum(map(len, files)):
                yield run

    def start(self, run: list[str]) -> None:
        self._clone()
        self.git("checkout", "-q", "-B", "replay", f"{run[0]}^")

    def work(self, run: list[str]) -> Ledger:
        self.start(run)
        Ledger.init(self.root, environ=self.environ)
        ledger = Ledger(self.root, cwd=self.root, environ=self.environ)
        for name, commit in zip(_NAMES, run, strict=True):
            agent = Agent(self, name)
            for path in self.list_files(commit):
                file = {"file_path": str(self.root / path)}
                # The guard stops a session that replaces what it has not read.
                agent.fire("PostToolUse", tool_name="Read", tool_input=file)
                call = agent.begin("Write", **file)
                if self.git("ls-tree", commit, "--", path):
                    self.git("restore", f"--source={commit}", "--", path)
                else:
                    (self.root / path).unlink()
                agent.end(call)
        return ledger

    def commit(self, ledger: Ledger, name: str) -> str | None:
        try:
            ledger.commit("Work", agent=name)
        except EnsembleError as error:
            if error.code == "out_of_order":
                return None
            if error.code != "nothing_to_commit":
                raise
        return self.git("rev-parse", "HEAD^{tree}")

    def pick_last(self, run: list[str]) -> str | None:
        self.start(run)
        pick = ["git", "cherry-pick", "--no-commit", "-m1", "-Xno-renames", run[-1]]
        done = subprocess.run(pick, cwd=self.root, env=self.environ, capture_output=True)
        return None if done.returncode else self.git("write-tree")

    def list_changed(self, old: str, new: str) -> set[tuple[str, bytes]]:
        """Give each line that was added or removed, with its sign and its file."""
        words = ["git", "diff", "--no-renames", "--text", "--unified=0", old, new]
        diff = subprocess.check_output(words, cwd=self.root, env=self.environ)
        files = (one.split(b"\n") for one in (b"\n" + diff).split(b"\ndiff --git ")[1:])
        return {
            (name.decode(), line)
            for name, *lines in files
            for line in dropwhile(lambda one: one[:2] != b"@@", lines)
            if line[:1] in (b"+", b"-")
        }

    def lacks_only_reverted(self, run: list[str], made: list[str | None]) -> bool:
        """Ownership ends with a revert, so nobody commits what one wrote and the next took back."""
        if None in made or made[-1] != self.git("rev-parse", f"{run[-1]}^{{tree}}"):
            return False
        for at, (commit, tree) in enumerate(zip(run, made, strict=True)):
            written = set().union(*(self.list_changed(f"{one}^", one) for one in run[: at + 1]))
            undone = set().union(*(self.list_changed(one, f"{one}^") for one in run[at + 1 :]))
            if not self.list_changed(tree, commit) <= written & undone:
                return False
        return True

    def judge(self, run: list[str]) -> Iterator[str]:
        ledger = self.work(run)
        real = [self.git("rev-parse", f"{one}^{{tree}}") for one in run]
        made = [self.commit(ledger, name) for name in _NAMES]
        if made == real:
            yield _IN_ORDER
        else:
            yield _REVERTED if self.lacks_only_reverted(run, made) else _WRONG_IN_ORDER
        ours, gits = self.commit(self.work(run), _NAMES[-1]), self.pick_last(run)
        if gits:
            yield _SAME if ours == gits else _UNLIKE if ours else _REFUSED
        else:
            yield f"last first: git conflicts, {'separated' if ours else 'refused'}"


def run(bench: Bench) -> Iterator[Result]:
    (bench.folder / ".gitconfig").write_text(IDENTITY)
    counts, examples = Counter(dict.fromkeys(_FAULTS, 0)), {one: [] for one in _FAULTS}
    for number, history in enumerate(bench.histories):
        replay = Replay(bench, history, f"history-{number}")
        for commits in islice(replay.list_runs(), bench.rounds):
            for outcome in replay.judge(commits):
                counts[outcome] += 1
                examples.get(outcome, []).append(commits[0][:7])
    if not counts.total():
        raise RuntimeError("Name the clones to replay with --history.")
    for outcome, count in sorted(counts.items()):
        bound = 0 if outcome in _FAULTS else None
        yield Result(outcome, count, "runs", bound, " ".join(examples.get(outcome, [])[:9]))
