"""Every checkout of a repository finds the same ledger, and a file has one owner in all."""

import pytest

from ensemble import EnsembleError, Ledger
from ensemble.store.checkouts.git_files import Checkout

from . import layouts
from .layouts import plant_ledger

each_layout = pytest.mark.parametrize("layout", layouts.LAYOUTS)


def open_in(project, folder):
    return Ledger(folder, cwd=folder, environ=project.environ)


def assert_one_owner(project, one, two, path="a.py"):
    first, second = open_in(project, one), open_in(project, two)
    assert first.root == second.root
    first.claim(path, agent="a")
    for ledger, spelled in [(second, path), (second, one / path), (first, two / path)]:
        with pytest.raises(EnsembleError, match="claimed by a"):
            ledger.claim(str(spelled), agent="b")
    first.claim("own.py", agent="a", here=True)
    [held] = second.claim("own.py", agent="b", here=True)
    assert held["path"] == str(two / "own.py")
    assert str(two / "own.py") in first.claims()


@each_layout
@pytest.mark.parametrize(("started_in", "inner"), [(0, "."), (1, "."), (1, "sub")])
def test_all_checkouts_share_the_ledger_that_one_starts(bare, layout, started_in, inner):
    folders = [top / inner for top in layout(bare)]
    root = Ledger.init(folders[started_in], environ=bare.environ).root
    assert Ledger.init(folders[1 - started_in], environ=bare.environ).root == root
    assert_one_owner(bare, *folders)


@pytest.mark.parametrize("layout", [layouts.plain, layouts.bare_beside, layouts.separate_git_dir])
@pytest.mark.parametrize("kept_in", [0, 1])
def test_an_earlier_ledger_is_found_wherever_it_was_made(bare, layout, kept_in):
    folders = layout(bare)
    plant_ledger(bare, folders[kept_in])
    for folder in (folders[kept_in], folders[1 - kept_in]):
        assert Ledger.init(folder, environ=bare.environ).root == str(folders[kept_in])
    assert_one_owner(bare, *folders)


def test_an_earlier_ledger_in_the_bare_folder_is_found(bare):
    one, two = layouts.bare_around(bare)
    plant_ledger(bare, one.parent)
    assert open_in(bare, one).root == str(one.parent)
    assert_one_owner(bare, one, two)


@pytest.mark.parametrize("layout", layouts.SUBMODULES)
def test_a_submodule_is_part_of_its_superproject(bare, layout):
    one, two = layout(bare)
    Ledger.init(one.parent.parent, environ=bare.environ)
    assert_one_owner(bare, one, two)
    assert bare.run("check", "libs/lib/a.py", "--agent", "b", cwd=one.parent.parent, code=1)


def test_a_bare_repositorys_ledger_outlives_its_worktrees(bare):
    one, two = layouts.bare_beside(bare)
    bare.run("init", cwd=one)
    bare.run("claim", "a.py", "--agent", "a", cwd=one)
    bare.git("worktree", "remove", one, cwd=two)
    for folder in (two, two.parent / "repo.git"):
        refusal = bare.run("claim", "a.py", "--agent", "b", cwd=folder, env={"PATH": ""}, code=1)
        assert "claimed by a" in refusal.stderr


@pytest.mark.parametrize("layout", [layouts.plain, layouts.bare_beside])
def test_a_tracked_ledger_is_one_ledger(bare, layout):
    plant_ledger(bare, bare.root)
    (bare.folder / ".gitignore").unlink()
    one, two = layout(bare)
    assert (two / ".pi-ensemble/audit.jsonl").exists()
    assert_one_owner(bare, one, two)
    assert open_in(bare, layouts.add(bare, two, two.parent / "aaa")).root == str(one)


def test_a_work_tree_that_only_the_environment_names(bare):
    base = layouts.make_source(bare)
    (bare.root / ".git").rename(base / "store")
    two = layouts.add(bare, base / "store", base / "two")
    env = {"GIT_DIR": str(base / "store"), "GIT_WORK_TREE": str(bare.root)}
    bare.run("init", env=env)
    assert bare.json("claim", "sub", "--agent", "a", env=env)["branch"] == "main"
    assert "claimed by a" in bare.run("claim", "sub/b.py", "--agent", "b", cwd=two, code=1).stderr
    bare.run("check", two / "sub/b.py", "--agent", "b", code=1)


@pytest.mark.parametrize("layout", [layouts.plain, layouts.bare_beside])
def test_the_git_dir_that_a_hook_is_given_changes_nothing(bare, layout, monkeypatch):
    one, two = layout(bare)
    monkeypatch.setenv("GIT_DIR", bare.git("rev-parse", "--absolute-git-dir", cwd=two).strip())
    Ledger.init(two, environ=bare.environ)
    assert_one_owner(bare, one, two)


@pytest.mark.parametrize("name", ["back\\slash", "a\\..\\b", "what?", "[x] *"])
def test_an_odd_character_in_the_projects_path_changes_nothing(bare, name):
    bare.root = bare.root / name / "project"
    one, two = layouts.plain(bare)
    Ledger.init(one, environ=bare.environ)
    assert_one_owner(bare, one, two)
    assert open_in(bare, one).check(f"{one}/sub\\..\\a.py", agent="b")


def test_a_backslash_in_a_files_name_gives_it_one_owner(project, ledger):
    ledger.claim("odd\\name/a.py", agent="a")
    file = project.write("odd\\name/a.py")
    for spelled, cwd in [(file, project.root), ("a.py", file.parent)]:
        assert project.open(cwd=cwd).check(str(spelled), agent="b")


@pytest.mark.parametrize("value", ["plain", " a #b; ", 'q"uo\\te', "tab\there"])
def test_a_setting_reads_as_git_wrote_it(bare, value):
    bare.commit_all()
    bare.git("config", "core.hooksPath", value)
    bare.git("config", "other.hooksPath", "not this")
    folder = str(bare.root / ".git")
    assert Checkout(str(bare.root), folder, folder).read_setting("hookspath") == value
