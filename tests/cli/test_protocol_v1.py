"""The commands, output and files of protocol v1, and ledgers that its Node tool wrote."""

import json
import os
import re
import shutil
import stat

import pytest

from tests.support import Clock

TS = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"
ID = "msg_00000000000000a1"


def v1_send(body="old", message_id=ID, **fields):
    base = {"action": "send", "from": "pi", "to": "codex", "type": "handoff", "body": body}
    return {**base, **({"messageId": message_id} if message_id else {}), **fields}


def test_the_start_up_ritual_runs_end_to_end(bare):
    run = bare.run
    assert run("init", "--agent", "pi").stdout == f"initialized {bare.folder} (agent: pi)\n"
    sent = run("send", "claude-lead", "Review src/module-a", "--from", "pi").stdout
    message_id = re.fullmatch(r"sent to claude-lead: (msg_[0-9a-f]{16})\n", sent)[1]
    agents = json.loads(run("status").stdout)["agents"]
    assert [(one["agent"], one["unread"]) for one in agents] == [("claude-lead", 1), ("pi", 0)]
    inbox = run("inbox", "--agent", "claude-lead", "--since-last-read").stdout
    assert re.sub(TS, "TS", inbox) == (
        f"# inbox: claude-lead\n\n\n## TS — pi → claude-lead [handoff] {{#{message_id}}}\n\n"
        'Review src/module-a\n\n<!-- reply with: ensemble send pi "<result>" '
        f"--from claude-lead --type result --reply-to {message_id} -->\n"
    )
    assert inbox == bare.read("agents/claude-lead/inbox.md")
    lead = ("--from", "claude-lead")
    assert run("ack", message_id, *lead, "--body", "ok").stdout == f"acked {message_id}\n"
    assert run("claim", "src/module-a", *lead).stdout == "claimed src/module-a\n"
    assert run("messages", "--open").stdout.startswith(
        f"{message_id} acked — pi → claude-lead [handoff] | "
    )
    assert run("note", "Started", "the", "review.", *lead).stdout == "noted\n"
    run("send", "pi", "Result: docs/review.md.", *lead, "--type", "result")
    assert run("release", "src/module-a", *lead).stdout == "released src/module-a\n"
    assert run("messages", "--open").stdout == ""
    assert json.loads(run("claims").stdout) == {}
    assert re.search(
        rf"\n## {TS} — claude-lead \[note\]\n\nStarted the review.\n$", run("board").stdout
    )
    assert bare.json("doctor")["summary"]["warn"] == 0


def test_init_is_private_ignored_by_git_and_repeatable(bare):
    bare.commit_all()
    bare.run("init", "--agent", "pi")
    (bare.folder / "config.yaml").write_text("version: 1\n# mine\n")
    bare.run("init", "--agent", "pi")
    assert bare.git("status", "--porcelain") == ""
    assert bare.read("config.yaml") == "version: 1\n# mine\n"
    assert len(bare.events()) == 1
    for path in (bare.folder, *bare.folder.rglob("*")) if os.name == "posix" else ():
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path


def test_inbox_keeps_or_archives_as_its_flags_say(project):
    def counts():
        row = project.json("status")["agents"][0]
        return row["pending"], row["unread"], row["stale"]

    def bodies(*flags):
        return [
            one["body"] for one in project.json("inbox", "--agent", "codex", *flags)["messages"]
        ]

    project.send("pi", "codex", "one")
    assert (bodies("--peek"), counts()) == (["one"], (1, 1, 0))
    assert (bodies("--since-last-read"), counts()) == (["one"], (1, 0, 1))
    project.send("pi", "codex", "two")
    assert (bodies("--no-clear"), counts()) == (["one", "two"], (2, 0, 2))
    project.send("pi", "codex", "three")
    assert (bodies("--since-last-read", "--clear"), counts()) == (["three"], (0, 0, 0))
    assert project.read("agents/codex/inbox.md") == "# inbox: codex\n\n"
    assert project.read("agents/codex/inbox.read.md").count("\n## ") == 3


def test_reads_that_move_no_cursor_append_nothing(project):
    before = project.journal.read_bytes()
    for line in ("status", "board", "claims", "doctor", "audit", "timeline", "overview", "stale"):
        project.run(line)
    project.run("inbox", "--agent", "codex")
    assert project.journal.read_bytes() == before
    assert [one["agent"] for one in project.json("status")["agents"]] == ["codex", "pi"]


def test_listings_have_the_text_of_v1(project):
    message_id = project.send("pi", "codex", "a  b\nc")
    project.run("claim", "docs", "--agent", "codex")
    assert re.sub(TS, "TS", project.run("overview", "--limit", "2").stdout) == (
        f"root: {project.root}\nversion: 1\n"
        "agents: codex(1 total, 1 unread), pi(0 total, 0 unread)\n"
        f"unread: codex\nretained: none\nclaims: 1\n  - codex: {project.root}/docs\n"
        f"open messages: 1\n  - {message_id}: pi → codex [handoff] open\nrecent:\n"
        f"  - TS send — pi → codex [handoff] {message_id} a b c\n"
        f"  - TS claim — codex claimed {project.root}/docs\n"
    )
    assert project.run("audit", "--limit", "0").stdout == project.journal.read_text()
    assert len(project.json("timeline", "--limit", "1")) == 1


def test_the_root_is_named_by_flag_or_variable_or_found_upward(project, tmp_path):
    deep = project.write("a/b/file").parent
    runs = [
        project.run("--root", project.root, "status", cwd=tmp_path),
        project.run("status", f"--root={project.root}", cwd=tmp_path),
        project.run("status", cwd=tmp_path, env={"PI_ENSEMBLE_ROOT": str(project.root)}),
        project.run("status", cwd=deep),
    ]
    assert {json.loads(run.stdout)["root"] for run in runs} == {str(project.root)}
    assert "ensemble install" in project.run("status", cwd=tmp_path, code=1).stderr


@pytest.mark.parametrize(
    ("words", "env", "name"),
    [
        (["--agent", "a"], {"PI_ENSEMBLE_AGENT": "b"}, "a"),
        (["--from", "PI"], {}, "pi"),
        ([], {"PI_ENSEMBLE_AGENT": "b"}, "b"),
        ([], {}, "dev"),
        ([], {"USER": "not a name"}, "agent"),
    ],
)
def test_the_acting_agent_is_found_in_order(project, words, env, name):
    assert project.json("note", "hi", *words, env=env)["from"] == name


def test_the_persons_bare_inbox_also_shows_mail_for_human(project):
    project.send("pi", "human", "May I?", "--type", "question")
    assert "May I?" not in project.run("inbox", "--agent", "codex").stdout
    assert "May I?" in project.run("inbox").stdout
    assert "May I?" not in project.run("inbox").stdout


def test_retire_archives_releases_and_starts_the_name_afresh(project):
    project.send("pi", "codex", "fyi", "--type", "note")
    project.run("claim", "docs", "--agent", "codex")
    assert project.json("retire", "codex", "--dry-run") == {"dryRun": True, "targets": ["codex"]}
    (event,) = project.json("retire", "codex", "--by", "pi", "--reason", "idle")
    assert (event["pendingMessages"], event["releasedClaims"]) == (1, [f"{project.root}/docs"])
    assert "fyi" in (project.root / event["archivedTo"] / "inbox.md").read_text()
    project.run("retire", "codex", code=1)
    project.send("pi", "codex", "again")
    (project.folder / "index.sqlite").unlink()
    assert [one["body"] for one in project.json("inbox", "--agent", "codex")["messages"]] == [
        "again"
    ]
    assert "fyi" not in project.read("agents/codex/inbox.read.md")


def test_receiving_mail_is_not_activity(project):
    clock = Clock(2_000_000_000)
    ledger = project.open(clock=clock)
    ledger.note("here", agent="codex")
    clock.now += 40 * 86_400
    ledger.send("codex", "hello", agent="pi")
    assert [(row["agent"], row["idleDays"], row["pending"]) for row in ledger.stale(30)] == [
        ("codex", 40, 1)
    ]


def test_an_old_ledger_opens_as_it_is(project):
    root = str(project.root)
    project.append(
        v1_send("no id", None),
        v1_send(),
        {"action": "status"},
        {"action": "from_the_future", "x": [1]},
        {"action": "ack", "from": "codex", "messageId": "msg_never_sent"},
        {"action": "claim", "agent": "pi", "path": f"{root}/src", "force": False},
        {"action": "claim", "agent": "codex", "path": f"{root}/src/a.py", "force": False},
        {"action": "claim", "agent": "codex", "path": "/elsewhere/x", "force": False},
        {"action": "release", "agent": "pi", "path": f"{root}/nothing", "force": False},
        v1_send("seen", "msg_00000000000000a2", type="ack", replyTo=ID, to="pi"),
    )
    messages = project.json("messages")
    assert [(one["messageId"], one["status"], one["from"]) for one in messages] == [
        (ID, "done", "pi"),
        ("msg_never_sent", "acked", None),
        ("msg_00000000000000a2", "done", "pi"),
    ]
    assert list(project.json("claims")) == [f"{root}/src", f"{root}/src/a.py", "/elsewhere/x"]
    assert "no id" in project.run("inbox", "--agent", "codex").stdout
    assert "no id" not in project.run("inbox", "--agent", "codex").stdout
    assert "from_the_future" in project.run("timeline").stdout
    project.run("release", "src/a.py", "--agent", "codex")
    assert len(project.json("claims")) == 2


def test_events_that_a_v1_program_appends_later_count_once(project):
    project.send("pi", "codex", "first")
    with (project.folder / "agents/codex/inbox.md").open("a") as inbox:
        inbox.write(f"\n## 2025-12-31T23:59:59.998Z — pi → codex [note] {{#{ID}}}\n\nlater\n")
    with (project.folder / "blackboard.md").open("a") as board:
        board.write("\n## 2025-12-31T23:59:59.998Z — pi [note]\n\nsame\n")
    project.append(v1_send("later", type="note"), {"action": "note", "from": "pi", "body": "same"})
    project.run("note", "same", "--from", "pi")
    project.run("doctor", "--fix")
    assert project.read("agents/codex/inbox.md").count("later") == 1
    assert project.read("blackboard.md").count("same") == 2
    assert project.run("inbox", "--agent", "codex", "--peek").stdout.count("later") == 1


def test_a_v1_read_covers_what_precedes_it(project):
    project.send("pi", "codex", "before")
    project.append({"action": "inbox_read", "agent": "codex", "sinceLastRead": True})
    project.send("pi", "codex", "after")
    inbox = project.json("inbox", "--agent", "codex", "--since-last-read")
    assert [one["body"] for one in inbox["messages"]] == ["after"]


def test_v1_claims_follow_a_project_that_has_moved(project, tmp_path):
    project.append({"action": "claim", "agent": "codex", "path": f"{project.root}/src"})
    moved = shutil.move(project.root, tmp_path / "moved")
    assert "codex" in project.run("claim", "src/a.py", "--agent", "pi", cwd=moved, code=1).stderr


@pytest.mark.parametrize("command", ["status", "messages", "board", "overview", "audit", "stale"])
def test_a_report_takes_the_callers_name_and_ignores_it(project, command):
    project.send("pi", "codex", "hello")
    assert project.run(command, "--agent", "gemini").stdout == project.run(command).stdout
