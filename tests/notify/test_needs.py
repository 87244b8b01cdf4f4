"""Telling the person."""

import json
import os
import sys
from contextlib import contextmanager

import pytest

from ensemble.notify import watching
from ensemble.notify.alerts import PersonNeeds
from tests.dashboard.support import run_session
from tests.systems import needs_posix

pytestmark = needs_posix("commands for sh")

RECORD = "cat >> heard.jsonl"


@contextmanager
def notifying(project, *words, **options):
    with project.start(
        "notify", *(words or ("--agent", "human", "--run", RECORD)), **options
    ) as process:
        try:
            assert "Watching what needs you" in process.stderr.readline()
            yield process
        finally:
            process.kill()


def await_nudge(process):
    assert "Nudged" in process.stderr.readline()


def list_heard(project):
    nudges = map(json.loads, (project.root / "heard.jsonl").read_text("utf-8").splitlines())
    return [[nudge, *nudge["more"]] for nudge in nudges]


def test_each_need_is_told_once_across_restarts_with_or_without_an_event(project, ledger):
    with run_session(project, "codex") as worker:
        handoff = ledger.send("codex", "Port it", agent="pi")["messageId"]
        ledger.ack(handoff, agent="codex")
        with notifying(project) as process:
            before = project.events()
            worker.kill()
            await_nudge(process)
    assert project.events() == before
    question = ledger.send("dev", "Which port?", agent="pi", type="question")["messageId"]
    with notifying(project) as process:
        await_nudge(process)
    [[gone], [asked]] = list_heard(project)
    assert gone["summary"] == "codex is gone and left a handoff from pi: Port it"
    assert gone["need"]["command"] == f"ensemble reassign {handoff} AGENT"
    assert (asked["messageId"], asked["from"], asked["body"]) == (question, "pi", "Which port?")


def test_needs_beyond_what_a_view_lists_are_told_too(project, ledger):
    for number in range(25):
        ledger.send("human", str(number), agent="pi", type="question")
    with notifying(project, "--agent", "dev", "--run", RECORD) as process:
        await_nudge(process)
    [heard] = list_heard(project)
    assert sorted(int(one["body"]) for one in heard) == list(range(25))


class Enough(Exception):
    pass


def test_a_failed_nudge_is_tried_again_and_a_need_that_returns_is_new(ledger, monkeypatch):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0)
    monkeypatch.setattr(watching, "RETRY_SECONDS", (0,))
    first, heard = ledger.send("ghost", "One", agent="pi")["messageId"], []

    class Phone:
        key = label = "phone"

        def nudge(self, mail):
            heard.append([one["need"]["id"] for one in mail])
            if len(heard) == 2:
                ledger.cancel(first, agent="pi")
                ledger.send("human", "Why?", agent="pi", type="question")
            elif len(heard) == 3:
                ledger.send("ghost", "Two", agent="pi")
            elif len(heard) == 4:
                raise Enough
            return "No signal." if len(heard) == 1 else None

    looks = iter(range(30))

    def look(
        source,
        list_ids=PersonNeeds.list_ids,
    ):
        assert next(looks, None) is not None, heard
        return list_ids(source)

    monkeypatch.setattr(PersonNeeds, "list_ids", look)
    with pytest.raises(Enough):
        watching.watch_mail(ledger.project, "human", Phone(), lambda text: None)
    assert heard[0] == heard[1] == heard[3] == ["absent:ghost"] != heard[2]


def test_the_desktop_gets_an_agents_words_as_plain_text(project, ledger):
    for name in ("notify-send", "osascript"):
        project.write(f"bin/{name}", '#!/bin/sh\nprintf "%s\\n" "$@" > shown\n').chmod(0o755)
    ledger.send("human", "<a href=x>\\n $(id) \x1b[2J", agent="pi", type="question")
    path = f"{project.root}/bin{os.pathsep}{project.environ['PATH']}"
    with notifying(project, "--desktop", env={"PATH": path}) as process:
        await_nudge(process)
    linux, mac = r"&lt;a href=x&gt;\\n $(id) \\x1b[2J", r"<a href=x>\n $(id) \x1b[2J"
    assert (project.root / "shown").read_text().splitlines()[-2:] == [
        "ensemble: project",
        f"pi asks: {mac if sys.platform == 'darwin' else linux}",
    ]


def test_a_missing_desktop_program_is_said_at_the_start(project):
    done = project.run("notify", "--desktop", env={"PATH": str(project.root)}, code=1)
    assert "is not installed" in done.stderr
