"""The session's helper, in the five real runtimes."""

import pytest

from ensemble import Ledger
from tests.hooks.support import find_helpers

from .harness import Claude, Codex, Pi, call, shell
from .harness.gemini import Gemini
from .harness.opencode import OpenCode

CALLS = 4


def list_helpers(workspace):
    return find_helpers(f"--root={workspace.project}")


@pytest.mark.parametrize("runtime", [Claude, Pi, Codex, Gemini, OpenCode])
def test_it_serves_the_calls_is_not_missed_when_killed_and_ends_with_the_session(
    workspace, runtime
):
    starts = workspace.root / "starts"
    launcher = workspace.bin / "ensemble"
    counting = f"import sys\nopen({str(starts)!r}, 'a').write('.')\n"
    launcher.write_text(launcher.read_text().replace("import sys\n", counting))
    (workspace.project / "held.py").write_text("old\n")
    workspace.ensemble("install", runtime.program)
    ledger = Ledger(workspace.project, environ=workspace.env)
    ledger.claim("held.py", agent="peer")
    counts = []

    def await_helper(request):
        workspace.wait_for(
            lambda: any(one.net_connections("unix") for one in list_helpers(workspace))
        )
        counts.append(len(starts.read_text()))

    def kill_helper(request):
        counts.append(len(starts.read_text()))
        for helper in list_helpers(workspace):
            helper.kill()
        ledger.send("lead", "sent after the kill", agent="peer")

    driver = runtime(workspace, env={"PI_ENSEMBLE_AGENT": "lead"})
    overwrite = shell("echo new > held.py")
    driver.run(
        call(await_helper),
        *[shell(f"echo {number} > held.py") for number in range(CALLS)],
        call(lambda request: ledger.send("lead", "sent to the helper", agent="peer") and None),
        shell("true"),
        call(kill_helper),
        overwrite,
        shell("true"),
    )
    # Six hooks ran in between. A busy machine may leave a few to the plain hook.
    assert counts[1] - counts[0] < CALLS
    assert (workspace.project / "held.py").read_text() == "old\n"
    told = driver.script.requests[-1].text
    assert (told.count("| sent to the helper"), told.count("| sent after the kill")) == (1, 1)
    assert not [one for one in ledger.doctor()["checks"] if one["name"].endswith("-failure")]
    workspace.wait_for(lambda: not list_helpers(workspace), "the helper to end")
