"""`reply`, and what mail says and settles without being told to."""

import pytest

from ensemble.needs.survey import read_survey


def state(ledger, message_id):
    return ledger.show(message_id)["message"]


def send(ledger, sender, to, body="text", **options):
    return ledger.send(to, body, agent=sender, new=True, **options)["messageId"]


@pytest.mark.parametrize("kind", ["handoff", "question", "blocker"])
def test_a_reply_answers_whoever_asked(project, ledger, kind):
    asked = send(ledger, "pi", "codex", type=kind)
    sent = project.json("reply", asked[:10], "Use", "8080", "--agent", "codex")
    assert (sent["to"], sent["type"], sent["body"]) == ("pi", "result", "Use 8080")
    assert state(ledger, asked)["status"] == "done"
    assert "| Use 8080" in project.run("wait", asked, "--agent", "pi").stdout


@pytest.mark.parametrize("kind", ["handoff", "question"])
def test_a_reply_to_ones_own_request_goes_to_its_worker_and_ends_nothing(ledger, kind):
    asked = send(ledger, "pi", "codex", type=kind)
    sent = ledger.reply(asked, "And the docs", agent="pi")
    assert (sent["to"], sent["type"]) == ("codex", "note")
    assert state(ledger, asked)["status"] == "open"


def test_a_reply_to_a_result_is_a_note_and_can_be_retried(ledger):
    result = send(ledger, "pi", "codex", type="result")
    sent = ledger.reply(result, "Thanks", agent="codex", key="k")
    assert (sent["to"], sent["type"], sent["replyTo"]) == ("pi", "note", result)
    assert ledger.reply(result, "Thanks", agent="codex", key="k")["messageId"] == sent["messageId"]


def test_a_reply_that_has_no_reader_or_no_words_changes_nothing(project, ledger):
    offer = send(ledger, "pi", "anyone")
    before = project.events()
    for words in ([], [offer], ["msg_nothing", "hi"], [offer, "hi"]):
        assert project.run("reply", *words, "--agent", "pi", code=None).returncode
    assert project.events() == before


@pytest.mark.parametrize(
    ("asked_as", "sender", "to", "kind", "status"),
    [
        ("question", "codex", "pi", "result", "done"),
        ("blocker", "codex", "pi", "result", "done"),
        ("question", "pi", "codex", "note", "open"),
        ("question", "codex", "claude", "handoff", "open"),
        ("handoff", "codex", "pi", "handoff", "open"),
    ],
)
def test_a_send_with_no_type_answers_a_question(
    project, ledger, asked_as, sender, to, kind, status
):
    asked = send(ledger, "pi", "codex", type=asked_as)
    sent = project.json("send", to, "Yes", "--reply-to", asked, "--agent", sender)
    assert (sent["type"], state(ledger, asked)["status"]) == (kind, status)


def test_a_handoff_names_its_senders_place_and_its_paths(project, ledger):
    project.write("a.py")
    project.commit_all()
    project.add_worktree(tree := project.root.parent / "side", "feature")
    handoff = project.send("pi", "codex", "Go on", "--give", "a.py", cwd=tree)
    for words in (["wait"], ["inbox"], ["show", handoff]):
        text = project.run(*words, env={"PI_ENSEMBLE_AGENT": "codex"}).stdout
        assert "sent from: branch feature in the worktree side" in text
        assert "given with it: a.py" in text


@pytest.mark.parametrize("command", ["reply", "done"])
def test_a_wait_keeps_the_first_lines_indentation(project, ledger, command):
    handoff = send(ledger, "pi", "codex")
    project.run(command, handoff, "\n    return x\nend\n", "--agent", "codex")
    assert "\n|     return x\n| end\n" in project.run("wait", handoff, "--agent", "pi").stdout


@pytest.mark.parametrize("failed", [False, True])
@pytest.mark.parametrize("is_named", [False, True])
def test_a_blocker_ends_with_its_handoff(ledger, failed, is_named):
    earlier = send(ledger, "codex", "human", type="question")
    handoff = send(ledger, "pi", "codex")
    ledger.ack(handoff, agent="codex")
    blocker = send(ledger, "codex", "human", type="blocker", reply_to=handoff if is_named else None)
    ledger.done(handoff, agent="codex", failed=failed)
    assert [state(ledger, one)["status"] for one in (blocker, earlier)] == ["done", "open"]


def test_a_blocker_that_may_concern_other_work_stays(ledger):
    first, second = (send(ledger, "pi", "codex") for _ in range(2))
    for handoff in (first, second):
        ledger.ack(handoff, agent="codex")
    blocker = send(ledger, "codex", "human", type="blocker")
    ledger.done(first, agent="codex")
    assert state(ledger, blocker)["status"] == "open"
    ledger.done(second, agent="codex")
    assert state(ledger, blocker)["status"] == "done"


def test_a_note_does_not_clear_a_failure(ledger):
    def list_kinds():
        return read_survey(ledger.project, lambda survey: [one.kind for one in survey.sightings])

    handoff = send(ledger, "pi", "codex")
    ledger.done(handoff, "No disk", agent="codex", failed=True)
    send(ledger, "human", "codex", "Which disk?", type="note", reply_to=handoff)
    assert list_kinds() == ["failed"]
    ledger.ack(handoff, agent="human")
    assert list_kinds() == []
