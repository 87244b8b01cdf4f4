"""Starting and ending children, and the time limit. `make test-windows` runs this too."""

import json
import os
import signal
import sys
from contextlib import ExitStack

import psutil
import pytest

from ensemble.system import supervising
from ensemble.system.children import start_detached
from ensemble.system.processes import is_running, stamp_process
from ensemble.system.supervising import catch_interrupts, run_child
from tests.support import wait_until
from tests.systems import needs_windows

from .support import PATIENCE_SECONDS, PYTHON, start_python

# It leaves an orphan in a session of its own, and both ignore a polite request to end.
WORKER = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
depth = int(sys.argv[1])
if depth < 2:
    child = subprocess.Popen([sys.executable, __file__, str(depth + 1)], start_new_session=True)
if depth == 0:
    child.wait()
if depth != 1:
    open(f"{os.getpid()}.pid", "w").close()
    time.sleep(600)
"""


@pytest.fixture
def streams(tmp_path):
    # Under Wine, Python fails on a stream that is a file.
    with ExitStack() as stack:
        (stdin, _), (output, stdout) = (
            [
                stack.enter_context(open(end, mode))
                for end, mode in zip(os.pipe(), ("rb", "wb"), strict=True)
            ]
            for _ in range(2)
        )
        yield (stdin, stdout, stdout), output


def wait_for_workers(folder):
    wait_until(lambda: len([*folder.glob("*.pid")]) == 2)
    return [stamp_process(int(path.stem)) for path in folder.glob("*.pid")]


@pytest.mark.parametrize("can_adopt", {supervising.CAN_ADOPT, False})
def test_nothing_that_a_child_started_outlives_it(tmp_path, streams, monkeypatch, can_adopt):
    monkeypatch.setattr(supervising, "CAN_ADOPT", can_adopt)
    monkeypatch.setattr(supervising, "GRACE_SECONDS", 1.0)
    (tmp_path / "worker.py").write_text(WORKER)
    with start_python("input()") as bystander:
        with run_child([PYTHON, "worker.py", "0"], str(tmp_path), os.environ, streams[0]) as child:
            stamps = wait_for_workers(tmp_path)
            assert all(map(is_running, stamps))
        wait_until(lambda: child.poll() is not None and not any(map(is_running, stamps)))
        assert bystander.poll() is None


@needs_windows("a job object")
def test_nor_does_it_outlive_a_supervisor_that_is_killed(tmp_path):
    (tmp_path / "worker.py").write_text(WORKER)
    code = (
        "import os, sys; from ensemble.system.supervising import run_child\n"
        "streams = (sys.stdin, sys.stdout, sys.stderr)\n"
        "with run_child([sys.argv[1], 'worker.py', '0'], sys.argv[2], os.environ, streams): input()"
    )
    with start_python(code, PYTHON, tmp_path, program=sys.executable):
        stamps = wait_for_workers(tmp_path)
    wait_until(lambda: not any(map(is_running, stamps)))


@needs_windows("a batch file")
def test_arguments_pass_npms_batch_file_whole_and_no_other(tmp_path, streams):
    folder, hostile = tmp_path / "bin", 'a "b" & echo %PATH% > made\nc'
    folder.mkdir()
    (folder / "tool.cmd").write_text(f'@"%dp0%\\{os.path.relpath(PYTHON, folder)}"   %*\n')
    (folder / "other.cmd").write_text("@echo %1\n")
    (tmp_path / "tool.cmd").write_text("@echo the project's own\n")
    environ = {**os.environ, "PATH": f".;{folder};{os.environ['PATH']}"}
    words = ["-c", "import json, sys; print(json.dumps(sys.argv[1]))", hostile]
    with run_child(["tool", *words], str(tmp_path), environ, streams[0]) as child:
        assert child.wait(PATIENCE_SECONDS) == 0
    assert json.loads(streams[1].readline()) == hostile
    with (
        pytest.raises(OSError, match="batch file"),
        run_child(["other", hostile], ".", environ, streams[0]),
    ):
        pass


def test_an_interrupt_sets_a_flag_and_raises_nothing():
    before = signal.getsignal(signal.SIGINT)
    with catch_interrupts() as flag:
        signal.raise_signal(signal.SIGINT)
        assert flag.wait(PATIENCE_SECONDS)
    assert signal.getsignal(signal.SIGINT) is before


def test_a_detached_child_keeps_no_pipe_open_and_outlives_its_parent(tmp_path):
    waiting = "import os, time; open(f'{os.getpid()}.pid', 'w').close(); time.sleep(600)"
    code = (
        "import os, sys; from ensemble.system.children import start_detached\n"
        "start_detached(sys.argv[2:], cwd=sys.argv[1], environ=os.environ)"
    )
    with start_python(code, tmp_path, PYTHON, "-c", waiting, program=sys.executable) as parent:
        assert parent.communicate(timeout=PATIENCE_SECONDS) == ("", "")
    [path] = wait_until(lambda: [*tmp_path.glob("*.pid")])
    child = psutil.Process(int(path.stem))
    try:
        assert os.name == "nt" or os.getsid(child.pid) == child.pid
    finally:
        child.kill()


def test_a_detached_child_leaves_no_zombie(tmp_path):
    code = "import os; open(f'{os.getpid()}.pid', 'w').close()"
    start_detached([PYTHON, "-c", code], cwd=str(tmp_path), environ=os.environ)
    [path] = wait_until(lambda: [*tmp_path.glob("*.pid")])
    wait_until(lambda: not psutil.pid_exists(int(path.stem)))


LIMITED = """
import os, sys, time
from ensemble.system import deadline
deadline.STUCK_SECONDS = float(sys.argv[2])
report = lambda error: os.write(1, str(error).encode())
try:
    deadline.set_time_limit(0.5, report)
    exec(sys.argv[1])
except deadline.OutOfTime as error:
    deadline.set_time_limit(0)
    report(error)
"""


@pytest.mark.parametrize(
    ("work", "stuck_seconds", "said"),
    [
        ("while True: pass", 600, "no answer after 0.5 seconds"),
        ("os.read(0, 1)", 0.25, "no answer after 0.5 seconds"),
        ("deadline.set_time_limit(0); time.sleep(1)", 0.25, ""),
    ],
)
def test_the_time_limit_ends_work_that_spins_or_blocks(work, stuck_seconds, said):
    with start_python(LIMITED, work, stuck_seconds, program=sys.executable) as child:
        assert child.wait(PATIENCE_SECONDS) == 0
        assert (child.stdout.read(), child.stderr.read()) == (said, "")
