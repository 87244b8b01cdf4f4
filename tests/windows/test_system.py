"""Processes, children, the time limit and files, under Windows CPython."""

import json
import subprocess

import pytest

from tests.support import REPOSITORY

BOOT_KEY = r"SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters"
# Stands in for a runtime: it runs a hook through cmd.exe, and lives until its input ends.
RUNTIME = """
import subprocess, sys
event = sys.argv[1].encode()
done = subprocess.run("ensemble hook codex", shell=True, input=event, capture_output=True)
print(repr(done.stdout + done.stderr), flush=True)
sys.stdin.read()
"""


def boot(windows, number):
    """Wine does not count its boots, so the test does."""
    words = ("reg", "add", rf"HKLM\{BOOT_KEY}", "/v", "BootId", "/t", "REG_DWORD", "/f", "/d")
    windows.wine.run(*words, str(number), cwd=windows.root)


def start_runtime(windows, *words):
    event = windows.start_session("codex").spell_event("SessionStart", source="startup")
    return subprocess.Popen(
        ["wine", windows.wine.python, "-c", RUNTIME, event, *words],
        cwd=windows.root,
        env=windows.environ,
        text=True,
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
    )


@pytest.mark.parametrize("name", ["processes", "children", "files"])
def test_the_quick_suites_tests_of_the_system_pass(windows, name):
    boot(windows, 1)
    # They run from a copy, so that `ensemble` is the installed wheel.
    shared = ("__init__", "systems", "support", "in_process", "system/__init__", "system/support")
    for path in (*shared, f"system/test_{name}"):
        windows.write(f"tests/{path}.py", (REPOSITORY / f"tests/{path}.py").read_text("utf-8"))
    options = ("-q", "--tb=short", "--capture=sys", "-p", "no:faulthandler", "--basetemp=temp")
    done = windows.run_python("-m", "pytest", *options, code=None, timeout=900)
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout + done.stderr


def test_a_session_lives_as_long_as_its_runtime_and_a_one_shot_run_takes_no_name(windows):
    def greet(*words):
        with start_runtime(windows, *words) as runtime:
            return runtime.stdout.readline()

    with start_runtime(windows) as first:
        assert "You are codex " in first.stdout.readline()
        assert "You are codex-2 " in greet()
    greet("exec")
    names = [json.loads(one.read_text())["agent"] for one in windows.folder.glob("sessions/*.json")]
    assert sum(name.startswith("codex-run-") for name in names) == 1, names
    assert "You are codex " in greet()


def test_a_hook_whose_input_never_ends_gives_up_and_says_so(windows):
    with windows.start("hook", "claude", env={"KEEP_TIME_LIMIT": "1"}) as hook:
        assert hook.wait(120) == 0
    assert "no answer after" in windows.read("failure.other.claude")


def test_a_view_that_a_power_cut_emptied_is_rebuilt_after_the_reboot(windows):
    boot(windows, 2)
    windows.run("note", "before the cut")
    (windows.folder / "blackboard.md").write_bytes(b"")
    boot(windows, 3)
    windows.run("note", "after it")
    assert "before the cut" in windows.read("blackboard.md")
