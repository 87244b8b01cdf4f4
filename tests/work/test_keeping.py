"""What is kept outlives `git clean` and pruning, and secrets do not outlive `redact`."""

import errno
import os
import shutil
import time
from difflib import unified_diff

import pytest

from ensemble import EnsembleError
from ensemble.store.checkouts import spare
from ensemble.work.pruning import prune
from ensemble.work.rules.diffs import format_hunks
from tests.hooks.support import configure

from .support import APP, find_last, list_kept, list_lost, run_shell, summarise

KEY = "ghp_" + "a1B2" * 9
PEM = "-----BEGIN PRIVATE KEY-----\n" + "".join(f"{n}{'Qz' * 30}\n" for n in range(12))
PEM += "-----END PRIVATE KEY-----\n"


def age_copies(project, days):
    then = time.time() - days * 86400
    for path in (*project.folder.glob("work/contents/*/*"), *project.folder.glob("work/pruned")):
        os.utime(path, (then, then))


def list_holding(project, text):
    folders = (project.folder, project.root / ".git" / spare.SPARE_NAME)
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path for path in files if text.encode() in path.read_bytes()]


@pytest.mark.parametrize("flags", ["-xfd", "-xffd", "-Xfd"])
def test_the_ledger_is_back_after_a_scripts_clean(repo, ledger, ada, bob, flags):
    ada.edit("app.py", "line 2\n", "two\n")
    ada.edit("notes.txt", "", "work\n")
    call = bob.begin("Bash", command="make distclean")
    ledger.send("pi", "Sent while it ran", agent="ada")
    agents = [(one["agent"], one["unread"]) for one in repo.json("status")["agents"]]
    before, settings = repo.events(), (repo.folder / "config.yaml").read_text()
    run_shell(repo, f"git clean -q {flags}; rm -f notes.txt")
    assert not (repo.folder / "audit.jsonl").exists()
    assert "had been deleted" in repo.run("status").stderr
    assert (repo.events(), (repo.folder / "config.yaml").read_text()) == (before, settings)
    assert "Sent while it ran" in (repo.folder / "agents/pi/inbox.md").read_text()
    assert [(one["agent"], one["unread"]) for one in repo.json("status")["agents"]] == agents
    bob.end(call)
    assert list_lost(ledger) == [("bob", "ada", "notes.txt")]
    ledger.undo(find_last(ledger), agent="ada")
    assert repo.git("status", "--short") == " M app.py\n?? notes.txt\n"


def test_it_is_back_for_a_linked_worktree_and_where_no_link_can_be_made(repo, ada, monkeypatch):
    other = repo.add_worktree("../other", "side")
    ada.edit("notes.txt", "", "work\n")
    run_shell(repo, "git clean -qxfd")

    def cross_mounts(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", cross_mounts)
    assert "notes.txt" in repo.run("changes", "--root", str(other)).stdout
    assert b"work\n" in list_kept(repo)


def test_a_clean_that_is_still_at_work_takes_nothing(repo, ledger, ada, monkeypatch):
    ada.edit("notes.txt", "", "work\n")
    (repo.folder / "audit.jsonl").unlink()
    repo.run("status")
    shutil.rmtree(repo.folder / "work")
    monkeypatch.setattr(spare, "RETURNING_SECONDS", 0)
    repo.run("status")
    assert b"work\n" in list_kept(repo)
    assert (repo.folder / "spared").exists()


def test_a_journal_that_was_begun_meanwhile_is_joined_to_the_old_one(repo, ledger, ada):
    ledger.note("old", agent="ada")
    ada.script("true")
    shutil.rmtree(repo.folder)
    note = '{"ts":"2030-01-01T00:00:00.000Z","action":"note","from":"pi","body":"new"}\n'
    repo.write(".pi-ensemble/audit.jsonl", note)
    repo.run("status")
    assert [one["body"] for one in repo.events() if one["action"] == "note"] == ["old", "new"]


def test_the_receipt_comes_back_and_after_uninstall_nothing_does(repo):
    repo.run("install", "claude")
    receipt = (repo.folder / "installed.json").read_text()
    run_shell(repo, "git clean -qxfd")
    repo.run("status")
    assert (repo.folder / "installed.json").read_text() == receipt
    repo.run("uninstall")
    shutil.rmtree(repo.folder)
    repo.run("status", code=1)
    assert not (repo.root / ".git" / spare.SPARE_NAME).exists()


def test_lost_work_is_kept_until_its_need_ends(repo, ledger, ada, bob):
    ada.edit("notes.txt", "", "the only copy\n")
    bob.script("rm notes.txt")
    change = find_last(ledger)
    configure(repo, "guard: off\ntrack_size: 1")
    age_copies(repo, 15)
    prune(repo.open().project)
    assert list_kept(repo) == [b"the only copy\n"]
    ledger.undo(change, dismiss=True)
    prune(repo.open().project)
    assert list_holding(repo, "the only copy") == []


def test_what_the_weave_of_an_uncommitted_file_needs_does_not_age(repo, ledger, ada, bob):
    for agent, number in ((ada, 2), (bob, 9), (ada, 15)):
        agent.edit("app.py", f"line {number}\n", f"{agent.name}'s {number}\n")
    kept = sorted(list_kept(repo))
    age_copies(repo, 15)
    prune(ledger.project)
    assert sorted(list_kept(repo)) == kept


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_a_file_that_becomes_ignored_loses_its_copies(repo, ada, rules):
    for value in ("first", "second"):
        repo.write(".env", f"HIDDEN={value}\n")
        ada.script("true")
    ada.stop()
    assert list_holding(repo, "HIDDEN=")
    ada.script(f"mkdir -p .git/info; echo .env >> {rules}")
    ada.stop()
    assert list_holding(repo, "HIDDEN=") == []


def test_copies_expire_though_tracking_is_off(repo, ada):
    repo.write(".env", "HIDDEN=1\n")
    ada.edit("app.py", "line 2\n", "two\n")
    ada.script("true")
    configure(repo, "guard: off\ntrack: off")
    ada.stop()
    assert list_holding(repo, "HIDDEN=")
    age_copies(repo, 15)
    ada.stop()
    assert (list_holding(repo, "HIDDEN="), list_kept(repo)) == ([], [])


def test_redact_reaches_the_copies_and_no_undo_writes_the_stand_in(repo, ledger, ada):
    secret = "open sesame 42"
    sent = ledger.send("ada", f"Use {secret}", agent="pi")["messageId"]
    ada.edit("app.py", "line 2\n", f"login('{secret}')\n")
    ada.edit("app.py", secret, "read()")
    run_shell(repo, "git clean -qxfd")
    repo.run("status")
    ledger.redact(sent, secret, agent="pi")
    assert list_holding(repo, secret) == []
    assert "+login('[redacted]')" in repo.run("changes", "--diff").stdout
    with pytest.raises(EnsembleError, match="was redacted"):
        ledger.undo(find_last(ledger))
    run_shell(repo, "git clean -qxfd")
    assert (len(summarise(repo.open())), list_holding(repo, secret)) == (2, [])


def test_a_diff_masks_secrets_and_an_undo_restores_them(repo, ledger, ada):
    ada.edit("app.py", "line 2\n", f"push('{KEY}')\n")
    ada.edit("app.py", KEY, KEY[:-1])
    printed = repo.run("changes", "--diff").stdout
    assert "ghp_" not in printed
    assert "-push('[redacted]')\n+push('[redacted]')\n" in printed
    ledger.undo(find_last(ledger))
    assert KEY in (repo.root / "app.py").read_text()


@pytest.mark.parametrize("after", [PEM.replace("6Qz", "xQz"), PEM.partition("\n")[2], PEM[:-26]])
def test_no_line_of_a_key_shows_wherever_the_hunk_is(after):
    diff = "".join(format_hunks(PEM.encode(), after.encode()))
    assert "[redacted]" in diff
    assert "QzQz" not in diff


@pytest.mark.parametrize(
    "after", ["", APP.replace("line 2\n", ""), "x\n", f"'-----BEGIN PRIVATE KEY-----'\n{APP}"]
)
def test_without_a_secret_the_hunks_are_the_usual_ones(after):
    for old, new in ((APP, after), (after, APP)):
        usual = list(unified_diff(old.splitlines(True), new.splitlines(True)))[2:]
        assert list(format_hunks(old.encode(), new.encode())) == usual


@pytest.mark.parametrize("secret", [f"push('{KEY}')\n", PEM], ids=["token", "key"])
@pytest.mark.parametrize("is_left", [True, False])
def test_after_a_redaction_each_still_commits_its_own_lines(
    repo, ledger, ada, bob, secret, is_left
):
    sent = ledger.send("bob", secret, agent="ada")["messageId"]
    ada.edit("app.py", "line 2\n", secret)
    bob.edit("app.py", "line 9\n", "nine\n")
    if not is_left:
        ada.edit("app.py", secret, "push(read())\n")
    ledger.redact(sent, agent="ada")
    ledger.commit("Push", agent="ada")
    line = secret if is_left else "push(read())\n"
    assert repo.git("show", "HEAD:app.py") == APP.replace("line 2\n", line)
