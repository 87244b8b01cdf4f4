"""A ledger that git tracks, or that lies where it should not, is reported with a fix that works."""

from ensemble import Ledger
from tests.install.support import list_warnings, run_fix

from . import layouts


def test_init_install_and_doctor_name_the_fix_for_a_tracked_ledger(project):
    (project.folder / ".gitignore").unlink()
    _, two = layouts.plain(project)
    [(name, advice)] = list_warnings(project, cwd=two).items()
    assert name == "tracked"
    assert advice in project.run("init", cwd=two).stderr
    assert advice in project.run("install", "pi").stdout
    project.run("claim", "a.py", "--agent", "a")
    run_fix(project, advice)
    project.commit_all()
    advice = list_warnings(project)["tracked"]
    assert project.json("claims") and "on two. " in advice
    project.git(*advice.rpartition(": git ")[2].split(), cwd=two)
    project.git("commit", "-qm", "untrack", cwd=two)
    assert list_warnings(project) == {}


def test_a_ledger_that_git_would_add_is_reported_and_install_hides_it(project):
    project.commit_all()
    (project.folder / ".gitignore").unlink()
    assert "ensemble init" in list_warnings(project)["tracked"]
    project.run("install", "pi")
    assert project.git("status", "--porcelain") == ""


def test_tracked_settings_alone_are_fine(project):
    project.commit_all()
    project.git("add", "-f", ".pi-ensemble/config.yaml")
    assert list_warnings(project) == {}


def test_ledgers_in_the_worktrees_of_a_bare_repository_are_reported(bare):
    one, two = layouts.bare_beside(bare)
    for folder in (one, two):
        layouts.plant_ledger(bare, folder)
    warnings = list_warnings(bare, cwd=two)
    assert warnings["other-ledgers"].startswith(f"{two}/.pi-ensemble is not in use")
    run_fix(bare, warnings["ledger-in-worktree"])
    ledger = Ledger(two, environ=bare.environ)
    assert ledger.root == str(one.parent / "repo.git/ensemble")
    assert "kept in one" in bare.run("board", cwd=two).stdout
