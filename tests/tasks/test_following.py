import pytest

from ensemble.core.mail.tasks import NO_WORDS
from ensemble.tasks.words import PROMPT_CHARS_MAX
from tests.hooks.support import configure

from .support import find_holders, list_files, list_needs, outline_tasks, read_tasks

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


def test_a_prompt_that_changes_files_is_a_task_of_which_its_agent_hears_nothing(repo, ledger, ada):
    assert ada.hear("Add a login page") + ada.edit("login.py", "", "form\n") == ""
    assert outline_tasks(ledger) == [("ada", "working", "Add a login page")]
    before = len(repo.events())
    assert ada.edit("login.py", "form", "forms") == ""
    assert [one["action"] for one in repo.events()[before:]] == ["change"]
    ada.shell("git add -A && git commit -qm 'Add the login page'")
    assert ada.say("The page is in login.py.") == ""

    [task] = read_tasks(ledger)
    shown = ledger.show(task["messageId"])
    assert [one["subject"] for one in shown["commits"]] == ["Add the login page"]
    assert list_files(ledger, task["messageId"]) == ["login.py"]
    facts = [task["typed"][key] for key in ("state", "branch", "checkout", "lastWord")]
    assert facts == ["done", "main", ".", "The page is in login.py."]
    assert ledger.messages() == list_needs(ledger) == []
    assert ledger.doctor()["ok"]


def test_an_open_task_is_in_no_brief_and_no_listing_of_mail(ledger, ada):
    ada.hear("Add a login page")
    ada.edit("login.py", "", "form\n")
    assert "login" not in ada.fire("SessionStart", source="compact")
    assert ledger.messages(open=True) == []
    ada.edit("more.py", "", "more\n")
    assert list_files(ledger, read_tasks(ledger)[0]["messageId"]) == ["login.py", "more.py"]


def test_talk_that_changes_nothing_is_never_stored(repo, ledger, ada):
    ada.hear("What does the zebra module do?")
    ada.shell("cat app.py")
    ada.say("It paints stripes. Which one do you mean?")
    assert read_tasks(ledger) == []
    ada.do("Add a login page", "login.py", "Done.")
    ada.hear("thanks zebra")
    ada.say("Stripes are welcome, and so are stripes.")
    assert find_holders(repo, "zebra") == find_holders(repo, "stripes") == []


def test_a_claim_makes_a_task(ledger, ada):
    ada.hear("Rework the parser")
    ada.run("claim", "lib/")
    assert outline_tasks(ledger) == [("ada", "working", "Rework the parser")]


@pytest.mark.parametrize("prompt", ["yes", "go on", "Yes, add tests too", "commit it", "2"])
def test_a_short_follow_up_continues_the_task(ledger, ada, prompt):
    ada.do("Add a login page", "login.py", "Done. Want me to add tests too?")
    ada.do(prompt, "test_login.py", "Added the tests.")
    [task] = read_tasks(ledger)
    assert list_files(ledger, task["messageId"]) == ["login.py", "test_login.py"]
    assert (task["status"], task["typed"]["lastWord"]) == ("done", "Added the tests.")


@pytest.mark.parametrize("prompt", ["Fix logout", "OK, now add a footer", "The footer is too tall"])
def test_another_request_is_another_task(ledger, ada, prompt):
    ada.do("Add a login page", "login.py", "Done.")
    ada.do(prompt, "other.py", "Done.")
    found = [list_files(ledger, one["messageId"]) for one in read_tasks(ledger)]
    assert found == [["login.py"], ["other.py"]]


def test_an_answer_continues_the_task_and_new_work_sets_it_aside(ledger, ada):
    ada.do("Add a cache", "cache.py", "I need your decision: Redis or memcached?")
    ada.do("Redis, since we run one for the queue already", "redis.py", "I could not finish.")
    assert outline_tasks(ledger) == [("ada", "blocked", "Add a cache")]
    ada.do("Write a changelog", "NEWS", "Done.")
    assert [state for _, state, _ in outline_tasks(ledger)] == ["left", "done"]


def test_work_that_mail_sets_off_is_no_part_of_a_finished_task(repo, ledger, ada):
    ada.do("Add a login page", "login.py", "Done.")
    ada.fire("UserPromptSubmit", prompt="<task-notification>over</task-notification>")
    ada.edit("other.py", "", "x\n")
    ada.say("I released it.")
    [task] = read_tasks(ledger)
    assert (list_files(ledger, task["messageId"]), task["doneBody"]) == (["login.py"], "Done.")


@pytest.mark.parametrize(
    ("prompt", "is_typed"), [("Use tabs there", False), ("Write a changelog", True)]
)
def test_a_word_about_a_handoff_makes_no_task(repo, ledger, ada, prompt, is_typed):
    handoff = repo.send("pi", "ada", "Indent the parser")
    ada.run("ack", handoff)
    ada.do(prompt, "new.py", "Done.")
    assert len(read_tasks(ledger)) == is_typed
    assert list_files(ledger, handoff) == ([] if is_typed else ["new.py"])


def test_secrets_are_redacted_and_only_the_start_is_kept(repo, ledger, ada):
    ada.hear(f"Set the token to {KEY}. " + "And so on. " * 1000)
    assert find_holders(repo, KEY) == []
    ada.edit("a.py", "", "a\n")
    ada.say(f"It is {KEY} now.")
    assert find_holders(repo, KEY) == []
    assert len(read_tasks(ledger)[0]["body"]) == PROMPT_CHARS_MAX
    assert find_holders(repo, "And so on") == ["tasks"]


@pytest.mark.parametrize(
    "config", ["mirror: off", "mirror_rules:\n  - {action: drop, pattern: ZEBRA}"]
)
def test_the_mirrors_settings_keep_the_words_out(repo, ledger, ada, config):
    configure(repo, config)
    ada.do("Paint the zebra", "a.py", "The zebra is ready. Which colour do you want?")
    assert outline_tasks(ledger) == [("ada", "asked", NO_WORDS)]
    assert find_holders(repo, "zebra") == []


def test_a_tasks_words_can_be_redacted(repo, ledger, ada):
    ada.do("Use the password hunter2hunter2", "a.py", "Done.")
    ledger.redact(read_tasks(ledger)[0]["messageId"], "hunter2hunter2")
    assert find_holders(repo, "hunter2hunter2") == []


def test_the_words_of_tasks_are_back_after_a_clean_and_stay_redacted(repo, ledger, ada):
    ada.do("Port the parser", "parser.py", "Done.")
    ada.do("Log in with hunter2hunter2 and write the lexer", "lexer.py", "Done.")
    ledger.redact(read_tasks(ledger)[1]["messageId"], "hunter2hunter2")
    ada.do("Write a changelog for the release", "CHANGES.md", "Done.")
    before = outline_tasks(ledger)
    repo.git("clean", "-qxfd")
    assert outline_tasks(repo.open()) == before and before[0][2] == "Port the parser"
    assert find_holders(repo, "hunter2hunter2") == []


def test_status_gives_the_task_of_an_agent_that_has_never_sent_or_claimed(ledger, ada):
    ada.do("Add a cache", "cache.py", "I need your decision: Redis or memcached?")
    tasks = {one["agent"]: one["state"]["task"] for one in ledger.status()["agents"]}
    assert tasks["ada"] == "Add a cache"
