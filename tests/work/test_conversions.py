"""Checkouts whose files differ from git's objects: `core.autocrlf`, `eol` and filters."""

import pytest

from ensemble import EnsembleError
from ensemble.work import comparing

from .support import APP, Agent, find_last, list_kept, list_lost, list_owned, run_shell, summarise

CRLF = APP.replace("\n", "\r\n").encode()
SETUPS = {
    "autocrlf": ("git config core.autocrlf true", CRLF),
    "eol": ("echo '*.py text eol=crlf' > .git/info/attributes", CRLF),
    "filter": (
        "echo 'app.py filter=loud' > .git/info/attributes;"
        "git config filter.loud.smudge 'sed s/^line/LOUD-LINE/';"
        "git config filter.loud.clean 'sed s/^LOUD-LINE/line/'",
        APP.replace("line", "LOUD-LINE").encode(),
    ),
}
with_line_endings = pytest.mark.parametrize("clean", ["autocrlf"], indirect=True)


@pytest.fixture(params=SETUPS)
def clean(repo, request):
    """The bytes of app.py, freshly checked out."""
    command, content = SETUPS[request.param]
    run_shell(repo, f"{command}; rm app.py lib/util.py; git checkout -q .")
    assert read(repo) == content and repo.git("status", "--porcelain") == ""
    return content


def read(project):
    return (project.root / "app.py").read_bytes()


@pytest.mark.parametrize("command", ["echo x > app.py", "rm app.py", "rm app.py lib/util.py"])
def test_a_clean_file_comes_back_as_it_was_checked_out(repo, clean, ledger, ada, command):
    ada.script(command)
    ledger.undo(find_last(ledger))
    assert read(repo) == clean
    assert repo.git("diff", "--stat") == ""


def test_a_diff_has_only_the_line_that_changed(repo, clean, ledger, ada):
    ada.script("echo more >> app.py; git commit -qam more")
    [change] = ledger.changes(diff=True)
    assert [line for line in change["diff"].splitlines()[3:] if line[0] in "+-"] == ["+more"]


def test_later_work_is_merged_into_the_undo(repo, clean, ledger, ada, bob):
    ada.script("tail -n +2 app.py > rest; mv rest app.py")
    first = find_last(ledger)
    bob.script("echo more >> app.py")
    ledger.undo(first)
    assert read(repo) == clean + b"more\n"


def test_moving_a_clean_file_is_a_rename(clean, ledger, ada):
    ada.script("mv app.py main.py")
    assert summarise(ledger) == [("ada", "R main.py")]


@pytest.mark.parametrize("command", ["git reset -q --soft HEAD~", "git reset -q HEAD~"])
def test_a_reset_that_keeps_the_files_changes_none(repo, clean, ledger, ada, command):
    run_shell(repo, "echo more >> app.py; git commit -qam more; rm app.py; git checkout -q .")
    ada.script(command)
    assert summarise(ledger) == [("ada",)]
    assert list_owned(ledger) == []


def test_work_is_owned_until_it_is_committed_or_wiped(repo, clean, ledger, ada, bob):
    ada.script("echo ada >> app.py")
    assert list_owned(ledger) == [("app.py", "ada")]
    bob.script("git checkout -q .")
    assert list_lost(ledger) == [("bob", "ada", "app.py")]
    ledger.undo(find_last(ledger))
    assert read(repo) == clean + b"ada\n"
    ada.script("git commit -qam ada; echo again >> lib/util.py")
    assert list_owned(ledger) == [("lib/util.py", "ada")]


@with_line_endings
def test_a_change_of_line_endings_alone_is_undone(repo, clean, ledger, ada):
    ada.script(r"tr -d '\r' < app.py > rest; mv rest app.py")
    assert summarise(ledger) == [("ada", "M app.py")]
    ledger.undo(find_last(ledger))
    assert read(repo) == clean


@with_line_endings
def test_a_file_that_was_committed_with_bare_line_feeds_gets_them_back(repo, clean, ledger, ada):
    repo.write("app.py", "one\ntwo\n")
    repo.git("commit", "-qam", "written by a tool")
    ada.script("rm app.py")
    ledger.undo(find_last(ledger))
    assert read(repo) == b"one\ntwo\n"


def test_what_was_not_copied_in_time_comes_converted_from_git(
    repo, clean, ledger, ada, monkeypatch
):
    def run_out_of_time(*_):
        raise EnsembleError("git_slow", "git cat-file did not finish in time.")

    monkeypatch.setattr(comparing, "read_checked_out", run_out_of_time)
    ada.script("rm app.py")
    assert list_kept(repo) == []
    ledger.undo(find_last(ledger))
    assert read(repo) == clean


@with_line_endings
@pytest.mark.parametrize(("line", "verdict"), [(2, "conflict"), (15, "merge cleanly")])
def test_worktrees_are_compared_as_git_would_merge_them(repo, clean, ada, line, verdict):
    def edit(agent, old):
        target = agent.cwd / "app.py"
        call = agent.begin("Edit", file_path=str(target))
        target.write_bytes(clean.replace(b"line %d\r" % old, agent.name.encode() + b"\r"))
        return agent.end(call)

    edit(Agent(repo, "bob", repo.add_worktree("../other", "side")), 2)
    assert verdict in edit(ada, line)
