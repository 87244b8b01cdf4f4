"""What a person sees: tables, progress, help, completion and the demo."""

import os
import re

from ensemble import __version__
from ensemble.cli.commands import MODULES
from tests.support import COMMAND, REPOSITORY
from tests.systems import needs_posix

pytestmark = needs_posix("a pseudo-terminal")


def run_on_terminal(project, *words):
    ours, theirs = os.openpty()
    env = {"TERM": "xterm", "COLUMNS": "140"}
    process = project.start(*words, stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    output = b""
    try:
        while chunk := os.read(ours, 65536):
            output += chunk
    except OSError:
        pass
    os.close(ours)
    assert process.wait() == 0, output
    return output.decode()


def test_tables_show_text_as_written(project):
    project.run("claim", "app/[id]/x.tsx", "--reason", "[/] :lock: \x1b]0;x\x07", "--agent", "pi")
    project.send("pi", "codex", "[bold]b[/bold] :lock:")
    screen = run_on_terminal(project, "claims")
    assert "Held by" in screen
    assert "app/[id]/x.tsx" in screen
    assert "[/] :lock: \\x1b]0;x\\x07" in screen
    assert "claimed: app/[id]/x.tsx" in run_on_terminal(project, "status")
    for command in ("status", "messages"):
        assert "[bold]b[/bold] :lock:" in run_on_terminal(project, command)
    assert run_on_terminal(project, "status", "--json").startswith("{")


def test_a_long_rebuild_shows_progress_on_a_terminal_only(project):
    project.append(*[{"action": "note", "from": "pi", "body": "x" * 1000}] * 1000)
    assert "Rebuilding the index" in run_on_terminal(project, "status")
    (project.folder / "index.sqlite").unlink()
    assert project.run("status").stderr == ""


def test_help_version_and_completion_need_no_ledger(bare):
    assert bare.run("--version").stdout == f"ensemble {__version__}\n"
    for words in ([], ["help"], ["-h"]):
        assert "inbox" in bare.run(*words).stdout
    assert "--reply-to" in bare.run("send", "--help").stdout
    env = {"_ENSEMBLE_COMPLETE": "complete_bash", "COMP_WORDS": "ensemble cla", "COMP_CWORD": "1"}
    assert bare.run(env=env, program=COMMAND).stdout.split() == ["claim", "claims"]


def test_help_describes_the_everyday_commands_and_names_the_rest(bare):
    for text in (bare.run("--help").stdout, run_on_terminal(bare, "--help")):
        described, _, named = text.partition("More, each")
        names = re.findall(r"^  ([a-z]+) ", described.partition("Setting up")[2], re.MULTILINE)
        assert {"install", "status", "send"} <= set(names) and len(names) <= 20
        rest = " ".join(named.split())
        assert [one for one in MODULES if one not in names and one not in rest] == []


def test_the_demo_plays_in_a_folder_of_its_own(project):
    before = project.journal.read_bytes()
    output = project.run("demo", env={"PI_ENSEMBLE_ROOT": str(project.root)}).stdout
    assert re.findall(r"The commit holds:\n  (.*)", output) == ["+RETRIES = 3", "+TIMEOUT = 30"]
    assert "pi removed your uncommitted lines" in output
    story, _, report = output.partition("$ ensemble resume")
    assert "TLS = True" in story.partition("$ ensemble undo")[2]
    assert "codex asks: TLS is on." in report
    assert len(re.findall(r"commit \w+ on main", report)) == 2
    readme = (REPOSITORY / "README.md").read_text("utf-8")
    shown = readme.partition("$ ensemble resume")[2].partition("```")[0]
    varying = r"msg_\w+|commit \w+|\d+[sm] ago"
    assert re.sub(varying, "", shown) in re.sub(varying, "", report)
    assert project.journal.read_bytes() == before


def test_the_demo_says_that_it_needs_git(bare, tmp_path):
    assert "needs git" in bare.run("demo", env={"PATH": str(tmp_path)}, code=1).stderr
