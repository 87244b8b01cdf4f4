"""The ways in which git lets a repository have two checkouts. Each holds `a.py` and `sub/b.py`."""

import shutil


def make_source(project):
    project.write("a.py", "old\n")
    project.write("sub/b.py", "old\n")
    project.commit_all()
    return project.root.parent


def add(project, repository, folder, *options):
    project.git("worktree", "add", "-q", *options, "-b", folder.name, folder, cwd=repository)
    return folder


def plain(project):
    base = make_source(project)
    return project.root, add(project, project.root, base / "two")


def _clone_bare(project, name, holder):
    base = make_source(project)
    project.git("clone", "-q", "--bare", project.root, base / name)
    return tuple(add(project, base / name, base / holder / one) for one in ("one", "two"))


def bare_beside(project):
    return _clone_bare(project, "repo.git", ".")


def bare_around(project):
    return _clone_bare(project, "repo.git", "repo.git")


def bare_named_dot_git(project):
    return _clone_bare(project, "holder/.git", "holder")


def dot_bare(project):
    one, _ = _clone_bare(project, "holder/.bare", "holder")
    (one.parent / ".git").write_text("gitdir: ./.bare\n")
    return one, add(project, one, one.parent.parent / "outside")


def separate_git_dir(project):
    base = make_source(project)
    project.git("init", "-q", "--separate-git-dir", base / "store")
    return project.root, add(project, project.root, base / "two")


def linked_git_dir(project):
    base = make_source(project)
    (project.root / ".git").rename(base / "store")
    (project.root / ".git").symlink_to(base / "store")
    return project.root, add(project, project.root, base / "two")


def core_worktree(project):
    base = make_source(project)
    (project.root / ".git").rename(base / "store")
    project.git("--git-dir", base / "store", "config", "core.worktree", "../project")
    return project.root, add(project, base / "store", base / "two")


def _add_submodule(project):
    base = make_source(project)
    outer = base / "outer"
    project.git("init", "-q", outer)
    project.git("config", "--global", "protocol.file.allow", "always")
    project.git("submodule", "add", "-q", project.root, "libs/lib", cwd=outer)
    project.git("commit", "-q", "-m", "add", cwd=outer)
    return outer


def worktree_of_submodule(project):
    outer = _add_submodule(project)
    return outer / "libs/lib", add(project, outer / "libs/lib", outer.parent / "two")


def submodule_in_worktree(project):
    outer = _add_submodule(project)
    two = add(project, outer, outer.parent / "two")
    project.git("submodule", "update", "-q", "--init", cwd=two)
    return outer / "libs/lib", two / "libs/lib"


def plant_ledger(project, folder):
    """Leave a ledger in exactly this folder, as the Node tool or an earlier release would."""
    scratch = project.root.parent / "scratch"
    scratch.mkdir()
    project.run("init", "--agent", "pi", cwd=scratch)
    project.run("note", f"kept in {folder.name}", "--agent", "pi", cwd=scratch)
    shutil.move(scratch / ".pi-ensemble", folder)
    scratch.rmdir()


SUBMODULES = [worktree_of_submodule, submodule_in_worktree]
BARE = [bare_beside, bare_around, bare_named_dot_git, dot_bare]
LAYOUTS = [plain, *BARE, separate_git_dir, linked_git_dir, core_worktree, *SUBMODULES]
