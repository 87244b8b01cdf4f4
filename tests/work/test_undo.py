"""`undo` and `changes`."""

import os
import shutil
from functools import partial

import pytest

from ensemble import EnsembleError
from ensemble.work.contents import FILE_BYTES_MAX
from ensemble.work.rewriting import Rewriter
from ensemble.work.undo import list_needing_consent
from tests.systems import needs_linux, needs_posix

from .support import APP, Agent, find_last, list_kept, list_lost, run_shell, summarise


def read_tree(project):
    """Give every file with its mode and its bytes."""
    found = {}
    for folder, inner, names in os.walk(project.root):
        inner[:] = [name for name in inner if name not in (".git", ".pi-ensemble")]
        for path in (os.path.join(folder, name) for name in (*names, *inner)):
            if os.path.islink(path):
                found[path] = os.readlink(path)
            elif os.path.isfile(path):
                with open(path, "rb") as file:
                    found[path] = os.stat(path).st_mode, file.read()
    return found


def refuse(ledger, code, *words, **options):
    with pytest.raises(EnsembleError) as caught:
        ledger.undo(*words, **options)
    assert caught.value.code == code
    return str(caught.value)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("mkdir -p a/b; echo x > a/b/c", ["A a/b/c"]),
        ("rm -r lib", ["D lib/util.py"]),
        ("git mv lib src", ["R src/util.py"]),
        ("printf '\\0\\377' > app.py; printf '\\0\\1' >> data", ["M app.py", "M data"]),
        ("chmod +x app.py; chmod 640 data", ["M app.py", "M data"]),
        ("rm data; : > app.py", ["M app.py", "D data"]),
        ("ln -sfn app.py link; ln -sf nowhere app.py", ["M app.py", "M link"]),
        ("rm link; echo x > link", ["M link"]),
        ("rm -r lib; echo x > lib", ["A lib", "D lib/util.py"]),
        ("rm -r lib; ln -s nowhere lib", ["A lib", "D lib/util.py"]),
        ("rm link; mkdir link; echo x > link/util.py", ["D link", "A link/util.py"]),
        ("rm app.py; mkdir app.py; echo x > app.py/in", ["D app.py", "A app.py/in"]),
        pytest.param(
            "echo x > \"$(printf 'caf\\351 *\\\\')\"; echo y > ./-n",
            ["A -n", "A caf\udce9 *\\"],
            marks=needs_linux("a name that is not UTF-8"),
        ),
    ],
)
@needs_posix("file modes and links")
def test_every_kind_of_change_is_undone_and_redone(repo, ledger, ada, command, files):
    run_shell(repo, "printf '\\0' > data; chmod 600 data; ln -s lib link")
    before = read_tree(repo)
    ada.script(command)
    after = read_tree(repo)
    assert summarise(ledger) == [("ada", *files)]
    undo = ledger.undo(find_last(ledger))
    assert read_tree(repo) == before
    ledger.undo(undo["changeId"])
    assert read_tree(repo) == after


def test_later_work_is_kept(repo, ledger, ada, bob):
    ada.script("perl -pi -e s/line.2$/two/ app.py; mv lib/util.py util.py")
    change = find_last(ledger)
    bob.script("perl -pi -e s/line.15/fifteen/ app.py; chmod +x app.py; echo bob >> util.py")
    ledger.undo(change)
    assert (repo.root / "app.py").read_text() == APP.replace("line 15", "fifteen")
    assert os.access(repo.root / "app.py", os.X_OK)
    assert (repo.root / "lib/util.py").read_text().endswith("bob\n")


@pytest.mark.parametrize(
    "later", ["perl -pi -e s/two/zwei/ app.py", "rm app.py", "echo x >> new.txt"]
)
def test_one_conflict_leaves_every_file_as_it_is(repo, ledger, ada, bob, later):
    ada.script("perl -pi -e s/line.2$/two/ app.py; echo x >> lib/util.py; echo new > new.txt")
    change = find_last(ledger)
    bob.script(later)
    before, events = read_tree(repo), repo.events()
    assert f"ensemble changes {change} --diff" in refuse(ledger, "undo_conflict", change)
    assert (read_tree(repo), repo.events()) == (before, events)


def test_a_write_that_fails_puts_the_others_back(repo, ledger, ada):
    ada.script("echo x >> app.py; echo new > new.txt; rm lib/util.py")
    repo.write("lib/util.py/in.log", "ignored")
    before = read_tree(repo)
    refuse(ledger, "undo_failed", find_last(ledger))
    assert (read_tree(repo), len(ledger.changes())) == (before, 1)


def test_all_of_a_handoff_is_undone_as_one_change(repo, ledger, ada):
    ada.edit("app.py", "line 20\n", "earlier\n")
    before = read_tree(repo)
    handoff = ledger.send("ada", "Fix it", agent="pi")["messageId"]
    ledger.ack(handoff, agent="ada")
    ada.edit("app.py", "line 2\n", "two\n")
    ada.script("perl -pi -e s/two/zwei/ app.py; echo x > new.txt")
    ada.script("git add new.txt; git commit -qm 'Add it'")
    ada.stop(), ada.stop()
    result = ledger.send("pi", "Done", agent="ada", type="result", reply_to=handoff)["messageId"]
    assert len(ledger.changes(result)) == 3
    dry = ledger.undo(handoff, dry_run=True)
    assert [file["path"] for file in dry["files"]] == ["app.py", "new.txt"]
    assert read_tree(repo) != before
    assert ledger.undo(handoff[4:12])["files"] == dry["files"]
    assert read_tree(repo) == before
    assert summarise(ledger)[-1] == ("human", "M app.py", "D new.txt")
    refuse(ledger, "already_undone", handoff)


def test_a_claim_is_respected_unless_its_holder_gets_its_lines_back(repo, ledger, ada, bob):
    ada.script("echo work >> app.py")
    ledger.claim("app.py", agent="ada")
    bob.script("git checkout app.py")
    ledger.undo(find_last(ledger), agent="bob")
    assert (repo.root / "app.py").read_text().endswith("work\n")
    ada.shell("echo x >> lib/util.py")
    ledger.claim("lib", agent="bob")
    assert "already claimed by bob" in refuse(ledger, "claimed", find_last(ledger), agent="ada")
    refuse(ledger, "claimed", find_last(ledger))


def test_the_user_can_restore_work_whose_author_is_still_in_its_turn(repo, ledger, ada, bob):
    ada.edit("app.py", "line 2\n", "two\n")
    bob.script("git checkout app.py")
    ledger.undo(find_last(ledger))
    assert "two" in (repo.root / "app.py").read_text()
    assert "removed" not in ada.listen()


def test_anything_else_is_the_users_to_undo(repo, ledger, ada, bob):
    ada.script("echo work >> app.py")
    change = find_last(ledger)
    assert f"ensemble undo {change}" in refuse(ledger, "not_yours", change, agent="bob")
    assert ledger.undo(change, agent="bob", dry_run=True)["files"]
    (repo.folder / "config.yaml").write_text("")
    call = bob.begin("Bash", command=f"ensemble undo {change}")
    assert bob.answer.kind == "ask"
    ledger.undo(change, agent="bob")
    bob.end(call)
    assert summarise(ledger)[1:] == [("bob", "M app.py")]
    assert f"bob undid {change}" in ada.listen()


def test_a_loss_is_dismissed_by_its_victim_or_the_user(repo, ledger, ada, bob):
    ada.script("echo work >> app.py")
    bob.script("git checkout app.py")
    change = find_last(ledger)
    refuse(ledger, "not_yours", change, agent="bob", dismiss=True)
    assert repo.run("undo", change, "--dismiss").stdout == f"dismissed {change}\n"
    assert (list_lost(ledger), (repo.root / "app.py").read_text()) == ([], APP)


def test_what_was_not_kept_is_refused(repo, ledger, ada):
    ada.script("echo one > notes.txt")
    ada.script("echo two > notes.txt")
    pruned = find_last(ledger)
    ada.script("echo x > app.py")
    shutil.rmtree(repo.folder / "work/contents")
    ledger.undo(find_last(ledger))
    assert (repo.root / "app.py").read_text() == APP
    assert "no longer kept" in refuse(ledger, "not_kept", pruned)
    ada.script(f"head -c {FILE_BYTES_MAX + 1} /dev/zero > big")
    ada.script("rm big")
    assert "over 5 MiB" in refuse(ledger, "not_kept", find_last(ledger))


@pytest.mark.parametrize("path", ["../outside", "{home}/outside", ".git/config", "away/outside"])
def test_a_path_in_the_journal_cannot_lead_out_of_the_project(repo, ledger, ada, path):
    ada.script("echo x > new.txt")
    version = repo.events()[-1]["files"][0]["after"]
    (repo.root / "away").symlink_to(repo.root.parent)
    file = {"path": path.format(home=repo.environ["HOME"]), "status": "deleted", "before": version}
    change = {"changeId": "chg_forged", "agents": [], "checkout": ".", "files": [file]}
    repo.append({"action": "change", **change})
    refuse(ledger, "bad_path", "chg_forged")
    assert not list(repo.root.parent.rglob("outside"))


@pytest.mark.parametrize("damage", [{"files": 1}, {"agents": ["a b"]}, {"hits": [{}]}, {"move": 3}])
def test_a_damaged_event_is_passed_over(repo, ledger, damage):
    change = {"changeId": "chg_1", "agents": [], "checkout": ".", "files": []}
    repo.append({"action": "change", **change, **damage})
    assert ledger.changes() == []
    assert ledger.timeline()


def test_the_commands(repo, ledger, ada, bob):
    ada.script("echo work >> app.py; printf 'no end' > lib/new.py; mv lib/util.py lib/u.py")
    bob.script("echo x > b.txt")
    first, second = repo.json("changes")
    assert {"changeId", "ts", "agents", "about", "files"} <= first.keys()
    assert first["files"][0] == {"path": "app.py", "status": "modified"}
    assert ledger.changes("lib") == ledger.changes("lib/util.py") == [first]
    assert repo.open(cwd=repo.root / "lib").changes("new.py") == [first]
    assert ledger.changes(agent="BOB") == ledger.changes(since=second["ts"]) == [second]
    assert ledger.changes("li") == []
    printed = repo.run("changes", first["changeId"], "--diff").stdout
    assert "  renamed  lib/util.py → lib/u.py\n" in printed
    repo.write("../a.patch", printed)
    repo.git("apply", "--reverse", "../a.patch")
    assert repo.git("status", "--short") == "?? b.txt\n"
    assert "already as they were" in repo.run("undo", first["changeId"]).stdout
    assert "To bring it back: ensemble undo chg_" in repo.run("undo", second["changeId"]).stdout
    for words in (["undo"], ["undo", "chg_zz"], ["changes", "/"], ["changes", "--since", "soon"]):
        assert repo.run(*words, code=1).stderr


def test_a_removed_worktrees_change_can_still_be_read(repo, ledger):
    other = repo.add_worktree("../other", "side")
    Agent(repo, "ada", other).edit("app.py", "line 2\n", "two\n")
    repo.git("worktree", "remove", "--force", other)
    refuse(ledger, "not_here", find_last(ledger))
    assert "+two\n" in ledger.changes(diff=True)[0]["diff"]


def test_one_file_is_undone_and_the_others_stay_undoable_and_lost(repo, ledger, ada, bob):
    ada.script("echo work >> app.py; echo work >> lib/util.py")
    bob.script("git checkout .")
    change = find_last(ledger)
    first = repo.json("undo", change, "lib", "--agent", "ada")
    assert [file["path"] for file in first["files"]] == ["lib/util.py"]
    assert (list_lost(ledger), (repo.root / "app.py").read_text()) == (
        [("bob", "ada", "app.py")],
        APP,
    )
    refuse(ledger, "already_undone", change, "lib/util.py")
    assert "app.py, lib/util.py" in refuse(ledger, "bad_path", change, "other.py")
    ledger.undo(first["changeId"])
    assert len(repo.open(cwd=repo.root / "lib").undo(change, "util.py")["files"]) == 1
    assert [file["path"] for file in ledger.undo(change)["files"]] == ["app.py"]
    assert list_lost(ledger) == []
    refuse(ledger, "already_undone", change)


def test_the_loss_in_one_file_is_dismissed(repo, ledger, ada, bob):
    ada.script("echo work >> app.py; echo work >> lib/util.py")
    bob.script("git checkout .")
    ledger.undo(find_last(ledger), "app.py", dismiss=True)
    assert list_lost(ledger) == [("bob", "ada", "lib/util.py")]


@pytest.mark.parametrize("saved", ["app.py", "z.txt"])
def test_what_the_person_saves_during_an_undo_stays(repo, ledger, ada, monkeypatch, saved):
    ada.script("echo x >> app.py; echo x >> lib/util.py; echo x > z.txt")
    ada.script("echo y >> app.py; echo y >> lib/util.py; echo y >> z.txt")
    write = Rewriter._write

    def save_meanwhile(self, rewrite, *states):
        if rewrite.path == "z.txt":
            for path in (saved, "z.txt"):
                repo.write(path, f"saved {path}\n")
        write(self, rewrite, *states)

    monkeypatch.setattr(Rewriter, "_write", save_meanwhile)
    message = refuse(ledger, "undo_failed", find_last(ledger))
    assert ("except in app.py" in message) == (saved == "app.py")
    assert (repo.root / saved).read_text() == f"saved {saved}\n"
    assert (repo.root / "lib/util.py").read_text().endswith("x\ny\n")
    assert f"saved {saved}\n".encode() in list_kept(repo)
    assert all(change[0] in ("", "ada") for change in summarise(ledger))


def test_an_agent_deletes_unasked_only_what_is_surely_its_own(repo, ledger, bob):
    call = bob.begin("Bash", command="echo x > b.py; pytest")
    run_shell(repo, "echo x > b.py; echo draft > thesis.md")
    bob.end(call)
    change = find_last(ledger)
    message = refuse(ledger, "not_yours", change, agent="bob")
    assert "to thesis.md is not" in message
    advice = message.partition("the other files: ensemble ")[2].splitlines()[0]
    repo.run(*advice.split(), "--agent", "bob")
    assert repo.git("status", "--short") == "?? thesis.md\n"


def test_a_victim_restores_unasked_just_the_files_that_it_lost(repo, ledger, ada, bob):
    ada.edit("app.py", "line 2\n", "two\n")
    bob.script("git checkout app.py; echo x > b.py")
    change = find_last(ledger)
    assert f"files: ensemble undo {change} app.py" in refuse(
        ledger, "not_yours", change, agent="ada"
    )
    ledger.undo(change, "app.py", agent="ada")
    assert repo.git("status", "--short") == " M app.py\n?? b.py\n"


def test_only_the_person_reverses_the_persons_undo(repo, ledger, ada, bob):
    ada.edit("app.py", "line 2\n", "two\n")
    bob.shell("echo x > app.py")
    undo = ledger.undo(find_last(ledger))["changeId"]
    for name in ("ada", "bob"):
        refuse(ledger, "not_yours", undo, agent=name)
    assert ledger.undo(undo)["files"]


def test_a_small_file_comes_back_from_under_a_large_one_which_is_kept(repo, ledger, ada, bob):
    ada.shell("echo work > notes.txt")
    bob.script(f"yes | head -c {FILE_BYTES_MAX + 1} > notes.txt")
    large = read_tree(repo)
    undo = ledger.undo(find_last(ledger))
    assert (repo.root / "notes.txt").read_text() == "work\n"
    ledger.undo(undo["changeId"])
    assert read_tree(repo) == large


@pytest.mark.parametrize(
    ("saved", "caller", "allowed"),
    [
        (APP, "", ["ada"]),
        (APP + "draft\n", "", []),
        (APP, "bob", ["ada", "bob"]),
        (APP + "draft\n", "bob", ["ada"]),
    ],
)
def test_new_lines_that_are_or_may_be_the_persons_need_the_person(
    repo, ledger, ada, bob, saved, caller, allowed
):
    ada.edit("app.py", "line 2\n", "two\n")
    call = bob.begin("Bash", command="pytest") if caller else None
    repo.write("app.py", saved)
    bob.end(call) if call else bob.script("true")
    change = find_last(ledger)
    needs = partial(list_needing_consent, ledger.project, change, (), dismiss=False)
    assert [name for name in ("ada", "bob", "cy") if not needs([name])] == allowed


def test_a_change_is_undone_beside_a_later_edit_of_the_next_line(repo, ledger, ada, bob):
    ada.edit("app.py", "line 2\n", "two\n")
    change = find_last(ledger)
    bob.edit("app.py", "line 3\n", "three\n")
    ledger.undo(change, agent="ada")
    assert (repo.root / "app.py").read_text() == APP.replace("line 3\n", "three\n")
    assert bob.listen() == ""


@pytest.mark.parametrize("harm", ["git checkout app.py", "echo x > app.py"])
def test_everyone_concerned_hears_of_the_persons_undo(repo, ledger, ada, bob, harm):
    ada.edit("app.py", "line 2\n", "two\n")
    bob.script(harm)
    change = find_last(ledger)
    ledger.undo(change)
    for heard in (ada.listen(), bob.listen()):
        assert f"the user undid {change} in app.py" in heard
        assert "ensemble undo" not in heard


def test_an_edit_that_a_git_hook_hides_for_a_moment_is_no_loss(repo, ledger, ada, bob):
    ada.edit("app.py", "line 2\n", "two\n")
    call = bob.begin("Bash", command="git commit -m mine")
    run_shell(repo, "git diff > ../patch; git checkout app.py")
    heard = ada.script("true")
    run_shell(repo, "git apply ../patch")
    heard += bob.end(call) + ada.listen()
    assert ("ensemble undo" not in heard, list_lost(ledger)) == (True, [])


def test_an_undo_beside_anothers_command_is_the_undoers_alone(repo, ledger, ada, bob):
    ada.edit("app.py", "line 2\n", "two\n")
    change = find_last(ledger)
    bob.begin("Bash", command="pytest")
    assert ledger.undo(change, agent="ada")["changeId"]
    assert summarise(ledger)[1:] == [("ada", "M app.py")]


@needs_posix("file modes")
@pytest.mark.parametrize("how", [Agent.shell, Agent.script])
def test_a_private_folder_and_file_come_back_private(repo, ledger, ada, how):
    run_shell(repo, "chmod 700 lib; chmod 600 lib/util.py")
    how(ada, "rm -rf lib")
    ledger.undo(find_last(ledger))
    modes = [(repo.root / path).stat().st_mode & 0o777 for path in ("lib", "lib/util.py")]
    assert modes == [0o700, 0o600]


def test_the_guard_names_the_files_that_it_puts_to_the_user(repo, ledger, ada, bob):
    ada.edit("app.py", "line 2\n", "two\n")
    bob.script("git checkout app.py; echo x > b.py")
    change = find_last(ledger)
    (repo.folder / "config.yaml").write_text("")
    ada.begin("Bash", command=f"ensemble undo {change}")
    assert (ada.answer.kind, "did to b.py, which" in ada.answer.text) == ("ask", True)
    for agent, words, is_asked in ((ada, "app.py", False), (bob, "--dismiss", True)):
        agent.begin("Bash", command=f"ensemble undo {change} {words}")
        assert bool(agent.answer and agent.answer.kind == "ask") == is_asked
