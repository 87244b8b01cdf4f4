"""Run commands in a real bash, and compare what changed with what was predicted."""

import glob
import os
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble.guard.shell import read_effects
from tests.systems import needs_linux

pytestmark = needs_linux("GNU's tools")


def contents(root):
    return {str(path): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def bash(command, folder):
    env = {"PATH": os.defpath, "HOME": str(folder)}
    return subprocess.check_output(["bash", "-c", command], cwd=folder, env=env, input=b"")


@pytest.mark.parametrize(
    "command",
    [
        "cat a.txt | tee 'x y' d/z > ~/out 2>&1",
        "cd d && sed -i s/old/new/ c.txt ../a.txt; cd -; truncate -s 0 b.txt",
        "perl -pi -e 's/old/new/' *.txt",
        "cp *.txt d; cp a.txt copy; install -m 600 -t d a.txt",
        "mv a.{txt,md}; mv b.txt d/",
        "rm -r d; dd if=a.txt of=copy status=none; ln b.txt link",
        "(cd d; touch in); touch out; cd d | true; touch out2",
        "cat > note <<EOF\nrm a.txt\n$(rm b.txt)\nEOF\ncat <<'EOF'\n$(rm a.txt)\nEOF",
        "[[ b > a ]] && echo $((2 > 1)) '> no' > yes # > never",
        'f="x y"; touch $f "$f"; env -C d timeout 9 sh -c "touch \'$f\'"',
        "for f in a.txt b.txt; do sed -i s/old/new/ $f; done",
        'for f in *.txt; do echo new >> "$f"; done; touch after',
        "for d in . d\ndo\n for n in 1 2; do while read x; do :; done; touch $d/$n; done\ndone",
        'for f in "x y" {p,q}; do if true; then touch "$f"; fi; done > log',
        'echo "`touch one`" $(case x in x) touch two;; esac) > three',
    ],
)
def test_the_prediction_is_what_bash_changes(tmp_path, command):
    root = tmp_path / "[a] project"
    (root / "d").mkdir(parents=True)
    for name in ("a.txt", "b.txt", "d/c.txt"):
        (root / name).write_text("old\n")
    before = contents(root)
    predicted = set()
    for write in read_effects(command, str(root), str(root)).writes:
        for path in write.targets(os.path.isdir, glob.glob):
            inside = {name for name in before if write.recursive and name.startswith(path + "/")}
            predicted |= inside or {path}
    bash(command, root)
    after = contents(root)
    assert predicted == {name for name in before | after if before.get(name) != after.get(name)}


WORD_PIECES = [
    "a",
    "-",
    " ",
    "' b'",
    '"c "',
    '"\\"\\q"',
    "\\ ",
    "''",
    "$'\\t'",
    "$v",
    '"$v"',
    "\\\n",
]


@settings(max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(WORD_PIECES)).map("".join))
def test_words_are_split_as_bash_splits_them(words):
    words = words.replace("$v", "${v}")
    printed = bash(f"v='1 2'; printf '%s\\0' first {words}", "/")
    (found,) = read_effects(f"v='1 2'; ensemble first {words}", "/", None).invocations
    assert found.argv == printed.decode().split("\0")[:-1]


@given(st.lists(st.text(st.characters(exclude_characters="\0"))))
def test_quoted_arguments_come_back_unchanged(argv):
    effects = read_effects(shlex.join(["ensemble", *argv]), "/p", None)
    assert [found.argv for found in effects.invocations] == [argv]
    assert effects.writes == []


@pytest.mark.parametrize(
    "arguments",
    [
        *["reset --hard", "reset", "restore tracked", "restore --staged tracked", "checkout ."],
        *["checkout -f main", "checkout -b new", "switch --discard-changes main", "switch -c new"],
        *["stash", "stash -u", "stash --all", "stash list", "stash create"],
        *["clean -f", "clean -fx", "clean -fX", "clean -nx"],
    ],
)
def test_the_prediction_is_what_git_wipes(tmp_path, arguments):
    bash(
        "git init -qb main; git config user.name test; git config user.email test@example.invalid;"
        "echo ignored > .gitignore; touch tracked; git add .; git commit -qm start;"
        "echo work | tee tracked untracked ignored",
        tmp_path,
    )
    wipes = read_effects(f"git {arguments}", str(tmp_path), None).wipes
    predicted = {kind for wipe in wipes for kind in ("untracked", "ignored") if getattr(wipe, kind)}
    predicted |= {"tracked" for wipe in wipes if wipe.command != "clean"}
    bash(f"git {arguments}", tmp_path)
    after = contents(tmp_path)
    kinds = ("tracked", "untracked", "ignored")
    assert predicted == {kind for kind in kinds if not after.get(str(tmp_path / kind))}
