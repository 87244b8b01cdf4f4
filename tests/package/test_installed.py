"""The package as a new user gets it: built, installed outside the checkout, used from the docs."""

import re
import subprocess
import sys

import pytest

from tests.support import REPOSITORY

BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def install(folder, requirement):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "-q", requirement], check=True, cwd=folder)
    return folder / "bin"


@pytest.fixture(scope="module")
def wheel_bin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "build", "-o", folder, REPOSITORY], check=True)
    (wheel,) = folder.glob("*.whl")
    return install(folder / "venv", str(wheel))


def run_script(project, programs, language, script):
    environ = {**project.environ, "PATH": f"{programs}:{project.environ['PATH']}"}
    del environ["PYTHONPATH"]
    argv = ["bash", "-euc", script] if language == "sh" else [programs / "python", "-c", script]
    result = subprocess.run(
        argv, cwd=project.root, env=environ, input="", capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, f"{script}\n{result.stdout}\n{result.stderr}"
    return result.stdout


def test_it_installs_from_a_git_url(bare, tmp_path):
    programs = install(tmp_path / "venv", f"git+file://{REPOSITORY}")
    assert "+RETRIES = 3" in run_script(bare, programs, "sh", "ensemble demo")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_every_example_on_a_page_runs(project, wheel_bin, page):
    project.commit_all()
    blocks = BLOCK.findall(page.read_text())
    for language in ("sh", "python"):
        script = "".join(text for kind, text in blocks if kind == language)
        run_script(project, wheel_bin, language, script)
