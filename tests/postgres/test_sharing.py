import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ensemble import EnsembleError
from ensemble.core.formats.times import parse_time
from tests.support import wait_until


def test_a_handoff_crosses_machines(fleet, north, south):
    north.run("claim", "src/auth", "--agent", "pi")
    handoff = north.send("pi", "codex", "Review it", "--give", "src/auth")
    assert "Review it" in south.run("inbox", "--agent", "codex").stdout
    assert south.json("claims")[f"{south.root}/src/auth"]["agent"] == "codex"
    south.run("ack", handoff, "--agent", "codex")
    south.run("done", handoff, "Two races", "--agent", "codex")
    assert north.json("wait", handoff, "--agent", "pi")["outcome"] == "done"
    assert north.json("claims") == {}
    south.run("retire", "codex")
    for words in (
        "status",
        "overview",
        "messages",
        "timeline",
        "audit",
        "resume",
        "brief",
        "stale",
    ):
        assert north.run(words).stderr == ""
    assert handoff in north.run("search", "Review").stdout
    assert north.json("doctor", "--fix")["ok"]
    fleet.assert_in_step(north, south)


@pytest.mark.parametrize(
    "body",
    ["a\0b", "\x1b[2J \u2028 😀", "'); --\\x00 %s %(project)s\r\n", "\0" * 1024 * 1024],
    ids=["nul", "unicode", "quotes", "largest"],
)
def test_any_body_survives_the_trip(north, south, body):
    sent = north.open().send("codex", body, agent="pi")
    assert south.open().inbox(agent="codex")["messages"][0]["body"] == sent["body"] == body


def test_of_racing_claims_from_different_folders_one_wins(fleet, north, south):
    racers = [
        machine.start("claim", path, "--agent", f"racer-{number}")
        for number, (machine, path) in enumerate(
            [
                (north, "src"),
                (south, "src/a.py"),
                (north, "./src/*.py"),
                (south, south.root / "src"),
            ]
            * 2
        )
    ]
    errors = [racer.communicate()[1] for racer in racers]
    assert sorted(racer.returncode for racer in racers) == [0] + [1] * 7
    assert sum("already claimed" in error for error in errors) == 7
    fleet.assert_in_step(north, south)


def test_racing_writers_and_readers_lose_and_repeat_nothing(fleet, north, south):
    ledgers = [north.open(), south.open(), fleet.join("east").open()]

    def work(number):
        ledger = ledgers[number % 3]
        ledger.send("codex", f"job {number}", agent="pi")
        ledger.send("codex", "once", agent="pi", key="retry")
        return [one["body"] for one in ledger.inbox(agent="codex")["messages"]]

    with ThreadPoolExecutor(9) as pool:
        read = [body for bodies in pool.map(work, range(60)) for body in bodies]
    assert sorted(read) == sorted(["once", *(f"job {number}" for number in range(60))])
    fleet.assert_in_step(north, south)


def test_a_reader_waits_for_one_on_another_machine_and_writers_do_not(fleet, north, south):
    north.send("pi", "codex", "First")
    rivals = []

    def deliver(_):
        rivals.append(south.start("inbox", "--agent", "codex"))
        wait_until(lambda: fleet.query("SELECT 1 FROM pg_locks WHERE NOT granted"))
        south.send("pi", "codex", "Second")

    assert "First" in north.open().inbox(agent="codex", deliver=deliver)["content"]
    shown = rivals[0].communicate()[0]
    assert "Second" in shown
    assert "First" not in shown


def test_mail_that_could_not_be_written_out_stays_unread(north, south):
    north.send("pi", "codex", "Review it")
    with pytest.raises(ZeroDivisionError):
        north.open().inbox(agent="codex", deliver=lambda _: 1 / 0)
    assert "Review it" in south.run("inbox", "--agent", "codex").stdout


def test_leases_go_by_the_clock_of_the_database(fleet, north, south):
    behind = north.open(clock=lambda: time.time() - 86_400)
    (lease,) = behind.claim("src", agent="pi", ttl_seconds=3600)
    now = fleet.query("SELECT extract(epoch FROM now())::float8")[0][0]
    assert now + 3000 < parse_time(lease["expiresAt"]) < now + 4000
    ahead = south.open(clock=lambda: time.time() + 86_400)
    assert ahead.claims()
    with pytest.raises(EnsembleError, match="already claimed"):
        ahead.claim("src", agent="codex")


@pytest.mark.parametrize("words", [("wait",), ("claim", "src", "--wait", "60")])
def test_a_waiter_is_woken_from_another_machine(fleet, north, south, words):
    north.run("claim", "src", "--agent", "pi")
    waiter = south.start(*words, "--agent", "codex")
    wait_until(lambda: fleet.count_listeners() >= 2)
    north.send("pi", "codex", "Yours", "--give", "src")
    waiter.communicate(timeout=60)
    assert waiter.returncode == 0


def test_it_is_the_notification_that_wakes(fleet, north, south, monkeypatch):
    monkeypatch.setattr("ensemble.store.postgres.limits.HEARTBEAT_SECONDS", 3600)
    with south.open().project.store.watch() as watcher:
        for text in ("Caught by the first pull", "Caught by NOTIFY"):
            north.run("note", text)
            assert watcher.sleep(60)
            wait_until(lambda text=text: text in south.read("blackboard.md"))


def test_a_waiter_catches_up_after_a_reconnect(fleet, north, far, proxy):
    waiter = far.start("wait", "--agent", "codex")
    wait_until(lambda: fleet.count_listeners() >= 2)
    proxy.cut()
    north.send("pi", "codex", "While you were away")
    proxy.mode = "pass"
    assert "While you were away" in waiter.communicate(timeout=60)[0]
    assert north.json("inbox", "--agent", "codex", "--since-last-read")["messages"] == []


def test_a_watcher_leaves_a_disconnected_ledger_alone(north, south):
    threads = set(threading.enumerate())
    with south.open().project.store.watch():
        south.run("disconnect")
        south.run("note", "Alone")
        north.run("note", "Shared")
        wait_until(
            lambda: not any("_follow" in one.name for one in {*threading.enumerate()} - threads)
        )
    assert [one["body"] for one in south.events() if "body" in one] == ["Alone"]


def test_a_name_is_one_machine_s_until_it_lets_go_or_falls_silent(fleet, north, south):
    here, there = north.open().project.store, south.open().project.store
    assert here.share_names(["Codex", "pi"]) == set()
    assert there.share_names(["codex", "codex-2"]) == {"codex", "pi"}
    assert here.share_names(["codex"]) == {"codex-2"}
    assert there.share_names(["pi"]) == {"codex"}
    fleet.query("UPDATE ensemble_names SET until = now() WHERE name = 'codex'")
    assert there.share_names(["codex"]) == set()
    assert here.share_names(["codex"], fresh=True) == {"codex"}
    south.run("disconnect")
    assert here.share_names(["codex"], fresh=True) == set()
