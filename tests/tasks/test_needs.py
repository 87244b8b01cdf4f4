import time

import pytest

from ensemble.dashboard import glance
from ensemble.dashboard.paging import read_finished

from .support import list_needs, read_tasks

QUESTION = "I need your decision: Redis or memcached?"


@pytest.mark.parametrize(
    ("words", "kinds"),
    [
        (QUESTION, ["question"]),
        ("I could not finish: the registry refuses my token.", ["blocker"]),
        ("The cache is in. Want me to add tests too?", []),
    ],
)
def test_a_question_or_a_blocker_is_a_need_until_the_person_writes(ledger, ada, words, kinds):
    ada.do("Add a cache", "cache.py", words)
    found = glance.list_needs(ledger.project)
    assert [(one["kind"], one["text"], one["reason"]) for one in found] == [
        (kind, "Add a cache", words) for kind in kinds
    ]
    ada.fire("UserPromptSubmit", prompt="<task-notification>over</task-notification>")
    ada.say("Nothing to do there.")
    assert list_needs(ledger) == [(kind, "ada") for kind in kinds]
    ada.hear("Write a changelog")
    assert list_needs(ledger) == []


def test_the_needs_own_command_answers_it(repo, ledger, ada):
    ada.do("Add a cache", "cache.py", QUESTION)
    [need] = glance.list_needs(ledger.project)
    repo.run(*need["command"].replace("'...'", "Redis").split()[1:])
    assert list_needs(ledger) == []
    assert "Redis" in ada.fire("FileChanged")
    ada.edit("redis.py", "", "r\n")
    ada.say("It uses Redis now.")
    [row] = read_finished(ledger.project, None, None)["items"]
    assert (row["body"], row["outcome"], row["fileCount"], row["typed"]) == (
        *("Add a cache", "It uses Redis now.", 2, True),
    )


@pytest.mark.parametrize("command", ["done", "cancel"])
def test_the_person_can_end_a_task_without_waking_its_agent(repo, ledger, ada, command):
    ada.do("Add a cache", "cache.py", QUESTION)
    repo.run(command, read_tasks(ledger)[0]["messageId"])
    assert list_needs(ledger) == []
    assert ada.fire("FileChanged") == ""


def test_a_blocker_that_was_also_sent_as_mail_is_one_need(ledger, ada):
    ada.hear("Publish the package")
    ada.edit("setup.cfg", "", "x\n")
    ada.run("send", "human", "The registry refuses my token", "--type", "blocker")
    ada.say("I could not finish: the registry refuses my token.")
    assert list_needs(ledger) == [("blocker", "ada")]


def test_a_task_whose_session_is_gone_or_silent_is_a_need(repo, ledger, ada):
    ada.hear("Add a cache")
    ada.edit("cache.py", "", "c\n")
    assert list_needs(ledger) == []
    [need] = glance.list_needs(repo.open(clock=lambda: time.time() + 3600).project)
    assert need["cause"] == "silent"
    ada.fire("SessionEnd", reason="other")
    [need] = glance.list_needs(ledger.project)
    assert (need["cause"], need["text"]) == ("gone", "Add a cache")


def test_clearing_the_conversation_sets_its_task_aside(ledger, ada):
    ada.do("Add a cache", "cache.py", QUESTION)
    ada.fire("SessionEnd", reason="clear")
    assert list_needs(ledger) == []


def test_the_question_of_a_session_that_has_quit_goes_to_the_next(repo, ledger, start, ada):
    ada.do("Add a cache", "cache.py", QUESTION)
    ada.fire("SessionEnd", reason="other")
    [need] = glance.list_needs(ledger.project)
    repo.run(*need["command"].replace("AGENT '...'", "ada Valkey").split()[1:])
    heard = start("ada").answer.text
    assert all(words in heard for words in ("Add a cache", QUESTION, "Valkey"))


def test_retiring_an_agent_ends_the_need_of_its_task(repo, ledger, ada):
    ada.do("Add a cache", "cache.py", QUESTION)
    ada.fire("SessionEnd", reason="other")
    repo.run("retire", "ada")
    assert list_needs(ledger) == []
