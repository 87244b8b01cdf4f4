"""Thirty chained handoffs through real Claude Code, Pi and Codex, with nobody at a keyboard."""

import json
import re
import shlex
import threading
from contextlib import contextmanager

import pytest

from ensemble import Ledger
from ensemble.dashboard.glance import list_needs

from .harness import Claude, Codex, Pi, fail, say, shell

STEPS = 30
LEADS = {"claude-lead": Claude, "pi": Pi, "codex": Codex}
# Pi gets twelve, which is more than a session is woken for without finishing anything.
ROTA = (
    "pi",
    "claude-lead",
    "codex",
    "pi",
    "claude-lead",
    "pi",
    "codex",
    "claude-lead",
    "pi",
    "codex",
)
CD_STEP, ERROR_STEP, KILL_STEP = 1, 14, 26
LOOK_SECONDS = 0.1


class Night:
    def __init__(self, workspace):
        self.workspace = workspace
        (workspace.project / "src").mkdir()
        workspace.ensemble("init")
        workspace.ensemble("install")
        self.ledger = self.open()
        self.log = workspace.project / "steps.log"
        # What a worker's model does between its ack and its work, once.
        self.detours = {CD_STEP: [shell("cd src")]}
        self.failing_step = None
        self.ids, self.met, self.sessions = [], {}, {}
        for name, runtime in LEADS.items():
            driver = runtime(workspace)
            self.sessions[name] = driver.start()
            self.sessions[name].turn()
            driver.script.rule = self._make_rule()

    def open(self):
        project = self.workspace.project
        return Ledger(project, cwd=project, environ={"USER": "dev"})

    def _make_rule(self):
        """A model that acks and does each step that it is told of, and otherwise stops."""
        acked, finished = set(), set()

        def rule(request):
            told = {int(step) for step in re.findall(r"Do night step (\d+)\.", request.text)}
            if not told - finished:
                return [say("Nothing is left.")]
            step = min(told - finished)
            if step not in acked:
                acked.add(step)
                return [shell(f"ensemble ack {self.ids[step]}"), *self.detours.pop(step, ())]
            if step == self.failing_step and "| Go on." not in request.text:
                return [fail()]
            finished.add(step)
            result = f"ensemble send planner 'Logged.' --type result --reply-to {self.ids[step]}"
            return [shell(f"echo {step} >> {shlex.quote(str(self.log))} && {result}")]

        return rule

    def begin(self):
        gate = self.ledger.send("planner", "Begin when the plan is complete.", agent="planner")
        after = gate["messageId"]
        for step in range(STEPS):
            worker, body = ROTA[step % len(ROTA)], f"Do night step {step}."
            after = self.ledger.send(worker, body, agent="planner", after=[after])["messageId"]
            self.ids.append(after)
        self.ledger.done(gate["messageId"], agent="planner")

    @contextmanager
    def watched(self):
        """Look more often than any status bar would, and keep every need that ever shows."""
        project, over = self.open().project, threading.Event()

        def watch():
            while not over.wait(LOOK_SECONDS):
                self.met.update({need["id"]: need for need in list_needs(project)})

        thread = threading.Thread(target=watch)
        thread.start()
        try:
            yield
            assert thread.is_alive()
        finally:
            over.set()
            thread.join()

    def list_logged(self):
        return [*map(int, self.log.read_text().split())] if self.log.exists() else []

    def describe(self):
        screens = "\n".join(session.screen() for session in self.sessions.values())
        return f"{screens}\nlogged: {self.list_logged()}\nneeds: {self.met}"

    def wait_for(self, condition, what):
        return self.workspace.wait_for(condition, what, 90, self.describe)

    def run_until(self, steps):
        for count in range(1, steps + 1):
            self.wait_for(lambda count=count: len(self.list_logged()) >= count, f"step {count - 1}")

    def await_need(self, kind):
        found = self.wait_for(
            lambda: [need for need in list(self.met.values()) if need["kind"] == kind], kind
        )
        return found[0]

    def finish(self):
        self.run_until(STEPS)
        self.wait_for(lambda: not self.ledger.messages(open=True), "the last result")
        for session in self.sessions.values():
            session.wait_idle()
        assert self.list_logged() == list(range(STEPS))
        assert self.workspace.ensemble("status", "--line").stdout.startswith("all clear")


@pytest.fixture
def night(workspace):
    return Night(workspace)


def test_a_healthy_night_raises_no_need(night):
    with night.watched():
        night.begin()
        night.finish()
    assert night.met == {}


def test_each_mishap_is_one_need_whose_command_gets_the_chain_going(workspace, night):
    night.failing_step = ERROR_STEP
    night.detours[KILL_STEP] = [shell("sleep 60")]
    with night.watched():
        night.begin()
        night.run_until(ERROR_STEP)
        error = night.await_need("error")
        assert error["agent"] == "claude-lead"
        assert json.loads(workspace.ensemble("status", "--line", "--json").stdout)["needs"] == 1
        workspace.ensemble(*shlex.split(error["command"])[1:], "--from", "human")

        night.run_until(KILL_STEP)
        killed = night.ids[KILL_STEP]
        night.wait_for(lambda: night.ledger.show(killed)["message"]["ackedBy"], "the ack")
        night.sessions.pop("codex").kill()
        gone = night.await_need("stalled")
        assert (gone["agent"], gone["cause"], gone["messageId"]) == ("codex", "gone", killed)
        workspace.ensemble("reassign", night.ids[-1], "claude-lead", "--from", "human")
        workspace.ensemble(*gone["command"].replace("AGENT", "pi").split()[1:], "--from", "human")
        night.finish()
    assert set(night.met) == {error["id"], gone["id"]}
