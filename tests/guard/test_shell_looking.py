"""A line that only looks pays no scan, so no writer may pass for one."""

import subprocess

import pytest

from ensemble.core.frozen import replace
from ensemble.guard.reach import read_reach
from ensemble.guard.shell import only_looks
from ensemble.sessions.signals import BEFORE_TOOL, HookEvent
from ensemble.work.reach import Reach
from tests.guard.test_shell_against_bash import bash, contents
from tests.systems import needs_posix

pytestmark = needs_posix("bash and its tools")


@pytest.fixture
def folder(tmp_path):
    bash(
        "git init -qb main; git config user.name test; git config user.email test@example.invalid;"
        "printf 'two\\none\\n' > a; mkdir bin; printf '#!/bin/sh\\ntouch made\\n' > bin/ls;"
        "chmod +x bin/ls; git add .; git commit -qm start; echo three >> a",
        tmp_path,
    )
    return tmp_path


def changes_files(command, folder):
    def look():
        return {name: data for name, data in contents(folder).items() if "/.git/" not in name}

    before = look()
    try:
        bash(command, folder)
    except subprocess.CalledProcessError:
        pass
    return look() != before


def test_lines_that_only_look_are_known(folder):
    for command in [
        "ls -la && cat a | head -5 2>/dev/null; echo done >&2",
        "sed -n '1,20p' a; sed -n '/one/,/two/p' a; sed 's/one/new/g' a",
        "git -C . --no-pager log --oneline -5; git status -sb; git diff HEAD -- a",
        "git branch -a; git branch --list 'm*'; git stash list; git worktree list",
        'for f in a bin/*; do echo "$f: $(wc -l < $f)"; done',
        "find . -name '*.py' | xargs grep -n x | sort -u | uniq -c",
        "if [ -f a ]; then /usr/bin/grep -c o a; else echo $((1 + 2)) ${HOME}; fi",
        "LC_ALL=C GIT_PAGER=cat timeout 5 bash -c 'git show'",
        "awk -F: '{print $1}' a; command -v make",
        "cat <<'EOF'\n$(touch made)\nEOF",
    ]:
        assert only_looks(command), command
        assert not changes_files(command, folder), command


def test_no_writer_passes_for_one(folder):
    for command in [
        *["ls > made", "echo x >> $PWD/a", "{ ls; } > made", "for f in a; do ls; done > made"],
        *["bin/ls", "PATH=bin:$PATH; ls", "ls() { touch made; }; ls", "ls & touch made; wait"],
        *["echo $(touch made)", "echo `touch made`", "cat <(touch made)", "x=($(touch made))"],
        *["echo ${x:-$(touch made)}", "echo $(( $(touch made) 1 ))", "((touch made); (ls))"],
        *["((touch made) )", "cat <<EOF\n$(touch made)\nEOF", "[[ $(touch made) ]]"],
        *["sed -n 'w made' a", "sed 's/o/0/w made' a", "sed -n '/o/w made' a", "sed -ni 1p a"],
        *["sed --in-pl s/two/2/ a", "sed -n -e p -e 'w made' a", "sed '1e touch made' a"],
        *["sort -o made a", "sort -ro made a", "sort --out=made a", "sort {-o,made} a"],
        *["uniq a made", "awk '{print > \"made\"}' a", "awk 'BEGIN {system(\"touch made\")}'"],
        *["find . -name a -fprint made", "find a -exec touch made ';'", "echo made | xargs touch"],
        *["o=-o; sort $o made a", "if true; then c=touch; else c=ls; fi; $c made"],
        *["git diff --output=made", "git -c alias.x='!touch made' x", "timeout 5 touch made"],
        *["GIT_EXTERNAL_DIFF=bin/ls git diff", "bash -c 'touch made'", "echo touch made | sh"],
        *["set -- 1; for f do touch made; done", "case a in a) touch made;; esac"],
        "echo " + "$(echo " * 20 + "$(touch made)" + ")" * 20,
        "git stash",
    ]:
        (folder / "made").unlink(missing_ok=True)
        assert changes_files(command, folder), command
        assert not only_looks(command), command


@pytest.mark.parametrize(
    "command",
    [
        "git commit -m x",
        "git switch b",
        "git branch -m b",
        "ensemble undo chg_1",
        "gh pr checkout 1",
    ],
)
def test_moving_the_branch_or_undoing_is_no_look(command):
    assert not only_looks(command)


def test_a_command_names_what_it_writes_and_where_it_runs(folder):
    event = HookEvent(BEFORE_TOOL, "PreToolUse", "session", str(folder), {})
    assert read_reach(replace(event, command="sed -n 1,5p a")) == Reach(is_harmless=True)
    reach = read_reach(replace(event, command="cd bin; rm *; git -C ../.. pull"))
    assert reach == Reach((f"{folder}/bin/ls",), (f"{folder}/bin", str(folder.parent)))
