import re
import subprocess

from tests.support import REPOSITORY
from tests.windows.support import TOOLS

WORKFLOW = REPOSITORY / ".github" / "workflows" / "test.yml"


def test_actionlint_accepts_the_workflow():
    done = subprocess.run([TOOLS / "bin" / "actionlint", WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_workflow_leaves_out_only_the_heavy_suites():
    [heavy] = re.findall("^HEAVY := (.*)", (REPOSITORY / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"--ignore=tests/(\w+)", WORKFLOW.read_text())) == set(heavy.split())
