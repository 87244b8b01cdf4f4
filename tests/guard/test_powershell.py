"""Reading PowerShell, and the paths of Windows in either shell."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensemble.guard.shell import only_looks, read_effects
from tests.guard.powershell_cases import CHANGES, LOOKS


def read(line, *, is_powershell=True):
    return read_effects(line, r"c:\proj", r"C:\Users\dev", is_powershell=is_powershell)


def list_writes(line, **options):
    return [write.path.removeprefix("C:/proj/") for write in read(line, **options).writes]


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("echo x > lib/a.py 2> /dev/null", ["lib/a.py"]),
        ("rm /c/proj/a /mnt/c/proj/b /cygdrive/c/proj/c 'c:\\proj\\d'", ["a", "b", "c", "d"]),
        ("cd /d/work && rm ../../a ~/b", ["D:/a", "C:/Users/dev/b"]),
        ("cd //server/share/x; rm a", ["//server/share/x/a"]),
        ("echo x > NUL", []),
        ("/c/Git/usr/bin/RM.EXE a", ["a"]),
        ("powershell.exe -NoProfile -Command 'del lib\\a.py'", ["lib/a.py"]),
        ("cmd //c 'rmdir /s /q lib'", ["lib"]),
    ],
)
def test_git_bash_names_windows_paths(line, paths):
    assert list_writes(line, is_powershell=False) == paths


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        (r"Remove-Item -Recurse -Force C:\Proj2\lib, .\a.py", ["C:/Proj2/lib", "a.py"]),
        (r"rm ~\a; rm $env:USERPROFILE\b", ["C:/Users/dev/a", "C:/Users/dev/b"]),
        (r"Set-Location D:\; ni a; cd \\server\share; ni b", ["D:/a", "//server/share/b"]),
        (r"ls | ? Length -gt 5 | Remove-Item; rm $unknown\a; rm $file.Name", []),
        (r"Remove-Item Env:\NAME; Remove-Item lib -Recurse -Include *.pyc", []),
        (r"cmd /c del /q lib\a.py; bash -c 'rm b.py'; sed -i s/a/b/ c", ["lib/a.py", "b.py", "c"]),
        (r"git.exe rm lib\a.py", ["lib/a.py"]),
    ],
)
def test_powershell_names_windows_paths(line, paths):
    assert list_writes(line) == paths


@pytest.mark.parametrize(
    "program",
    [
        "ensemble",
        "Ensemble.EXE",
        r".\.venv\Scripts\ensemble.exe",
        r"& 'C:\Program Files\Python\python.exe' -P -m ensemble",
        "py -3.11 -m ensemble",
        "uv run ensemble",
        "$result = ensemble",
    ],
)
def test_ensemble_is_known_however_it_is_started(program):
    [run] = read(f"$env:PI_ENSEMBLE_AGENT = 'human'; {program} claim 'a b' --force").invocations
    assert run.argv == ["claim", "a b", "--force"]
    assert run.assignments == {"PI_ENSEMBLE_AGENT": "human"}


def test_git_commands_are_read_as_in_any_shell():
    effects = read("if ($?) { git -C lib reset --hard }; git add -A && git commit -m @'\nx\n'@")
    assert [(wipe.command, wipe.folder) for wipe in effects.wipes] == [("reset", "C:/proj/lib")]
    assert effects.stagings[-1].options == ("-m", "x")


def test_a_backtick_is_an_escape_and_runs_nothing():
    [run] = read('ensemble note "one`ntwo"').invocations
    assert (run.argv, run.backticked) == (["note", "one\ntwo"], False)


def test_only_a_line_that_surely_writes_nothing_looks():
    others = [
        "ls | sort -o a",
        "git diff --output=a",
        "git @more",
        "git log --% x",
        r".\ls",
        "iex x",
    ]
    others += ["echo $file.Delete()", "${C:a} = 1", 'echo "$(rm a)"', "ls & rm a", "echo `rm a`"]
    lines = [*CHANGES, *others, *LOOKS]
    assert [line for line in lines if only_looks(line, is_powershell=True)] == LOOKS


PIECES = [*"(){}'\"`$@,;|&<>#=\n\\~*. ", "rm ", "$a", "@'\n", '@"\n', "-r", "iex ", "cd ", "mv "]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_text_makes_the_reader_fail(line):
    assert all(write.path.startswith(("C:/", "//")) for write in read(line).writes)
    assert not (only_looks(line, is_powershell=True) and read(line).writes)


@pytest.mark.parametrize("piece", ["(", "{", '"$(', '@"\n', "if () {} a ", "iex ", "$a=$a,$a;"])
def test_a_long_line_is_read_to_its_end(piece):
    assert list_writes("rm a; $a = 'b'; " + piece * 5000) == ["a"]


@pytest.mark.parametrize("runtime", ["claude", "pi"])
def test_the_powershell_tools_are_guarded(project, sessions, runtime):
    project.write("lib/a.py")
    project.run("claim", "lib/a.py", "--agent", "peer")
    session = sessions.start(runtime)

    def run(command):
        given = {"command": command}
        if runtime == "pi":
            return session.fire("PreToolUse", toolName="powershell", input=given).kind
        return session.fire("PreToolUse", tool_name="PowerShell", tool_input=given).kind

    assert run(r"Get-Content lib\a.py") == ""
    assert run(r"Set-Content lib\a.py x") == "deny"
    assert run("& ensemble.exe claim lib --force") == "ask"
