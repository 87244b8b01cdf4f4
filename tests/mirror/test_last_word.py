"""A lead's last word on a handoff, and the lapse of what it has asked."""

import pytest

from ensemble.mirror.rules.standing import list_standing
from tests.hooks.support import configure
from tests.mirror.support import (
    BLOCKER,
    CODER,
    FACT,
    GUESS,
    QUESTION,
    RESULT,
    TEAM,
    is_stored,
    list_mirrored,
    stop,
    tell,
    use,
)

JAPANESE = "修正が完了しました。\n\n| ファイル | 変更 |\n|---|---|\n| src/query.py | 列名を検証 |"


def list_shown(project):
    notes = [event for event in project.events() if event["action"] == "note"]
    return [(note["kind"], note["body"]) for note in list_standing(notes)]


def test_it_is_whole_redacted_and_in_any_language(project, claude, handoff):
    long = "\n\n".join([JAPANESE] * 200)
    stop(claude, long, "password=hunter2secret")
    assert list_mirrored(project, "kind", "about", "body") == [
        ("last_word", handoff, f"{long}\n\npassword=[redacted]")
    ]
    assert not is_stored(project.folder, "hunter2secret")


def test_the_newest_stands_even_if_it_was_said_before(project, claude, handoff):
    for words in (RESULT, GUESS, RESULT, RESULT):
        stop(claude, words)
    stop(claude, "Waiting for the tester.", tasks=TEAM)
    stop(claude, FACT, **CODER)
    assert list_mirrored(project, "body") == [RESULT, GUESS, RESULT]
    assert list_shown(project) == [("last_word", RESULT)]


def test_another_runtime_leaves_one_too(project, ledger, sessions):
    codex = sessions.start("codex")
    stop(codex, GUESS)
    handoff = ledger.send("codex", "Review", agent="pi")["messageId"]
    codex.run("ack", handoff)
    stop(codex, JAPANESE)
    assert list_mirrored(project, "from", "about", "body") == [("codex", handoff, JAPANESE)]


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_it_ends_with_the_turn_that_ends_the_handoff(project, claude, handoff, is_interrupted):
    claude.run("done", handoff)
    if is_interrupted:
        claude.fire("UserPromptSubmit", prompt="Something else, in private.")
    stop(claude, RESULT)
    stop(claude, FACT)
    assert list_mirrored(project, "about", "body") == [(handoff, RESULT)] * (not is_interrupted)


@pytest.mark.parametrize(
    "config",
    [
        "mirror: off",
        "mirror_rules: [{action: drop, pattern: '^maybe'}]",
        "mirror_rules: [{action: drop, pattern: 'review.md*blame'}]",
        "mirror_rules: [{action: drop, kind: hypothesis}]",
        "mirror_rules: [{action: drop, sender: team-lead}]",
    ],
)
def test_the_user_can_stop_it(project, claude, handoff, config):
    configure(project, config)
    stop(claude, RESULT, GUESS)
    assert list_mirrored(project, "body") == []
    assert not is_stored(project.folder, "cache is to blame")


def test_a_rule_against_last_words_leaves_the_milestones(project, claude, handoff):
    configure(project, "mirror_rules: [{action: drop, kind: last_word}]")
    stop(claude, RESULT, GUESS)
    assert list_shown(project) == [("result", RESULT)]


def test_a_question_lapses_when_the_person_answers_and_may_be_asked_again(project, claude, handoff):
    stop(claude, QUESTION)
    claude.fire("UserPromptSubmit", prompt="<teammate-message>Use main.</teammate-message>")
    assert list_shown(project) == [("question", QUESTION)]
    for _ in range(2):
        claude.fire("UserPromptSubmit", prompt="Only to main, between us.")
    assert list_shown(project) == []
    assert list_mirrored(project, "kind").count("answered") == 1
    assert not is_stored(project.folder, "between us")
    stop(claude, QUESTION, tasks=TEAM)
    assert list_shown(project) == [("question", QUESTION)]
    use(claude, "PostToolUse", "AskUserQuestion", {}, {"answers": {"Which?": "main"}})
    assert list_shown(project) == []


def test_mail_to_the_person_lapses_and_mail_to_an_agent_does_not(ledger, claude, handoff):
    tell(claude, "human", BLOCKER)
    tell(claude, "pi", QUESTION)
    claude.run("send", "human", "May I delete the branch?", "--type", "question")
    claude.fire("UserPromptSubmit", prompt="Rotated.")
    assert [one["body"] for one in ledger.messages(open=True) if one["type"] != "handoff"] == [
        QUESTION
    ]
