"""The README's first steps: a tool installer, `ensemble install`, an overwrite and its undo."""

import json
import os
import re
import subprocess
import sys
import uuid

import pytest

from tests.hooks.support import find_helpers
from tests.support import REPOSITORY, wait_until

INSTALLERS = {
    "uv": ["tool", "install", "--python", sys.executable],
    "pipx": ["install"],
}


def install_tool(project, folder, installer):
    """The installer keeps this machine's settings for its package index, and nothing else."""
    subprocess.run([sys.executable, "-m", "venv", folder / "installer"], check=True)
    subprocess.run([folder / "installer/bin/pip", "install", "-q", installer], check=True)
    places = {"UV_TOOL_DIR": "tools", "UV_TOOL_BIN_DIR": "bin", "UV_CACHE_DIR": "cache"}
    places |= {"PIPX_HOME": "tools", "PIPX_BIN_DIR": "bin", "PIPX_MAN_DIR": "man"}
    environ = os.environ | {name: str(folder / place) for name, place in places.items()}
    program = folder / "installer/bin" / installer
    subprocess.run([program, *INSTALLERS[installer], "."], cwd=REPOSITORY, env=environ, check=True)
    del project.environ["PYTHONPATH"]
    project.environ["PATH"] = f"{folder / 'bin'}:/usr/bin:/bin"


@pytest.mark.parametrize("installer", INSTALLERS)
def test_an_overwrite_is_caught_and_undone(bare, tmp_path, installer):
    def shell(line, **options):
        options = {"cwd": bare.root, "env": bare.environ, "text": True, **options}
        return subprocess.run(line, shell=True, check=True, capture_output=True, **options).stdout

    def fire(session, name, **fields):
        settings = json.loads((bare.root / ".claude/settings.local.json").read_text())
        [hook] = settings["hooks"][name][0]["hooks"]
        event = {"session_id": session, "cwd": str(bare.root), "hook_event_name": name, **fields}
        return shell(hook["command"], input=json.dumps(event))

    def run_tool(session, command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        fire(session, "PreToolUse", **call)
        shell(command)
        return fire(session, "PostToolUse", **call)

    install_tool(bare, tmp_path, installer)
    settings = bare.write("settings.py", "PORT = 8080\n")
    bare.write("generate.sh", "echo 'PORT = 8080' > settings.py\n")
    bare.commit_all()
    shell("ensemble install claude")
    coder, builder = sessions = [str(uuid.uuid4()) for _ in range(2)]
    try:
        for session in sessions:
            fire(session, "SessionStart")
            wait_until(lambda id=session: find_helpers(f"--stay={id}"))
        run_tool(coder, "echo 'TIMEOUT = 30' >> settings.py")
        fire(coder, "Stop")
        told = run_tool(builder, "sh generate.sh")
    finally:
        for session in sessions:
            fire(session, "SessionEnd")
    assert "TIMEOUT" not in settings.read_text()
    shell(re.search(r"ensemble undo chg_\w+", told)[0])
    assert settings.read_text() == "PORT = 8080\nTIMEOUT = 30\n"
