"""Claims and the record of changes with real git, on a FUSE disk that ignores case."""

import subprocess
import sys
from pathlib import Path

from tests.support import REPOSITORY


def test_the_tests_that_need_such_a_disk_pass_on_one(tmp_path):
    folder, mount = tmp_path / "folder", tmp_path / "mount"
    folder.mkdir()
    mount.mkdir()
    done = subprocess.run(
        [
            *("unshare", "--map-root-user", "--mount", "/usr/bin/python3"),
            *(Path(__file__).with_name("caseless_disk.py"), folder, mount),
            *(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"),
            *(f"--basetemp={mount}/tests", "tests/work/test_case.py"),
        ],
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
        timeout=900,
    )
    summary = done.stdout.strip().rpartition("\n")[2]
    assert done.returncode == 0, done.stdout + done.stderr
    assert "passed" in summary and "skipped" not in summary
