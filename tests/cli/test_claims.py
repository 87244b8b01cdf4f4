"""Claims exclude by overlap, however a path is spelled and from whichever checkout."""

import json
import os
import shlex
import shutil

import pytest

from ensemble import EnsembleError
from ensemble.store.checkouts.workspace import Workspace
from ensemble.store.disk import read_bytes
from tests.support import Clock, wait_until


@pytest.fixture
def tree(project):
    for path in ("src/api/users.py", "src/api2/x.py", "vendor/a", "Makefile", "v1.2/notes.md"):
        project.write(path)
    (project.root / "link").symlink_to("src/api")
    return project


def is_free(ledger, *paths, agent="b", **options):
    try:
        ledger.claim(*paths, agent=agent, **options)
    except EnsembleError as error:
        assert error.code == "claimed"
        return False
    return True


@pytest.mark.parametrize(
    ("one", "other", "clash"),
    [
        ("src/", "src/a.py", True),
        ("src", "./src/../src", True),
        ("src", "src2/", False),
        ("src/api", "src/api2", False),
        ("src/api", "link/new.py", True),
        ("src/api", "src\\api\\users.py", True),
        ("src/*/users.*", "src/api/*.py", True),
        ("**/*.lock", "vendor", True),
        ("**/*.md", "src/api/users.py", False),
        ("**/*.md", "Makefile", False),
        ("**/*.md", "v1.2", True),
        ("**/*.md", "not-there-yet", True),
        ("**/*.md", "not-there.yet", False),
        ("src/*", "src/api/users.py", True),
        ("src/*.py", "src/api/users.py", False),
        ("src/a?i", "src/api/users.py", True),
        ("app/[id]/page.tsx", "app/i/page.tsx", False),
        ("app/[id]/page.tsx", "app/[id]", True),
        ("caf\u00e9", "cafe\u0301/menu.md", True),
        ("src", "SRC", False),
        (".", "src", True),
        ("..", "src", True),
        ("../other", "src", False),
        ("../other", "../other/a.py", True),
    ],
)
def test_two_claims_clash_when_a_path_could_match_both(tree, one, other, clash):
    ledger = tree.open()
    for first, second in ((one, other), (other, one)):
        ledger.claim(first, agent="a")
        assert bool(ledger.check(second, agent="b")) == clash
        assert is_free(ledger, second) != clash
        ledger.release_all(agent="a")
        ledger.release_all(agent="b")


def test_letter_case_is_ignored_where_the_file_system_ignores_it(tree):
    if not (tree.root / ".PI-ENSEMBLE").exists():
        (tree.root / ".PI-ENSEMBLE").symlink_to(".pi-ensemble")
    assert Workspace(str(tree.root)).ignores_case
    ledger = tree.open()
    ledger.claim("src/Größe.py", agent="a")
    assert not is_free(ledger, "SRC/größe.PY")
    ledger.release("SRC/GRÖßE.py", agent="a")
    assert ledger.claims() == {}


def test_what_a_claim_covers_is_settled_when_it_is_taken(tree):
    ledger = tree.open()
    ledger.claim("out.d", agent="a")
    tree.write("out.d/x.txt")
    (tree.folder / "index.sqlite").unlink()
    assert is_free(ledger, "out.d/x.txt")


def test_a_path_starts_at_the_current_folder_or_at_the_root_where_only_that_exists(tree):
    for path, meant in (
        ("users.py", "src/api/users.py"),
        ("new.py", "src/api/new.py"),
        ("vendor", "vendor"),
    ):
        assert tree.json("claim", path, cwd=tree.root / "src/api")["path"] == f"{tree.root}/{meant}"


def test_loose_words_that_name_one_file_are_one_path(project):
    project.write("my notes.md")
    assert project.json("claim", "my", "notes.md")["path"] == f"{project.root}/my notes.md"


def test_claims_survive_a_move_and_a_symlinked_ledger(tree, tmp_path):
    tree.run("claim", "src", "--agent", "a")
    moved = shutil.move(tree.root, tmp_path / "moved?")
    (tmp_path / "alias").symlink_to(moved)
    (tmp_path / "other").mkdir()
    (tmp_path / "other/.pi-ensemble").symlink_to(moved / ".pi-ensemble")
    for folder in (moved, tmp_path / "alias", tmp_path / "other"):
        tree.run("claim", f"{moved}/src/x.py", "--agent", "b", cwd=folder, code=1)
    assert list(tree.json("claims", cwd=moved)) == [f"{moved}/src"]


def test_several_paths_are_taken_all_or_none(tree):
    tree.run("claim", "src/api", "--agent", "a")
    tree.run("claim", "docs", "src", "--agent", "b", code=1)
    assert tree.json("claims", "--agent", "b") == {}
    taken = tree.json("claim", "docs", "lib", "--resource", "port:80", "--agent", "b")
    assert [os.path.basename(one["path"]) for one in taken["claims"]] == [
        "docs",
        "lib",
        "resource:port:80",
    ]
    assert list(tree.json("claims", "src/api/users.py")) == [f"{tree.root}/src/api"]
    tree.run("check", "--resource", "PORT:80", "--agent", "a", code=1)
    tree.run("check", "port:80", "--resource", "port:8", "--agent", "a")
    tree.run("release", "--all", "--agent", "b")
    assert len(tree.json("claims")) == 1


def test_a_repeated_claim_is_still_one_and_keeps_its_reason(ledger):
    ledger.claim("src", agent="a", reason="why")
    assert ledger.claim("./src/", agent="A")[0]["action"] == "claim_update"
    assert [entry["reason"] for entry in ledger.claims().values()] == ["why"]


def test_readers_coexist_and_keep_writers_out(project, ledger):
    assert is_free(ledger, "src", agent="a", shared=True)
    assert is_free(ledger, "src", agent="b", shared=True)
    (entry,) = json.loads(project.read("worktrees.json")).values()
    assert (entry["agent"], [one["agent"] for one in entry["holders"]]) == ("a", ["a", "b"])
    assert not is_free(ledger, "src/x.py", agent="a")
    ledger.release("src", agent="b")
    assert is_free(ledger, "src", agent="a")
    assert not is_free(ledger, "src/x.py", shared=True)


def test_a_refusal_says_who_and_why_and_its_commands_work(tree):
    tree.run("claim", "src", "--agent", "codex", "--reason", "refactoring")
    refusal = tree.run("claim", "src/a b.py", "--agent", "pi", code=1).stderr
    for fact in ("codex", "(as src)", "since 20", "refactoring", "last seen"):
        assert fact in refusal
    wait, ask, force = (shlex.split(line)[2:] for line in refusal.splitlines()[1:])
    tree.run(*ask)
    tree.run(*force)
    tree.run(*wait)
    assert "pi took src/a b.py by force" in tree.run("inbox", "--agent", "codex").stdout
    assert [entry["agent"] for entry in tree.json("claims").values()] == ["pi"]


def test_release_never_claims_more_than_it_did(tree):
    tree.run("claim", "src", "--agent", "a")
    assert "--force" in tree.run("release", "src", "--agent", "b", code=1).stderr
    assert "ensemble release src" in tree.run("release", "src/api", "--agent", "a", code=1).stderr
    assert "held no claim" in tree.run("release", "docs", "--agent", "a").stderr
    tree.run("release", "src", "--agent", "b", "--force")
    assert "by force" in tree.run("inbox", "--agent", "a").stdout


def test_a_lease_ends_unless_renewed_and_its_end_is_journalled(project):
    clock = Clock()
    ledger = project.open(clock=clock)
    since = ledger.claim("src", agent="a", ttl_seconds=60)[0]["ts"]
    ledger.claim("docs", agent="a")
    clock.now += 59
    assert len(ledger.renew(agent="a")) == 1
    clock.now += 59
    assert not is_free(ledger, "src")
    assert ledger.claims("src")[f"{project.root}/src"]["since"] == since
    clock.now += 1
    with pytest.raises(EnsembleError, match="does not hold"):
        ledger.renew("src", agent="a")
    assert is_free(ledger, "src/a.py")
    assert [(one["action"], one.get("via")) for one in ledger.audit(2)] == [
        ("release", "expiry"),
        ("claim", None),
    ]
    clock.now -= 3600
    assert list(ledger.claims(agent="a")) == [f"{project.root}/docs"]


def start_waiting(project, path, agent):
    def is_waiting():
        assert process.poll() is None, process.communicate()
        places = (read_bytes(str(one)) for one in project.folder.glob("presence/*.waiting"))
        return any(place and place not in before for place in places)

    before = {one.read_bytes() for one in project.folder.glob("presence/*.waiting")}
    process = project.start("claim", path, "--agent", agent, "--wait", "100s")
    wait_until(is_waiting)
    return process


def test_a_waiter_wakes_on_release_or_expiry_or_gives_up(project):
    project.run("claim", "src", "--agent", "a")
    project.run("claim", "src", "--agent", "b", "--wait", "0.1", code=124)
    waiter = start_waiting(project, "src/x.py", "b")
    project.run("release", "src", "--agent", "a")
    assert waiter.communicate(timeout=60)[0] == "claimed src/x.py\n"
    project.run("claim", "docs", "--agent", "a", "--ttl", "1s")
    project.run("claim", "docs", "--agent", "b", "--wait", "100s")


def test_a_cycle_of_waiters_is_refused_and_a_dead_waiter_forms_none(project):
    for name in "abc":
        project.run("claim", name, "--agent", name)
    waiters = [start_waiting(project, "b", "a"), start_waiting(project, "c", "b")]
    assert (
        "c → a → b → c"
        in project.run("claim", "a", "--agent", "c", "--wait", "100s", code=1).stderr
    )
    for waiter in waiters:
        waiter.kill()
        waiter.communicate()
    project.run("claim", "a", "--agent", "c", "--wait", "0.1", code=124)


@pytest.fixture(params=["../beside", ".claude/worktrees/inside"])
def worktree(tree, request):
    tree.commit_all()
    return tree.add_worktree(request.param, "feature/x")


def test_a_worktree_shares_the_ledger_and_its_paths_without_running_git(tree, worktree):
    no_git = {"cwd": worktree / "src", "env": {"PATH": ""}}
    tree.run("init", "--agent", "a", cwd=worktree)
    assert tree.json("claim", "api", "--agent", "a", **no_git)["path"] == f"{tree.root}/src/api"
    tree.run("claim", "src/api/users.py", "--agent", "b", code=1)
    tree.run("check", worktree / "src/api/users.py", "--agent", "b", code=1)
    assert not (worktree / ".pi-ensemble").exists()


def test_here_and_a_worktrees_root_cover_one_checkout(tree, worktree):
    main, linked = tree.open(), tree.open(cwd=worktree)
    assert is_free(linked, "src", agent="a", here=True)
    assert is_free(main, "src", here=True)
    assert not is_free(main, "src/api", agent="c")
    main.release("src", agent="b")
    linked.release("src", agent="a")
    assert main.claim(str(worktree), agent="a")[0]["path"] == str(worktree)
    assert (bool(linked.check("Makefile", agent="b")), main.check("Makefile", agent="b")) == (
        True,
        [],
    )


def test_the_next_claimant_hears_of_work_on_another_branch(tree, worktree):
    for command in ("claim", "release"):
        assert tree.run(command, "src/api", "--agent", "a", cwd=worktree).stderr == ""
    remark = tree.run("claim", "src/api/users.py", "--agent", "b").stderr
    assert "feature/x" in remark
    assert "not be merged" in remark
    tree.run("release", "src/api/users.py", "--agent", "b")
    assert tree.run("claim", "src/api/users.py", "docs", "--agent", "b").stderr == ""


def test_an_empty_git_folder_is_no_checkout(project):
    (project.root / ".git").mkdir()
    assert "checkout" not in project.json("claim", "a")


def test_an_open_ledger_sees_checkouts_that_came_later(project, ledger):
    ledger.claim("a", agent="a")
    project.commit_all()
    for name in ("one", "two"):
        worktree = project.add_worktree(f"../{name}", name)
        project.run("claim", ".", "--agent", "a", cwd=worktree)
        assert str(worktree) in ledger.claims()
