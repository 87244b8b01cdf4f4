"""A throwaway home and git project, and the clean environment that programs get there."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from . import processes
from .model import Model

T = TypeVar("T")

CHECKOUT = Path(__file__).resolve().parents[3]
RUNTIMES = Path(os.environ.get("ENSEMBLE_RUNTIMES_DIR") or CHECKOUT / ".cache/runtimes").resolve()
# Not /tmp: Codex's sandbox may write anywhere there, and Codex sets up no helpers in such a HOME.
# Not the checkout: the runtimes would find its instructions and ledger by looking upward.
SCRATCH = "/var/tmp"
TIMEOUT_SECONDS = 120
SYSTEM_PROGRAMS = ("node", "git", "tmux", "bwrap", "socat")


class Workspace:
    def __init__(self, model: Model, project_name: str = "project") -> None:
        processes.adopt_orphans()
        self._spared = frozenset(processes.descendants())
        self.model = model
        self.root = Path(tempfile.mkdtemp(prefix="ens-", dir=SCRATCH)).resolve()
        self.home = self.root / "home"
        self.project = self.root / project_name
        self.bin = self.root / "bin"
        for folder in (self.home, self.project, self.bin, self.root / "tmp"):
            folder.mkdir()
        self.env = self._clean_environment()
        self._add_programs()
        (self.home / ".gitconfig").write_text(
            "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        )
        self.run("git", "init", "--quiet")
        self.run("git", "commit", "--quiet", "--allow-empty", "--message", "Start")

    def _clean_environment(self) -> dict[str, str]:
        folders = [self.bin, RUNTIMES / "node_modules/.bin", "/usr/bin", "/bin"]
        env = {
            "PATH": os.pathsep.join(map(str, folders)),
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "USER": "dev",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "DO_NOT_TRACK": "1",
        }
        # Whatever a runtime would still send elsewhere ends in `model.refused`.
        proxies = {"http_proxy": self.model.url, "https_proxy": self.model.url}
        for name, value in {**proxies, "no_proxy": "127.0.0.1"}.items():
            env[name] = env[name.upper()] = value
        return env

    def _add_programs(self) -> None:
        search = os.pathsep.join([str(RUNTIMES / "node/bin"), os.environ.get("PATH", os.defpath)])
        for name in SYSTEM_PROGRAMS:
            found = shutil.which(name, path=search)
            assert found, f"{name} is not installed: run tests/runtimes/setup.sh"
            (self.bin / name).symlink_to(found)
        launcher = self.bin / "ensemble"
        launcher.write_text(
            f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {str(CHECKOUT)!r})\n"
            "from ensemble.cli.main import main\nsys.exit(main())\n"
        )
        launcher.chmod(0o755)
        # A login shell resets PATH from /etc/profile.
        (self.home / ".profile").write_text(f"export PATH={shlex.quote(self.env['PATH'])}\n")

    def run(
        self,
        *argv: str | Path,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        check: bool = True,
        timeout: float = TIMEOUT_SECONDS,
    ) -> subprocess.CompletedProcess[str]:
        """Run a program to its end with stdin closed; `env` adds to the clean environment."""
        cwd = cwd or self.project
        # Files, not pipes: a daemon that inherits a pipe would keep it open.
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            try:
                code = subprocess.call(
                    argv,
                    cwd=cwd,
                    env={**self.env, "PWD": str(cwd), **(env or {})},
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    timeout=timeout,
                )
            except subprocess.TimeoutExpired:
                code = None
            out.seek(0)
            err.seek(0)
            done = subprocess.CompletedProcess(argv, code, out.read(), err.read())
        output = f"\n{done.stdout}\n{done.stderr}"
        assert code is not None, f"{argv} did not end in {timeout} s{output}"
        assert not (check and code), f"{argv} exited with {code}{output}"
        return done

    def ensemble(self, *args: str | Path, **options) -> subprocess.CompletedProcess[str]:
        """Run this checkout's `ensemble` as the person would."""
        return self.run("ensemble", *args, **options)

    def wait_for(
        self,
        condition: Callable[[], T],
        what: str = "the condition",
        timeout: float = TIMEOUT_SECONDS,
        details: Callable[[], str] = str,
    ) -> T:
        """Poll until `condition()` is true and return it. A failed script step ends the wait."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            self.model.check()
            assert time.monotonic() < deadline, f"waited {timeout} s for {what}\n{details()}"
            time.sleep(0.05)
        return value

    def close(self) -> None:
        processes.end_descendants(self._spared)
        shutil.rmtree(self.root)


def update_json(path: Path, values: dict) -> None:
    """Merge `values` into a JSON file, object by object, making the file if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    current = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(_merged(current, values), indent=2) + "\n")


def _merged(current: object, new: object) -> object:
    if isinstance(current, dict) and isinstance(new, dict):
        return current | {key: _merged(current.get(key), value) for key, value in new.items()}
    return new
