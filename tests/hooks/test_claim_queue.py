"""Waiting for claims in turn, and what the holder, a later comer and the person hear of it."""

import shlex

import pytest

from ensemble import EnsembleError
from ensemble.core.claims.turns import PLACE_KEPT_SECONDS
from ensemble.needs.survey import read_survey
from ensemble.store.claims.waiters import list_waiters
from tests.support import Clock, wait_until

from .support import list_holders


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def timed(project, ledger, clock):
    return project.open(clock=clock)


def refuse(ledger, agent, *paths, **options):
    with pytest.raises(EnsembleError) as caught:
        ledger.claim(*paths, agent=agent, **options)
    return caught.value


def queue_up(ledger, agent, *paths, **options):
    assert refuse(ledger, agent, *paths, wait_seconds=0.001, **options).code == "timeout"


def test_live_waiters_are_served_in_order(project, ledger):
    ledger.claim("a.py", agent="holder")
    names, waiters = ["w1", "w2", "w3"], []
    for name in names:
        waiters.append(project.start("claim", "a.py", "--agent", name, "--wait", "100s"))
        wait_until(lambda: len(list_waiters(str(project.folder), "")) == len(waiters))
    assert "Waiting for it, in order: w1, w2, w3." in refuse(ledger, "late", "a.py").message
    for before, name, waiter in zip(["holder", *names], names, waiters, strict=False):
        ledger.release("a.py", agent=before)
        assert waiter.communicate(timeout=60)[0] == "claimed a.py\n"
        assert list_holders(ledger) == {"a.py": name}


def test_a_short_wait_keeps_its_place_ahead_of_later_comers(timed, clock):
    timed.claim("src", agent="holder")
    queue_up(timed, "codex", "src/a.py")
    for _ in range(3):
        queue_up(timed, "pi", "src")
        clock.now += 100
        queue_up(timed, "codex", "src/a.py")
    timed.release("src", agent="holder")
    assert "It is the turn of codex for src" in refuse(timed, "pi", "src").message
    timed.claim("src/a.py", agent="codex")
    timed.release_all(agent="codex")
    assert "It is the turn of pi" in refuse(timed, "codex", "src/a.py").message
    timed.claim("src", agent="pi")


def test_a_kept_place_runs_out_and_gives_way_to_force(timed, clock):
    timed.claim("a.py", "b.py", agent="holder")
    queue_up(timed, "codex", "a.py", "b.py")
    timed.release_all(agent="holder")
    clock.now += PLACE_KEPT_SECONDS - 1
    refuse(timed, "pi", "a.py")
    timed.claim("b.py", agent="pi", force=True)
    timed.release_all(agent="pi")
    clock.now += 1
    timed.claim("a.py", agent="pi")


def test_a_waiter_keeps_nobody_from_what_would_not_serve_it(timed):
    timed.claim("src/a.py", agent="holder")
    queue_up(timed, "codex", "src")
    timed.claim("src/a.py", "src/b.py", agent="holder")
    timed.claim("src/c.py", agent="pi")


def test_a_later_reader_does_not_pass_a_waiting_writer(timed):
    timed.claim("a.py", agent="reader", shared=True)
    queue_up(timed, "writer", "a.py")
    assert "turn of writer" in refuse(timed, "later", "a.py", shared=True).message
    timed.claim("a.py", agent="reader", shared=True)


def test_a_refusal_says_how_the_holder_is_doing(project, ledger, sessions):
    project.write("a.py")
    project.commit_all()
    holder = sessions.start("claude", cwd=project.add_worktree("../side", "feature"))
    holder.run("claim", "a.py")
    queue_up(ledger, "codex", "a.py")
    facts = ("claude-lead is idle, is on the branch feature and was", "in order: codex.")
    for text in (refuse(ledger, "lead", "a.py").message, sessions.start("pi").edit("a.py").text):
        assert all(fact in text for fact in facts), text
    holder.kill()
    refusal = refuse(ledger, "lead", "a.py")
    assert "claude-lead is gone" in refusal.message and "ensemble send human" in refusal.hint
    assert refusal.value[0]["holderState"] == "gone"


def test_a_waiter_wakes_an_idle_holder_once_and_leaves_a_busy_one_alone(ledger, sessions):
    holder = sessions.start("claude")
    holder.fire("UserPromptSubmit")
    holder.run("claim", "a.py")
    queue_up(ledger, "codex", "a.py")
    assert holder.fire("Stop").text == ""
    for _ in range(2):
        queue_up(ledger, "codex", "a.py")
    heard = holder.fire("FileChanged")
    assert heard.kind == "wake" and heard.text.count("codex is waiting for a.py") == 1
    holder.run(*shlex.split(heard.text.rpartition(": ensemble ")[2]))
    ledger.claim("a.py", agent="codex")


def test_short_waits_add_up_to_a_need_that_its_command_settles(project, timed, clock):
    def list_needs():
        return read_survey(timed.project, lambda survey: survey.describe_first())

    timed.claim("a.py", agent="holder")
    for _ in range(6):
        assert list_needs() == []
        queue_up(timed, "codex", "a.py")
        clock.now += 100
    [need] = list_needs()
    assert (need["agent"], need["says"]) == ("holder", "has kept codex waiting 10m for")
    project.run(*shlex.split(need["command"])[1:])
    assert list_needs() == []


def test_a_new_holder_is_told_whose_uncommitted_lines_are_in_the_files(project, ledger, sessions):
    def claim(path, agent="pi"):
        ledger.release_all(agent="pi")
        return project.run("claim", path, "--agent", agent).stderr

    project.write("src/a.py", "one\n")
    project.commit_all()
    author = sessions.start("claude")
    call = {"tool_name": "Edit", "tool_input": {"file_path": str(project.root / "src/a.py")}}
    author.fire("PreToolUse", tool_use_id="1", **call)
    project.write("src/a.py", "one\ntwo\n")
    author.fire("PostToolUse", tool_use_id="1", **call)
    assert "src/a.py (claude-lead)" in claim("src")
    assert project.run("claim", "src", "--agent", "pi").stderr == ""
    assert claim("docs") == claim("src", "claude-lead") == ""
    ledger.release_all(agent="claude-lead")
    project.commit_all()
    assert claim("src") == ""
