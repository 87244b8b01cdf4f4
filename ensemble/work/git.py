"""Running git."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping

from ensemble.core.errors import EnsembleError


def ask_git(folder: str, environ: Mapping[str, str], *words: str, may_fail: bool = False) -> str:
    done = subprocess.run(
        ["git", *words], cwd=folder, env=environ, capture_output=True, check=False
    )
    if done.returncode and not may_fail:
        problem = done.stderr.decode(errors="replace").strip()
        raise EnsembleError(
            "git_failed", f"git {words[0]} failed: {problem}", hint="Try: git status"
        )
    return os.fsdecode(done.stdout).removesuffix("\n")
