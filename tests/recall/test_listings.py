import time

import pytest

from tests.support import Clock


@pytest.fixture
def night(project):
    """Yesterday's work, of which one handoff was ended just now."""
    old, new = project.open(clock=Clock(time.time() - 86_400)), project.open()
    old.note("old note", agent="pi")
    old.done(old.send("codex", "old task", agent="pi")["messageId"], agent="codex")
    slow = old.send("codex", "slow task", agent="pi")["messageId"]
    old.send("codex", "forgotten task", agent="pi")
    new.done(slow, "at last", agent="codex")
    new.note("new note", agent="pi")
    return project


def test_since_leaves_out_what_was_over(night):
    def read(command):
        return night.run(command, "--since", "8h").stdout

    assert "new note" in read("board") and "old note" not in read("board")
    assert "at last" in read("timeline") and " task" not in read("timeline")
    assert "slow task" in read("messages") and "old task" not in read("messages")
    resume = read("resume")
    assert "at last" in resume and "forgotten task" in resume and "old " not in resume


@pytest.mark.parametrize("command", ["resume", "timeline", "board", "messages"])
def test_a_bad_since_is_explained(project, command):
    assert "or a date" in project.run(command, "--since", "yesterday", code=1).stderr


def test_the_timeline_hides_routine_and_shows_short_paths(project, ledger):
    ledger.claim("src/a.py", agent="pi")
    ledger.send("codex", "hello", agent="pi")
    ledger.inbox(agent="codex")
    lines = project.run("timeline", "--limit", "2").stdout.splitlines()
    assert lines[0].endswith("pi claimed src/a.py") and lines[1].endswith("hello")
    everything = project.run("timeline", "--all").stdout
    assert "cleared inbox" in everything
    summaries = [row["summary"] for row in project.json("timeline")]
    assert f"pi claimed {project.root}/src/a.py" in summaries
