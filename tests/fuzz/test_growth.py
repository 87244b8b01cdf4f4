"""Four times the input takes about four times the work, on the shapes most likely to take more."""

import json
from contextlib import suppress

import pytest

from ensemble import EnsembleError
from ensemble.core.claims.patterns import can_meet, split_pattern
from tests.fuzz.work import Runaway, assert_linear, count_work


def send(number, kind="handoff", **fields):
    mail = {"from": "pi", "to": "codex", "type": kind, "body": f"part {number}"}
    return {"action": "send", **mail, "messageId": f"msg_{number:016}", **fields}


def about(action, number):
    return {"action": action, "from": "codex", "messageId": f"msg_{number:016}"}


def note(number):
    return {"action": "note", "from": "pi", "body": f"Status:\npart {number}"}


def claim(number, path="src/{}.py"):
    area = {"path": path.format(number)}
    return {"action": "claim", "agent": "codex", "path": "/p/" + area["path"], "area": area}


def read(number):
    return {"action": "inbox_clear", "agent": "codex", "messageIds": [f"msg_{number:016}"]}


HISTORIES = {
    "notes": lambda n: [note(n)],
    "open handoffs with claims": lambda n: [send(n), {**claim(n), "for": f"msg_{n:016}"}],
    "blocked handoffs": lambda n: [
        send(2 * n),
        send(2 * n + 1, "blocker", replyTo=f"msg_{2 * n:016}"),
    ],
    "a chain of replies": lambda n: [send(n + 1, replyTo=f"msg_{n:016}")],
    "replies to one message": lambda n: [send(n + 1, "question", replyTo=f"msg_{0:016}")],
    "acks of one message": lambda n: [about("ack", 0)],
    "mail read one by one": lambda n: [send(n), read(n), about("done", n)],
    "mail read by a v1 program": lambda n: [send(n), {"action": "inbox_read", "agent": "codex"}],
    "patterns": lambda n: [claim(n, "**/*.kind{}")],
    "an endless transaction": lambda n: [{**note(n), "tx": {"id": "a", "n": n + 1, "of": 10**9}}],
}


@pytest.mark.parametrize("history", HISTORIES)
def test_reading_a_history_is_linear(fresh, history):
    def prepare(size):
        project = fresh()
        project.append(send(0), *(one for n in range(size) for one in HISTORIES[history](n)))
        ledger = project.open()
        return lambda: (
            *(ledger.overview(0), ledger.resume(), ledger.show(f"msg_{0:016}"), ledger.board()),
            *(ledger.brief(agent="codex"), ledger.inbox(agent="codex"), ledger.doctor()),
            ledger.retire("codex", agent="pi"),
        )

    assert_linear(prepare, 20)


@pytest.mark.parametrize("history", ["open handoffs with claims", "blocked handoffs"])
def test_the_next_steps_of_a_long_story_are_linear(fresh, history):
    def prepare(size):
        project = fresh()
        project.append(*(one for n in range(size) for one in HISTORIES[history](n)))
        project.open().status()
        return project.open().resume

    assert_linear(prepare, 50)


@pytest.mark.parametrize("piece", ['{"ts":"', "{\n", "\n", "[", '{"ts":"0"}', "\\"])
def test_skipping_junk_in_the_journal_is_linear(fresh, piece):
    def prepare(size):
        project = fresh()
        with project.journal.open("a") as journal:
            journal.write(piece * size + "\n")
        return project.open().doctor

    assert_linear(prepare, 100)


EDITS = {
    "older half removed": lambda text: text[text.index("\n## ", len(text) // 2) :],
    "reversed": lambda text: "\n## ".join(["", *text.split("\n## ")[:0:-1]]),
    "every body reworded": lambda text: text.replace("part", "piece"),
    "a remark after each": lambda text: text.replace("\n## ", "mine\n\n## "),
    "headers alone": lambda text: text.replace("Status:\n", "## 2026-\n"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_reading_an_edited_view_is_linear(fresh, edit):
    def prepare(size):
        project = fresh()
        project.append(*map(note, range(size)))
        ledger = project.open()
        (project.folder / "blackboard.md").write_text(EDITS[edit](ledger.board()), "utf-8")
        return lambda: (ledger.board(), ledger.doctor(fix=True))

    assert_linear(prepare, 20)


CONFIGS = {
    "keys": lambda size: "".join(f"key{n}: {n}\n" for n in range(size)),
    "a list": lambda size: "a: " + json.dumps(list(range(size))),
    "aliases": lambda size: "a: &a [1, 2]\nb: [" + "*a, " * size + "]",
    "an open quote": lambda size: 'a: "' + "word \n" * size,
}


@pytest.mark.parametrize("shape", CONFIGS)
def test_reading_a_config_is_linear(fresh, shape):
    def prepare(size):
        project = fresh()
        (project.folder / "config.yaml").write_text(CONFIGS[shape](size))

        def run():
            with suppress(EnsembleError):
                project.open().status()

        return run

    assert_linear(prepare, 60)


@pytest.mark.parametrize("piece", ["a/", "../", "a/../", "*", "*a", "**/", "?/"])
def test_claiming_a_long_path_is_linear(fresh, piece):
    def prepare(size):
        ledger = fresh().open()
        ledger.claim("src/**/*.py", "docs/a.md", agent="codex", shared=True)
        return lambda: ledger.claim(piece * size + "z", agent="pi", shared=True)

    assert_linear(prepare, 60)


def test_claiming_and_releasing_many_paths_is_linear(fresh):
    def prepare(size):
        ledger, paths = fresh().open(), [f"src/{n}.py" for n in range(size)]
        return lambda: (
            ledger.claim(*paths, agent="pi"),
            ledger.claim(*paths, agent="codex", force=True),
            ledger.release(*paths, agent="codex"),
        )

    assert_linear(prepare, 12)


@pytest.mark.parametrize(("starred", "plain"), [("*a", "a"), ("?", "a"), ("**/a/", "a/")])
def test_matching_is_linear_in_each_of_the_two_patterns(starred, plain):
    def prepare(stars, letters):
        one, other = split_pattern("*" + starred * stars + "b"), split_pattern(plain * letters)
        return lambda: can_meet(one, other)

    assert_linear(lambda size: prepare(size, 1000), 50)
    assert_linear(lambda size: prepare(10, size), 250)


def test_searching_is_linear(fresh):
    def prepare(size):
        project = fresh()
        project.append(*map(note, range(size)))
        return lambda: project.open().search("part s " * (size // 4), limit=0)

    assert_linear(prepare, 100)


def test_the_count_catches_quadratic_work_and_a_hang():
    def spin():
        while True:
            pass

    with pytest.raises(AssertionError, match="the work"):
        assert_linear(lambda size: lambda: [0 for _ in range(size) for _ in range(size + 50)], 50)
    with pytest.raises(Runaway):
        count_work(spin, budget=1000)
