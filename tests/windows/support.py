"""Running Windows programs under Wine, and PowerShell 7 for Linux."""

import json
import os
import subprocess
import uuid
from pathlib import Path

from tests.hooks.support import read_reply
from tests.support import REPOSITORY, Project

CACHE = Path(os.environ.get("ENSEMBLE_WINDOWS_DIR") or REPOSITORY / ".cache" / "windows").resolve()
TOOLS = CACHE / "tools"
# Gives cmd.exe its line as Node does, untouched by the rules for an argument.
_THROUGH_CMD = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1], shell=True))"


def run_powershell(script, cwd, environ, stdin=""):
    own = {
        "DOTNET_ROOT": str(TOOLS / "lib" / "dotnet"),
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
        "PATH": os.pathsep.join([environ["PATH"], str(TOOLS / "bin"), str(TOOLS / "lib/dotnet")]),
    }
    words = [TOOLS / "bin" / "pwsh", "-NoProfile", "-NonInteractive", "-Command", script]
    return subprocess.run(
        words, cwd=cwd, env=environ | own, input=stdin, capture_output=True, text=True, timeout=120
    )


class Wine:
    def __init__(self):
        self.environ = {
            "PATH": os.environ["PATH"],
            "HOME": str(CACHE / "home"),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(CACHE / "prefix"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        }

    def use(self, top):
        self.top, folder = top, self.spell(top / "Python (3)")
        self.python, self.ensemble = rf"{folder}\python.exe", rf"{folder}\Scripts\ensemble.exe"
        self.environ["WINEPATH"] = rf"{folder};{folder}\Library\bin;{folder}\Scripts"

    @staticmethod
    def spell(path):
        drive = CACHE / "prefix" / "drive_c"
        spelled = f"C:/{path.relative_to(drive)}" if path.is_relative_to(drive) else f"Z:{path}"
        return spelled.replace("/", "\\")

    def run(self, *words, cwd, env=None, stdin="", code=0, timeout=180):
        # Under Wine, Python fails on a stream that is not a pipe.
        done = subprocess.run(
            ["wine", *words],
            cwd=cwd,
            env=self.environ | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert code in (None, done.returncode), done
        return done


class WindowsProject(Project):
    def __init__(self, wine, root):
        super().__init__(root, root)
        self.wine, self.environ, self.spelled = wine, wine.environ, wine.spell(root)

    def start(self, *words, cwd=None, env=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            ["wine", self.wine.ensemble, *map(str, words)],
            cwd=cwd or self.root,
            env=self.environ | (env or {}),
            **{**pipes, "encoding": "utf-8", **options},
        )

    def run_python(self, *words, **options):
        return self.wine.run(self.wine.python, *words, cwd=self.root, **options)

    def run_in_cmd(self, line, **options):
        return self.run_python("-I", "-c", _THROUGH_CMD, line, **options)

    def start_session(self, runtime="claude"):
        return WindowsSession(self, runtime)


class WindowsSession:
    """A session of a runtime whose events have the form of Claude Code's."""

    def __init__(self, project, runtime):
        self.project, self.runtime, self.id = project, runtime, str(uuid.uuid4())

    def spell_event(self, name, **fields):
        known = {"session_id": self.id, "cwd": self.project.spelled, "hook_event_name": name}
        return json.dumps(known | fields)

    def fire(self, name, **fields):
        stdin = self.spell_event(name, **fields)
        return read_reply(self.project.run("hook", self.runtime, stdin=stdin, code=None))

    def use(self, tool, name="PreToolUse", call="", **tool_input):
        call = call or str(uuid.uuid4())
        return self.fire(name, tool_name=tool, tool_input=tool_input, tool_use_id=call)
