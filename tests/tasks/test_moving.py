import pytest

from ensemble.dashboard import glance
from tests.hooks.support import list_holders

from .support import list_files, list_needs, read_tasks

WORDS = "Keep this:\n\n    def f():\n        pass\n\n" + "And more. " * 300 + "The end."


def test_a_task_moves_by_its_agents_name_with_all_that_goes_with_it(repo, ledger, ada, bob):
    ada.run("claim", "docs/")
    ada.do("Port the parser", "parser.py", "I need your decision: which grammar?")
    ada.hear("The new one")
    ada.run("claim", "lib/")
    ada.fire("StopFailure", error="rate_limit")
    [task], [need] = read_tasks(ledger), glance.list_needs(ledger.project)
    assert (need["kind"], need["messageId"]) == ("error", task["messageId"])

    repo.run("reassign", "ada", "bob")
    heard = bob.fire("FileChanged")
    for part in ("| Port the parser", "which grammar?", "+parser.py", task["messageId"]):
        assert part in heard
    assert list_holders(ledger) == {"docs": "ada", "lib": "bob"}
    assert list_needs(ledger) == []
    bob.run("ack", task["messageId"])
    bob.edit("lexer.py", "", "l\n")
    assert list_files(ledger, task["messageId"]) == ["lexer.py", "parser.py"]

    assert "Stop working on it" in ada.listen()
    ada.edit("late.py", "", "x\n")
    ada.say("Done.")
    assert ledger.show(task["messageId"])["message"]["status"] == "acked"
    assert "late.py" not in list_files(ledger, task["messageId"])
    assert ledger.doctor()["ok"]


def test_a_name_with_nothing_open_is_refused(repo, ada):
    ada.do("Port the parser", "parser.py", "Done.")
    assert "ada has no open task or handoff" in repo.run("reassign", "ada", "pi", code=1).stderr


def test_a_finished_task_moves_by_its_id_and_its_words_stay_out_of_the_journal(
    repo, ledger, ada, bob
):
    ada.do("Port the parser", "parser.py", "Done.")
    [task] = read_tasks(ledger)
    repo.run("reassign", task["messageId"], "bob", "It drops the last token")
    heard = bob.fire("FileChanged")
    assert "| Port the parser" in heard and "drops the last token" in heard
    assert ledger.show(task["messageId"])["message"]["status"] == "open"
    assert "Port the parser" not in repo.journal.read_text()
    bob.run("ack", task["messageId"])
    assert [one["state"]["task"] for one in ledger.status()["agents"] if one["agent"] == "bob"] == [
        "Port the parser"
    ]


def test_the_person_is_told_where_to_start_a_worker_of_another_checkout(repo, start, bob):
    side = repo.add_worktree("../side", "parser")
    start("ada", side).do("Port the parser", "parser.py", "I could not finish.")
    assert f"cd {side}" in repo.run("reassign", "ada", "bob").stderr
    assert f"{side}, on the branch parser" in bob.fire("FileChanged")


@pytest.mark.parametrize("route", ["direct", "offered", "held"])
def test_the_words_reach_the_new_worker_as_typed(repo, ledger, route):
    first = repo.send("pi", "cy", "First")
    moved = repo.send("pi", "ada", "Second", *(["--after", first] if route == "held" else []))
    repo.run("reassign", moved, "anyone" if route == "offered" else "bob", WORDS)
    ledger.done(first, agent="cy")
    ledger.ack(moved, agent="bob")
    [heard] = [one for one in ledger.inbox(agent="bob")["messages"] if "Keep" in one["body"]]
    assert f"\n{WORDS}\n" in heard["body"]
    assert (heard["from"], heard["person"]) == ("dev", True)
