import re
import shlex
import subprocess
from pathlib import Path

from tests.support import COMMAND

AGENT = {"PI_ENSEMBLE_AGENT": "codex"}


def snapshot(project):
    """Everything in the project and the home folder, but for the ledger."""
    return {
        path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in project.root.parent.rglob("*")
        if ".pi-ensemble" not in path.parts and path.name != "index"
    }


def list_warnings(project, **options):
    """What `doctor` warns of, but for hooks that have had no occasion to fire."""
    checks = project.json("doctor", **options)["checks"]
    warnings = {one["name"]: one["message"] for one in checks if one["status"] in ("warn", "fail")}
    return {name: text for name, text in warnings.items() if "never fired" not in text}


def commit(project, cwd=None, env=AGENT):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(
        ["git", *identity, "commit", "--all", "--allow-empty", "-m", "change"],
        cwd=cwd or project.root,
        env={**project.environ, **env},
        capture_output=True,
        text=True,
    )


def is_commit_refused(project, folder=None):
    """Have an agent commit a change to `a.py`, which `peer` is to hold."""
    file = Path(folder or project.root, "a.py")
    file.write_text(file.read_text() + "more\n")
    done = commit(project, folder)
    project.git("checkout", "-q", "HEAD", "a.py", cwd=folder)
    return done.returncode == 1 and (done.stdout + done.stderr).count("claimed by peer") == 1


def write_program(project, path, text):
    file = project.write(path, text)
    file.chmod(0o750)
    return file


def run_fix(project, message):
    """Run the command with which a message ends."""
    command = re.sub("^ensemble", shlex.join(COMMAND), message.rpartition(": ")[2])
    subprocess.run(command, shell=True, cwd=project.root, env=project.environ, check=True)
