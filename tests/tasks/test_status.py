import json

import pytest

from ensemble.dashboard.rules.hunks import will_conflict
from ensemble.dashboard.rules.summary import STATUS_CHARS_MAX


def test_an_agent_reads_who_is_doing_what_and_no_remedy(repo, ada, bob):
    ada.do("Add a cache", "cache.py", "I need your decision: Redis or memcached?")
    bob.hear("Rework the library")
    bob.run("claim", "lib/")
    lines = [line.partition(" msg_") for line in bob.run("status").splitlines()]
    assert [start + rest[8:] for start, _, rest in lines] == [
        "ada: idle, on main",
        "  task (asked) | Add a cache",
        "  uncommitted: cache.py",
        "bob (you): working, on main",
        "  task (working) | Rework the library",
        "  claimed: lib",
        "pi: working",
        "1 needs the person:",
        "- ada asks | I need your decision: Redis or memcached?",
    ]
    repo.git("add", "-A")
    repo.git("commit", "-qm", "by the person")
    assert "uncommitted" not in bob.run("status")


def test_json_keeps_its_keys_with_true_values_and_one_person(repo, ada):
    ada.hear("Add a cache")
    ada.edit("cache.py", "", "c\n")
    repo.run("send", "ada", "Hello", "--type", "note")
    for name in ("human", "dev"):
        repo.send("pi", name, "Hello", "--type", "note")
    for text in (repo.run("status").stdout, ada.run("status", "--json")):
        rows = {one["agent"]: one for one in json.loads(text)["agents"]}
        state = rows["ada"]["state"]
        assert (state["status"], state["task"]) == ("working", "Add a cache")
        assert (sorted(rows), rows["human"]["unread"]) == (["ada", "human", "pi"], 2)


def test_five_busy_agents_fit(repo, start):
    repo.run("retire", "pi")
    for number in range(5):
        agent = start(f"claude-lead-{number}")
        agent.hear("Implement all of this. " * 50)
        folder = f"packages/service-{number}/src/components"
        agent.script(f"mkdir -p {folder}; for n in $(seq 30); do echo $n > {folder}/$n.tsx; done")
        agent.run("claim", *(f"{folder}/part-{n}" for n in range(30)))
        agent.say("Much was done. " * 50 + "I need your decision: " + "this or that, " * 30 + "?")
    text = agent.run("status")
    assert len(text) < STATUS_CHARS_MAX
    assert (text.count("(asked)"), text.count("uncommitted:"), text.count("claimed:")) == (5, 5, 5)


@pytest.mark.parametrize(("line", "conflicts"), [("line 3\n", True), ("line 15\n", False)])
def test_branches_that_will_conflict_are_named(repo, start, line, conflicts):
    ada = start("ada", repo.add_worktree("../one", "one"))
    bob = start("bob", repo.add_worktree("../two", "two"))
    ada.edit("app.py", "line 2\n", "ada\n")
    ada.shell("git commit -qam ada")
    bob.edit("app.py", line, "bob\n")
    assert ("one and two will conflict: app.py" in ada.run("status")) == conflicts
    bob.shell("git commit -qam bob")
    bob.script("git merge one")
    assert ("<<<<<<<" in (bob.cwd / "app.py").read_text()) == conflicts


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        (None, b"a\n", b"b\n", True),
        (None, b"a\n", b"a\n", False),
        (b"a\n", None, b"b\n", True),
        (b"a\n", None, b"a\n", False),
        (b"a\nb\nc\n", b"x\nb\nc\n", b"x\nb\ny\n", False),
        (b"a\n", b"a\nb\n", b"a\nc\n", True),
    ],
)
def test_what_counts_as_a_conflict(base, ours, theirs, expected):
    assert will_conflict(base, ours, theirs) == expected
