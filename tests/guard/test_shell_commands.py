import pytest

from ensemble.guard.shell import UNRESOLVED, read_effects


@pytest.mark.parametrize(
    "program",
    [
        "ensemble",
        "./.venv/bin/ensemble",
        "python3.12 -I -X utf8 -m ensemble",
        "python -mensemble",
        "uvx --from pi-ensemble ensemble",
        "uvx pi-ensemble@latest",
        "uv run -q python -m ensemble",
        "uv tool run --from pi-ensemble ensemble",
        "pipx run --spec pi-ensemble ensemble",
        "true && timeout 5 ensemble",
    ],
)
def test_ensemble_is_found_however_it_is_started(program):
    (found,) = read_effects(f"{program} claim 'a b' --force 2>&1", "/p", None).invocations
    assert (found.argv, found.assignments, found.folder) == (["claim", "a b", "--force"], {}, "/p")


@pytest.mark.parametrize(
    ("command", "assignments"),
    [
        ("A=1 B='x y' ensemble", {"A": "1", "B": "x y"}),
        ("A=1 env A=2 ensemble", {"A": "2"}),
        ("export A=1; B=2; ensemble", {"A": "1"}),
        ("A=1; export A; B=2 bash -c ensemble", {"A": "1", "B": "2"}),
        ("(export A=1); export B=2; unset B; ensemble", {}),
        ("A=$(whoami) ensemble", {"A": UNRESOLVED}),
    ],
)
def test_an_invocation_carries_its_variables(command, assignments):
    (found,) = read_effects(command, "/p", None).invocations
    assert found.assignments == assignments


def test_an_unresolved_argument_keeps_its_place():
    (found,) = read_effects("cd d; x=$(ensemble send --from $ME pi hi)", "/p", None).invocations
    assert (found.argv, found.folder) == (["send", "--from", UNRESOLVED, "pi", "hi"], "/p/d")


@pytest.mark.parametrize(
    "command",
    [
        "echo ensemble claim",
        "which ensemble; command -v ensemble",
        "python -m pytest ensemble; python run.py -m ensemble",
        "cat <<EOF\nensemble claim a\nEOF",
        "uv add pi-ensemble",
    ],
)
def test_naming_ensemble_is_not_running_it(command):
    assert read_effects(command, "/p", None).invocations == []


@pytest.mark.parametrize(
    ("arguments", "pathspecs", "marks"),
    [
        ("reset HEAD~1 --hard", [], ""),
        ("restore -s HEAD a d/", ["/p/a", "/p/d"], ""),
        ("restore -SW .", ["/p"], ""),
        ("restore a $X", [], ""),
        ("restore :/", [], ""),
        ("checkout main -- a", ["/p/a"], ""),
        ("checkout .", ["/p"], ""),
        ("checkout HEAD a", ["/p/HEAD", "/p/a"], ""),
        ("checkout a", ["/p/a"], "ambiguous"),
        ("checkout -f main", [], ""),
        ("checkout -fb new main", [], ""),
        ("switch --discard-changes main", [], ""),
        ("stash", [], ""),
        ("stash -m list", [], ""),
        ("stash -- list", ["/p/list"], ""),
        ("stash push -um note a", ["/p/a"], "untracked"),
        ("stash save --all note", [], "untracked ignored"),
        ("clean -fd -e next", ["/p"], "untracked"),
        ("clean -fdx d", ["/p/d"], "untracked ignored"),
        ("clean -fX", ["/p"], "ignored"),
    ],
)
def test_git_commands_that_wipe_work_are_found(arguments, pathspecs, marks):
    (wipe,) = read_effects(f"git {arguments}", "/p", None).wipes
    assert (wipe.command, wipe.folder) == (arguments.split()[0], "/p")
    assert list(wipe.pathspecs) == pathspecs
    found = [mark for mark in ("untracked", "ignored", "ambiguous") if getattr(wipe, mark)]
    assert found == marks.split()


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "reset --soft HEAD~1",
        "reset a",
        "restore --staged a",
        "checkout -b new main",
        "checkout -",
        "checkout $BRANCH",
        "checkout main --",
        "switch -c fix",
        "stash list",
        "stash show -p",
        "clean -ndx",
        "clean -f --dry-run",
        "stash --help",
        "commit -m 'reset --hard'",
        "rebase --continue",
        "pull --no-autostash",
        "-c merge.autoStash=false merge main",
    ],
)
def test_other_git_commands_wipe_nothing(arguments):
    assert read_effects(f"git {arguments}", "/p", None).wipes == []


@pytest.mark.parametrize(
    ("start", "folder"),
    [
        ("cd a; git -C b -c x=y -C ../c", "/p/a/c"),
        ("git --work-tree=/w", "/w"),
        ("git -C $X", None),
    ],
)
def test_a_wipe_names_its_folder(start, folder):
    (wipe,) = read_effects(f"{start} reset --hard", "/p", None).wipes
    assert wipe.folder == folder


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ("pull -n --autostash", "pull --autostash"),
        ("-c rebase.autoStash=true rebase main", "rebase --autostash"),
        ("rebase --abort", "rebase --abort"),
        ("read-tree -u --reset HEAD", "read-tree"),
        ("checkout-index -af", "checkout-index"),
    ],
)
def test_less_obvious_wipes_are_found(arguments, command):
    (wipe,) = read_effects(f"git {arguments}", "/p", None).wipes
    assert (wipe.command, wipe.pathspecs, wipe.settings) == (command, (), ())


@pytest.mark.parametrize(
    ("command", "backticked"),
    [
        ('ensemble send pi "Never run `git reset --hard` here"', True),
        ("ensemble note 'Don't run `x` if it's late'", True),
        ("ensemble note --file - <<EOF\nuse `x`\nEOF", True),
        ('ensemble note "$(cat <<EOF\nuse `x`\nEOF\n)"', True),
        ('text="use `x`"; ensemble done msg_1 --body "$text"', True),
        ('echo "use `x`" | ensemble note --file -', True),
        ("ensemble note 'use `x`'", False),
        ('ensemble note "use \\`x\\` at $(date)"', False),
        ("ensemble note --file - <<'EOF'\nuse `x`\nEOF", False),
        ("ensemble note \"$(cat <<'EOF'\nuse `x`\nEOF\n)\"", False),
        ("echo `date`; ensemble note hi", False),
    ],
)
def test_backticks_that_would_run_are_found(command, backticked):
    (found,) = read_effects(command, "/p", None).invocations
    assert found.backticked == backticked
