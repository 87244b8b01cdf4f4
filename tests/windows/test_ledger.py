"""The ledger under Windows CPython, where filelock holds the lock and the disk ignores case."""

import json


def test_the_start_up_ritual(windows):
    task = windows.send("pi", "codex", "Port the parser: naïve → fast", "--type", "handoff")
    assert "naïve → fast" in windows.run("brief", "--agent", "codex").stdout
    windows.run("ack", task, "--agent", "codex")
    windows.write("lib/a.py")
    windows.run("claim", r"lib\a.py", "--agent", "codex")
    windows.run("note", "Chose a table", "--agent", "codex")
    assert list(json.loads(windows.read("worktrees.json"))) == [rf"{windows.spelled}\lib\a.py"]
    windows.send("codex", "pi", "Ported", "--type", "result", "--reply-to", task)
    windows.run("release", "--all", "--agent", "codex")
    assert "Ported" in windows.run("inbox", "--agent", "pi").stdout
    assert json.loads(windows.read("worktrees.json")) == {}
    assert b"\r" not in windows.journal.read_bytes()
    assert [one for one in windows.json("doctor")["checks"] if one["status"] == "fail"] == []


def test_help_runs(windows):
    assert "claim" in windows.run("--help").stdout


def test_one_of_several_racing_claims_wins(windows):
    racers = [windows.start("claim", "lib/a.py", "--agent", f"racer{n}") for n in range(6)]
    errors = [racer.communicate(timeout=120)[1] for racer in racers]
    assert [racer.returncode for racer in racers].count(0) == 1, errors
    assert sum("is already claimed by" in error for error in errors) == 5, errors
    assert [event["action"] for event in windows.events()].count("claim") == 1


def test_racing_messages_are_all_kept(windows):
    racers = [windows.start("send", "pi", f"word{n}", "--from", f"racer{n}") for n in range(6)]
    assert [(one.communicate(timeout=120)[1], one.returncode) for one in racers] == [("", 0)] * 6
    inbox = windows.run("inbox", "--agent", "pi").stdout
    assert [inbox.count(f"word{n}") for n in range(6)] == [1] * 6


def test_wait_ends_when_the_answer_comes(windows):
    question = windows.send("pi", "codex", "Which port?", "--type", "question")
    waiter = windows.start("wait", question, "--agent", "pi", "--timeout", "90s")
    windows.run("status")
    assert waiter.poll() is None
    windows.send("codex", "pi", "Port 8080", "--type", "result", "--reply-to", question)
    assert "Port 8080" in waiter.communicate(timeout=100)[0]
    assert waiter.returncode == 0


def test_a_claim_holds_against_every_spelling(windows):
    windows.write("Lib/a.py")
    windows.run("claim", "lib/A.PY", "lib/New.py", "--agent", "pi")
    inner = windows.spelled[3:].replace("\\", "/")
    drives = ("c:/", "/c/", "/mnt/c/", "/cygdrive/c/", "/c:/")
    spellings = [f"{drive}{inner}/lib/a.py" for drive in drives]
    spellings += [rf"\\?\{windows.spelled.upper()}\LIB\A.py", r"LIB\NEW.PY", r"lib\*.PY"]
    for spelling in spellings:
        done = windows.run("claim", spelling, "--agent", "codex", code=None)
        assert "claimed by pi" in done.stderr, spelling
    windows.run("release", r"LIB\a.py", r"lib\new.py", "--agent", "pi")
    assert json.loads(windows.read("worktrees.json")) == {}


def test_the_login_comes_from_username(windows):
    name = windows.run_python("-c", "import os; print(os.environ['USERNAME'])").stdout.strip()
    assert windows.run("whoami").stdout.split()[0] == name


def test_a_new_agent_cannot_take_a_name_that_no_folder_can_have(windows):
    for name in ("nul", "AUX.2", "bob."):
        assert "Invalid agent name" in windows.run("send", name, "hi", code=None).stderr
    assert [event["action"] for event in windows.events()] == ["init"]


def test_changes_are_recorded_and_undone_outside_git(windows):
    windows.write("lib/a.py", "old\n")
    # Not Codex: under Wine, its helper would keep Linux's end of the hook's stderr open.
    author, other = windows.start_session(), windows.start_session()
    calls = (
        (author, "Write", {"file_path": rf"{windows.spelled}\lib\a.py"}, b"careful\r\nwork\r\n"),
        (other, "Bash", {"command": "python generate.py"}, b"generated\r\n"),
    )
    for session, tool, given, content in calls:
        session.fire("SessionStart")
        assert session.use(tool, call=tool, **given).kind != "deny"
        (windows.root / "lib/a.py").write_bytes(content)
        session.use(tool, "PostToolUse", call=tool, **given)
    assert "lib/a.py" in windows.run("changes").stdout
    last = [event for event in windows.events() if event["action"] == "change"][-1]
    windows.run("undo", last["changeId"], "--agent", "claude-lead")
    assert (windows.root / "lib/a.py").read_bytes() == b"careful\r\nwork\r\n"
