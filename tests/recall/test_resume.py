import pytest

from ensemble.core.limits import RESUME_CHARS_MAX


@pytest.fixture
def long_night(project):
    def send(number, **fields):
        return {"action": "send", "messageId": f"msg_{number:016x}", **fields}

    for n in range(300):
        task = f"Task {n}: " + "build the thing\n" * 20
        report = f"Report {n} is in docs/report-{n}.md. " + "All is *well*. " * 60
        parent = f"msg_{n:016x}"
        project.append(
            send(n, **{"from": "pi", "to": "codex", "type": "handoff", "body": task}),
            send(
                1000 + n,
                **{"from": "codex", "to": "pi", "type": "result", "body": report},
                replyTo=parent,
            ),
            {"action": "note", "from": "pi", "body": f"Note {n} " * 50},
        )
    ledger = project.open()
    failed = ledger.send("codex", "Back it up", agent="pi")["messageId"]
    ledger.done(failed, "The disk is full", agent="codex", failed=True)
    ledger.send("codex", "Restore it", agent="pi", give=[f"data/{n}" for n in range(70)])
    ledger.send("human", "Which disk may I use?", agent="codex", type="question")
    return project


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_long_night_is_a_short_read_that_starts_with_what_to_do(long_night, form):
    text = long_night.run("resume", "--format", form).stdout
    assert RESUME_CHARS_MAX * 0.8 < len(text) <= RESUME_CHARS_MAX
    order = ["Which disk", "Restore it", "Finished", "pointers: docs/report-299.md", "Left out"]
    places = [text.index(words) for words in order]
    assert places == sorted(places) and "The disk is full" in text and "Task 3:" not in text
    assert "earlier endings" in text and text.endswith("ensemble resume --all\n")


def test_all_and_json_leave_nothing_out(long_night):
    text, story = long_night.run("resume", "--all").stdout, long_night.json("resume")
    assert all(f"Task {n}:" in text for n in range(300)) and "Left out" not in text
    assert (len(story["requested"]), len(story["finished"]), len(story["results"])) == (
        302,
        301,
        301,
    )


def test_a_short_story_leaves_nothing_out(project, ledger):
    ledger.done(ledger.send("codex", "Do it", agent="pi")["messageId"], "Did it", agent="codex")
    text = project.run("resume").stdout
    assert "| Did it" in text and "Left out" not in text


def test_a_newer_last_word_replaces_the_older_and_answered_questions_lapse(project, ledger):
    sent = ledger.send("claude-lead", "Review it", agent="pi")["messageId"]
    mirrored = {"action": "note", "from": "claude-lead", "mirrored": True, "about": sent}
    project.append(
        {**mirrored, "kind": "question", "body": "Tabs or spaces?"},
        {**mirrored, "kind": "last_word", "body": "Half way"},
        {**mirrored, "kind": "answered", "body": "The person has answered in the session."},
        {**mirrored, "kind": "last_word", "body": "レビューが完了しました"},
    )
    for words in (["resume"], ["resume", "--all"], ["resume", "--json"], ["show", sent]):
        text = project.run(*words).stdout
        assert "レビューが完了しました" in text
        assert not any(stale in text for stale in ("Half way", "Tabs", "has answered"))


def test_changed_files_are_reported_and_found(project, ledger, sessions):
    project.write("sorting.py", "old\n")
    project.commit_all()
    worker = sessions.start("claude")
    sent = ledger.send("claude-lead", "Mend it", agent="pi")["messageId"]
    worker.run("ack", sent)
    call = {"tool_name": "Bash", "tool_input": {"command": "./mend"}, "tool_use_id": "one"}
    worker.fire("PreToolUse", **call)
    project.write("sorting.py", "new\n")
    worker.fire("PostToolUse", **call)
    worker.run("done", sent, "Mended")
    assert "changed: sorting.py" in project.run("resume").stdout
    assert "Changed on main:\n  modified sorting.py" in project.run("show", sent).stdout
    [hit] = ledger.search("sorting.py", type="change")
    assert (hit["from"], hit["about"]) == ("claude-lead", sent)
