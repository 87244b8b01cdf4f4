import json
import subprocess

import pytest

from ensemble.install.json_entries import read_hook_program
from ensemble.install.site import spell_windows_hook
from ensemble.system.paths import match_case, read_windows_path
from ensemble.system.quoting import quote_hint

NAMESAKE = "raise SystemExit('the wrong ensemble')\n"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((f"{drive}/a b/c", "C:/a b/c") for drive in ("c:", "/c", "/mnt/c", "/cygdrive/c", "/c:")),
        (r"\\?\c:\a", "C:/a"),
        (r"\\?\UNC\server\share\a", "//server/share/a"),
        (r"\\server\share", "//server/share"),
        ("/d", "D:/"),
        (r"\c\a", "/c/a"),
        *((same, same) for same in ("/mnt/data/a", "/1/a", "c/a", "/", "")),
    ],
)
def test_each_spelling_of_a_drive_is_read(typed, meant):
    assert read_windows_path(typed) == meant


def test_a_path_takes_the_letter_case_of_the_disk(bare):
    bare.write("Lib/Parser.py")
    assert match_case(str(bare.root), "lib/PARSER.py") == "Lib/Parser.py"
    assert match_case(str(bare.root), "LIB/New/*.PY") == "Lib/New/*.PY"


@pytest.mark.parametrize("runtime", ["claude", "codex", "gemini", "cursor"])
@pytest.mark.parametrize("folder", ["plain", "Zoë O'Brien & Söhne (x86)", "$a `b O’Neil"])
@pytest.mark.parametrize("start", ["C:", r"\\server\share"])
def test_a_hook_for_windows_is_known_again(runtime, folder, start):
    for name, *more in (["ensemble.exe"], ["python.exe", "-P", "-m", "ensemble"]):
        program = rf"{start}\{folder}\{name}"
        found = read_hook_program(spell_windows_hook([program, *more, "hook", runtime]))
        assert read_windows_path(found) == read_windows_path(program)


def test_a_hint_for_windows_has_the_quotes_that_all_its_shells_take():
    words = ["lib/a.py", r"C:\my lib", "it's", "$5"]
    quoted = [quote_hint(word, for_windows=True) for word in words]
    assert quoted == ["lib/a.py", r'"C:\my lib"', '"it\'s"', "'$5'"]


def test_a_projects_own_module_never_runs_in_ensembles_place(project):
    project.commit_all()
    project.run("install", "codex", "git")
    project.write("ensemble.py", NAMESAKE)
    hooks = json.loads((project.root / ".codex/hooks.json").read_text("utf-8"))["hooks"]
    event = {"session_id": "one", "cwd": str(project.root), "hook_event_name": "SessionStart"}
    done = subprocess.run(
        hooks["SessionStart"][0]["hooks"][0]["command"],
        shell=True,
        cwd=project.root,
        env=project.environ,
        input=json.dumps(event).encode(),
        capture_output=True,
    )
    assert b"You are codex" in done.stdout, done
    project.git("commit", "--allow-empty", "-m", "passes the hook")
