"""A recent git, and the real husky, lefthook and pre-commit."""

import os
import subprocess
import sys

import pytest

from ensemble import Ledger
from ensemble.store.checkouts.git_files import find_checkout
from tests.install.support import commit, is_commit_refused, list_warnings, snapshot, write_program
from tests.repository import layouts
from tests.repository.test_layouts import assert_one_owner

from .harness.workspace import RUNTIMES

OWN = "echo own hook ran"
SETTINGS = {
    "husky": (".husky/pre-commit", f"{OWN}\n"),
    "lefthook": (
        "lefthook.yml",
        "".join(
            f"{event}:\n  commands:\n    own:\n      run: {OWN}\n"
            for event in ("pre-commit", "post-checkout")
        ),
    ),
    "pre-commit": (
        ".pre-commit-config.yaml",
        "repos:\n- repo: local\n  hooks:\n"
        f"  - {{id: own, name: own, entry: {OWN}, language: system, verbose: true}}\n",
    ),
}


def put_on_path(project, *folders):
    for folder in folders:
        assert (RUNTIMES / folder).exists(), f"{folder} is missing: run tests/runtimes/setup.sh"
        project.environ["PATH"] = f"{RUNTIMES / folder}{os.pathsep}{project.environ['PATH']}"


@pytest.fixture
def recent(bare):
    put_on_path(bare, "git/bin")
    return bare


def hold(project):
    layouts.make_source(project)
    Ledger.init(project.root, environ=project.environ).claim(f"{project.root}/a.py", agent="peer")


def run_manager(project, manager, folder=None):
    words = [manager] if manager == "husky" else [manager, "install"]
    subprocess.run(words, cwd=folder or project.root, env=project.environ, check=True)


@pytest.mark.parametrize("manager", SETTINGS)
@pytest.mark.parametrize("order", ["manager first", "ensemble first", "configured"])
def test_the_check_outlasts_a_hook_manager_and_reaches_new_worktrees(bare, manager, order):
    put_on_path(bare, "managers/node_modules/.bin", "pre-commit/bin")
    if order == "configured":
        put_on_path(bare, "git/bin")
    else:
        bare.git("config", "--global", "ensemble.hookFiles", "true")
    bare.write(*SETTINGS[manager])
    hold(bare)
    if order != "ensemble first" or manager == "husky":
        run_manager(bare, manager)
    bare.run("install", "git", "pi")
    assert order == "ensemble first" or is_commit_refused(bare)
    assert sys.executable not in bare.git("diff")
    changed = " M .husky/pre-commit\n" if manager == "husky" and order != "configured" else ""
    assert bare.git("status", "--porcelain") == changed
    bare.git("commit", "-qa", "--allow-empty", "--no-verify", "-m", "hooks")
    run_manager(bare, manager)
    assert is_commit_refused(bare)
    side = bare.add_worktree("../side", "side")
    assert (side / ".pi/extensions").exists() and is_commit_refused(bare, side)
    run_manager(bare, manager, side)
    assert is_commit_refused(bare, side)
    assert list_warnings(bare) == {}
    assert bare.git("status", "--porcelain", cwd=side) == ""
    bare.write("sub/b.py", "free\n")
    done = commit(bare)
    assert done.returncode == 0 and "own hook ran" in done.stdout + done.stderr
    bare.run("uninstall")
    assert not is_commit_refused(bare)
    assert not list(bare.root.glob(".git/hooks/*.old")) + list(
        bare.root.glob(".git/hooks/*.legacy")
    )
    assert (bare.root / SETTINGS[manager][0]).read_text() == SETTINGS[manager][1]


def test_doctor_notices_a_manager_that_took_the_hooks_over_later(bare):
    put_on_path(bare, "managers/node_modules/.bin")
    bare.git("config", "--global", "ensemble.hookFiles", "true")
    hold(bare)
    bare.run("install", "git", "pi")
    run_manager(bare, "husky")
    assert sorted(list_warnings(bare)) == ["hooks-git", "new-worktrees"]
    bare.run("install", "git", "pi")
    assert is_commit_refused(bare) and list_warnings(bare) == {}


def test_configured_hooks_take_the_place_of_hook_files(recent):
    hold(recent)
    hook = write_program(recent, ".git/hooks/pre-commit", f"#!{sys.executable}\n")
    before = snapshot(recent)
    recent.git("config", "ensemble.hookFiles", "true")
    recent.run("install", "git")
    assert "ensemble" in hook.read_text()
    recent.git("config", "--remove-section", "ensemble")
    recent.run("install", "git")
    assert hook.read_text() == f"#!{sys.executable}\n"
    assert "ensemble-pre-commit" in recent.git("hook", "list", "pre-commit")
    recent.run("uninstall")
    assert snapshot(recent) == before


def test_a_configured_hook_for_the_user_checks_every_project_once(recent):
    hold(recent)
    recent.run("install", "git", "--user")
    assert is_commit_refused(recent)
    recent.run("install", "git")
    assert is_commit_refused(recent)
    recent.run("uninstall", "--user")
    assert not os.listdir(recent.environ["HOME"])


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_a_reftable_repositorys_branch_is_read(recent, hashing):
    recent.environ |= {"GIT_DEFAULT_REF_FORMAT": "reftable", "GIT_DEFAULT_HASH": hashing}
    one, two = layouts.plain(recent)
    assert ".invalid" in (one / ".git/HEAD").read_text()
    for step in (["branch", "Aside"], ["update-ref", "AUTO_MERGE", "HEAD"], ["pack-refs"]):
        recent.git(*step)
        assert [find_checkout(str(top)).read_branch() for top in (one, two)] == ["main", "two"]
    long_name = "é/" + "x" * 200
    recent.git("switch", "-qc", long_name, cwd=two)
    recent.run("init")
    assert recent.json("claim", "a.py", cwd=two)["branch"] == long_name
    recent.git("switch", "-q", "--detach")
    assert find_checkout(str(one)).read_branch() == recent.git("rev-parse", "HEAD")[:12]


@pytest.mark.parametrize("layout", [layouts.plain, layouts.bare_beside, layouts.dot_bare])
def test_worktrees_with_relative_paths_share_a_ledger_after_a_move(recent, layout):
    recent.git("config", "--global", "worktree.useRelativePaths", "true")
    base = recent.root.parent / "before"
    recent.root = base / "project"
    folders = layout(recent)
    Ledger.init(folders[1], environ=recent.environ)
    moved = base.rename(base.with_name("after"))
    assert_one_owner(recent, *(moved / folder.relative_to(base) for folder in folders))
