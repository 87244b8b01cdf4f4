"""Agents edit, format, undo and commit one file at random, against a model of who wrote what.

The model shares no code with the product. `ENSEMBLE_LINE_SEEDS=200` runs more seeds.
"""

import os
from dataclasses import dataclass
from random import Random

import pytest

from ensemble import EnsembleError
from tests.systems import needs_posix
from tests.work.support import Agent

pytestmark = needs_posix("a POSIX shell")
NAMES = ("ada", "bob", "cy")
STEPS = 40


@dataclass(eq=False)
class Line:
    text: str
    # None once it is committed.
    writer: str | None = None
    remover: str | None = None


class Model:
    def __init__(self):
        self.lines = [Line(f"base{number} = {number}\n") for number in range(8)]

    def list_live(self):
        return [line for line in self.lines if not line.remover]

    def spell(self):
        return "".join(line.text for line in self.list_live())

    def list_work(self, name):
        return [
            line
            for line in self.lines
            if name in (line.writer, line.remover) and line.writer != line.remover
        ]

    def is_blocked(self, name):
        return any(line.remover == name and line.writer for line in self.list_work(name))

    def commit(self, name):
        self.lines = [line for line in self.lines if line.remover != name]
        for line in self.lines:
            line.writer = None if line.writer == name else line.writer
        return [line.text for line in self.lines if not line.writer]


class Night:
    def __init__(self, repo, ledger, seed):
        self.repo, self.ledger, self.random, self.model = repo, ledger, Random(seed), Model()
        repo.write("m.py", self.model.spell())
        repo.commit_all()
        self.agents = {name: Agent(repo, name) for name in NAMES}
        # By agent: its last edit, the line that it added and the one that it removed.
        self.last = {}

    def edit(self, name, step):
        model, before = self.model, self.model.spell()
        target = self.random.choice(model.list_live())
        kinds = ["insert"] * 2 + ["delete"] * (target.writer in (None, name))
        # Rewriting only the lines of an earlier name leaves no two waiting for each other.
        kind = self.random.choice(kinds + ["rewrite"] * 2 * ((target.writer or "") <= name))
        if len(model.list_live()) < 3:
            kind = "insert"
        added = None if kind == "delete" else Line(f"{name}{step}={step}\n", name)
        if added:
            model.lines.insert(model.lines.index(target) + 1, added)
        if kind != "insert":
            target.remover = name
        self.agents[name].edit("m.py", before, model.spell())
        victim = target.writer if kind != "insert" and target.writer != name else None
        for other, agent in self.agents.items():
            assert ("your uncommitted lines" in agent.listen()) == (other == victim)
        change = self.ledger.changes()[-1]["changeId"]
        self.last = {one: last for one, last in self.last.items() if target not in last}
        self.last[name] = change, added, target if kind != "insert" else None

    def format(self, name, _):
        for line in self.model.list_live():
            if line.writer and " = " not in line.text:
                line.text = line.text.replace("=", " = ")
                self.last = {one: last for one, last in self.last.items() if line not in last}
        self.repo.write("../formatted", self.model.spell())
        assert self.agents[name].script("cat ../formatted > m.py") == ""

    def undo(self, name, _):
        if name not in self.last:
            return
        change, added, removed = self.last.pop(name)
        self.ledger.undo(change, agent=name)
        self.model.lines = [line for line in self.model.lines if line is not added]
        if removed:
            removed.remover = None
        text = (self.repo.root / "m.py").read_text()
        # Where a line comes back beside one that was put in meanwhile, either order is right.
        assert sorted(text.splitlines()) == sorted(self.model.spell().splitlines())
        live = {line.text: line for line in self.model.list_live()}
        ordered = (live[one] for one in text.splitlines(keepends=True))
        self.model.lines = [line if line.remover else next(ordered) for line in self.model.lines]

    def commit(self, name, _):
        model = self.model
        if model.is_blocked(name) or not model.list_work(name):
            with pytest.raises(EnsembleError) as caught:
                self.ledger.commit("x", agent=name)
            refusal = "out_of_order" if model.is_blocked(name) else "nothing_to_commit"
            assert caught.value.code == refusal
            return
        self.ledger.commit("x", agent=name)
        self.last.pop(name, None)
        committed = self.repo.git("show", "HEAD:m.py").splitlines(keepends=True)
        assert sorted(committed) == sorted(model.commit(name))

    def check(self):
        assert (self.repo.root / "m.py").read_text() == self.model.spell()
        found = {
            (one["agents"][0], line[1:])
            for one in self.ledger.diff()
            for line in one["diff"].splitlines(keepends=True)[3:]
            if line[0] in "+-"
        }
        assert found == {(name, one.text) for name in NAMES for one in self.model.list_work(name)}


@pytest.mark.parametrize("seed", range(int(os.environ.get("ENSEMBLE_LINE_SEEDS", 3))))
def test_each_commit_holds_its_authors_lines_and_no_others(repo, ledger, seed):
    night = Night(repo, ledger, seed)
    deeds = [night.edit] * 6 + [night.format, night.undo, night.commit, night.commit]
    for step in range(STEPS):
        night.random.choice(deeds)(night.random.choice(NAMES), step)
        night.check()
    for name in NAMES:
        night.commit(name, STEPS)
    assert repo.git("status", "--porcelain") == ""
