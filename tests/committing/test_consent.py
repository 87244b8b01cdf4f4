"""Who may commit another's lines, as the guard puts it to the user."""

import sys

import pytest

from tests.hooks.support import configure
from tests.systems import needs_posix
from tests.work.support import list_owned

pytestmark = needs_posix("a POSIX shell")


@pytest.fixture(autouse=True)
def guarded(repo):
    configure(repo, "mirror: off")


@pytest.mark.parametrize("words", ["--for ada", "--for=ADA", "--for human", "--for $WHO"])
def test_committing_for_another_is_put_to_the_user(ada, bob, words):
    ada.edit("app.py", "line 3\n", "ada's\n")
    bob.begin("Bash", command=f"ensemble commit {words} -m x")
    assert bob.answer.kind == "ask" and "not handed to bob" in bob.answer.text


def test_so_is_taking_the_name_of_an_agent_that_has_gone(ada, bob):
    ada.edit("app.py", "line 3\n", "ada's\n")
    ada.fire("SessionEnd")
    bob.begin("Bash", command="ensemble commit --agent ada -m x")
    assert bob.answer.kind == "ask"


def test_once_the_user_agrees_it_commits(ledger, ada, bob):
    ada.edit("app.py", "line 3\n", "ada's\n")
    bob.shell(f"{sys.executable} -m ensemble commit --agent bob --for ada -m x")
    assert list_owned(ledger) == []


def test_its_own_lines_and_those_handed_to_it_need_nobody(ledger, ada, bob):
    handoff = ledger.send("ada", "Do it", agent="bob")["messageId"]
    ledger.ack(handoff, agent="ada")
    ada.edit("app.py", "line 3\n", "ada's\n")
    ledger.reply(handoff, "Done", agent="ada")
    for words in ("", "--for bob", "--for ada", "--for human --dry-run"):
        bob.begin("Bash", command=f"ensemble commit {words} -m x")
        assert bob.answer is None
