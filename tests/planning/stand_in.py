"""A `claude` that plays the faults which the real one rarely shows."""

import os
import sys

import pytest

SOURCE = """\
import json, os, sys, time
prompt, fault = sys.stdin.read(), os.environ.get("FAULT")
print("not json\\n[]")
if fault != "no-session":
    print(json.dumps({"type": "system", "subtype": "init", "session_id": "s1"}), flush=True)
host = os.getppid()
while fault == "hang" and os.getppid() == host and not os.path.exists("go-on"):
    time.sleep(0.05)
text = os.environ.get("SAY", "ok")
if fault != "no-result":
    print(json.dumps({"type": "result", "subtype": "success", "is_error": False, "result": text}))
sys.exit(fault == "exit")
"""


def install_stand_in(project):
    """With FAULT=hang it waits for a file named `go-on`, or until its relay has died."""
    if os.name != "posix":
        pytest.skip("needs POSIX: a script as a program")
    program = project.root.parent / "bin/claude"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}\n{SOURCE}")
    program.chmod(0o755)
    project.environ["PATH"] = f"{program.parent}{os.pathsep}{project.environ['PATH']}"
