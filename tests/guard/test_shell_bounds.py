import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ensemble
from ensemble.guard.shell import read_effects
from ensemble.guard.shell.limits import NESTING_MAX, PATH_CHARS_MAX, VARIABLES_MAX

SYNTAX = [*" \n\t;&|()<>{}[]\\'\"`$#~*=,-/.\0", "$(", "${", "<<", "<<-", "((", "[[ ", " ]]", "$'"]
WORDS = """rm cp mv ln sed perl dd git cd pushd popd bash eval env uv run timeout python ensemble
in do done commit add worktree pull
export unset for case esac function checkout stash clean apply_patch cat -c -i -t -C -m -- a a= $a
HOME of="""
PIECES = st.sampled_from(SYNTAX) | st.sampled_from([f" {word} " for word in WORDS.split()])


@settings(max_examples=1000, deadline=None)
@given(st.lists(PIECES | st.text(max_size=3), max_size=40).map("".join))
def test_any_text_gives_only_absolute_paths(command):
    effects = read_effects(command, "/p", "/home/u")
    paths = [write.path for write in effects.writes]
    paths += [path for wipe in effects.wipes for path in wipe.pathspecs]
    for path in paths:
        assert path.startswith("/") and "\0" not in path and ".." not in path.split("/")


def count_calls(command):
    calls = 0

    def count(frame, event, argument):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        effects = read_effects(command, "/p", "/home/u")
    finally:
        sys.setprofile(None)
    assert effects.writes[0].path == "/p/first"
    return calls


@pytest.mark.parametrize(
    "piece",
    [
        *[
            "( ",
            "$(",
            '"$(',
            "<(",
            "`",
            "${",
            "{a,b}",
            "eval ",
            "env ",
            "cd " + "a" * 40 + ";",
            "a=$a$a.;",
        ],
        *["bash <<E\n", "cat <<E\n$(", "x='eval $x;eval $x';eval $x;", "export a=1;ensemble;"],
        *["for a in 1 2;do :;done;", "for a in 1 2;do "],
    ],
)
def test_work_grows_no_faster_than_the_text(piece):
    short, long = (count_calls("rm first;" + piece * count) for count in (500, 2000))
    assert long < 4.5 * short


def test_nested_loops_do_not_multiply_the_work():
    short, long = (
        count_calls(
            "rm first;" + "for a in 1 2 3 4 5 6 7 8;do " * depth + "rm $a;" + "done;" * depth
        )
        for depth in (6, 12)
    )
    assert long < 2 * short


@pytest.mark.parametrize(("extra", "found"), [(0, 1), (1, 0)])
def test_limits_hold_at_their_edge(extra, found):
    commands = [
        "eval " * (NESTING_MAX + extra) + "rm a",
        "env " * (NESTING_MAX + extra) + "rm a",
        "rm /" + "a" * (PATH_CHARS_MAX - 1 + extra),
        # HOME, PWD and OLDPWD count too.
        "".join(f"v{number}=1;" for number in range(VARIABLES_MAX - 4 + extra)) + "f=a; rm $f",
    ]
    assert [len(read_effects(each, "/p", None).writes) for each in commands] == [found] * 4


def test_the_parsers_import_nothing_heavy():
    code = (
        "import os, sys, __future__, ensemble.core; before = set(sys.modules)\n"
        "import ensemble.guard.shell; print(*set(sys.modules) - before)"
    )
    checkout = Path(ensemble.__file__).parent.parent
    loaded = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=checkout, text=True)
    assert {name.partition(".")[0] for name in loaded.split()} <= {"ensemble", "ntpath"}
