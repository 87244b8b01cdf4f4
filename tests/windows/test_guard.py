"""The guard under Windows CPython."""

import pytest


@pytest.fixture
def held(windows):
    windows.write("lib/a.py", "one\n")
    windows.run("claim", "lib/a.py", "--agent", "pi")
    return windows


def test_an_edit_is_denied_however_its_path_is_spelled(held):
    session, inner = held.start_session(), held.spelled[3:].replace("\\", "/")
    paths = [f"{drive}{inner}/LIB/a.py" for drive in ("c:/", "/c/", "/mnt/c/", "/c:/")]
    for path in (rf"{held.spelled}\lib\a.py", *paths):
        assert session.use("Edit", file_path=path).kind == "deny", path
    assert session.use("Edit", file_path=rf"{held.spelled}\lib\b.py").kind == ""


def test_shell_commands_are_read_with_windows_paths(held):
    session, inner = held.start_session(), held.spelled[3:].replace("\\", "/")
    cases = [
        ("Bash", "echo x > lib/a.py", "deny"),
        ("Bash", f"cd '/c/{inner}' && rm -rf lib", "deny"),
        ("Bash", "rm lib/*.py", "deny"),
        ("Bash", "rm -rf .PI-ensemble", "ask"),
        ("Bash", "ensemble.exe release lib/a.py --force", "ask"),
        ("Bash", "echo x > lib/b.py 2> /dev/null", ""),
        ("PowerShell", rf"Remove-Item -Recurse -Force '{held.spelled}\Lib'", "deny"),
        ("PowerShell", r"'x' | Set-Content .\lib\a.py", "deny"),
        ("PowerShell", f"& '{held.wine.python}' -m ensemble claim lib --force", "ask"),
        ("PowerShell", r"Get-Content lib\a.py 2> $null", ""),
    ]
    heard = [(tool, line, session.use(tool, command=line).kind) for tool, line, _ in cases]
    assert heard == cases


def test_the_shell_of_codex_is_read_as_powershell(held):
    heard = held.start_session("codex").use("Bash", command=r"del lib\a.py")
    assert heard.kind == "deny"
    # The hint is quoted so that cmd.exe takes it too.
    [hint] = [line for line in heard.text.splitlines() if line.startswith("Ask:")]
    held.run_in_cmd(hint.removeprefix("Ask:").strip() + " --from codex")
    assert held.events()[-1]["body"] == "Can you release lib/a.py?"
