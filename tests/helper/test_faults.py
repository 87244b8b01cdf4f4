"""Whatever becomes of the helper, the call is served, and mail is shown exactly once."""

import os
import shutil
import signal

import pytest

from ensemble.helper.starting import RESTART_SECONDS
from ensemble.sessions.files import locate_helper_lock
from tests.helper.support import Helped
from tests.hooks.support import CLIENT, PROGRAM, SILENCE
from tests.support import REPOSITORY, wait_until

# Has the helper signal itself as it enters a function, the first time that there is mail.
SABOTAGE = """
import os, sys
if any(word.startswith("--stay") for word in sys.argv):
    def watch(frame, event, _):
        if event == "call" and frame.f_code.co_name == {function!r} and os.path.exists({fuse!r}):
            os.unlink({fuse!r})
            os.kill(os.getpid(), {number})
    sys.setprofile(watch)
"""
# In the order of a hand-over: before the answer, as it is sent, after it, and at the very end.
STEPS = ["fit_mail", "answer", "note_shown", "_forget_shown", "finish"]


def list_hook_warnings(ledger):
    checks = ledger.doctor()["checks"]
    return [one for one in checks if one["name"].endswith("-failure")]


def assert_served(helped, ledger):
    ledger.claim("held.py", agent="rival")
    ledger.send(helped.name, "Only once", agent="rival")
    assert helped.edit("held.py").kind == "deny"
    assert "Only once" in helped.read().text
    assert helped.read() == SILENCE


def test_it_ends_with_its_session(helped):
    helped.fire("SessionEnd")
    wait_until(lambda: not helped.list_helpers())
    assert not helped.socket.exists()


def test_it_ends_when_the_runtime_is_killed(helped):
    helped.kill()
    wait_until(lambda: not helped.list_helpers())


def test_it_ends_when_the_ledger_is_deleted(helped, project):
    project.folder.rename(project.root / "moved")
    wait_until(lambda: not helped.list_helpers())
    assert not project.folder.exists()


def test_a_killed_one_is_replaced_in_mid_turn(helped, project, ledger):
    helped.helper.kill()
    wait_until(lambda: not helped.list_helpers())
    assert_served(helped, ledger)
    lock = locate_helper_lock(str(project.folder), helped.id)
    long_ago = os.stat(lock).st_mtime - RESTART_SECONDS
    os.utime(lock, (long_ago, long_ago))
    helped.read()
    helped.await_helper()


def test_a_suspended_one_is_waited_for_once_and_serves_again_when_resumed(helped, ledger):
    helper = helped.helper
    helper.suspend()
    wait_until(lambda: helper.status() == "stopped")
    assert_served(helped, ledger)
    assert not helped.socket.exists()
    helper.resume()
    assert helped.by_helper(helped.read) == SILENCE
    assert not list_hook_warnings(ledger)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "suspended"])
@pytest.mark.parametrize("function", STEPS)
@pytest.mark.parametrize("client", ["perl", "node"])
def test_mail_is_shown_once_wherever_it_is_cut_off(
    sessions, project, ledger, client, function, number
):
    fuse = project.root / "fuse"
    text = SABOTAGE.format(function=function, fuse=str(fuse), number=int(number))
    folder = project.write("sabotage/sitecustomize.py", text).parent
    helped = Helped(sessions, client, env={"PYTHONPATH": f"{folder}:{REPOSITORY}"})
    helper, heard = helped.helper, []
    try:
        # A helper that is slow to greet is not asked, and then its fuse is still there.
        while not heard or fuse.exists():
            wait_until(helped.socket.exists)
            ledger.send(helped.name, f"<{len(heard)}>", agent="rival")
            fuse.touch()
            heard.append(helped.read().text)
        sent = len(heard)
        heard.append(helped.read().text)
        if number == signal.SIGSTOP:
            helper.resume()
            heard.append(helped.by_helper(helped.read).text)
        heard.append(helped.read().text)
    finally:
        for one in helped.list_helpers():
            one.kill()
        helped.close()
    assert ["".join(heard).count(f"<{at}>") for at in range(sent)] == [1] * sent
    assert not list_hook_warnings(ledger)


def test_after_an_upgrade_it_starts_afresh(sessions, project, ledger):
    copy = shutil.copytree(REPOSITORY / "ensemble", project.root / "installed" / "ensemble")
    helped = Helped(sessions, "perl", env={"PYTHONPATH": str(copy.parent)})
    ledger.send(helped.name, "Before", agent="rival")
    assert "New ensemble mail" in helped.by_helper(helped.read).text
    mail = copy / "hooks" / "mail.py"
    mail.write_text(mail.read_text().replace("New ensemble mail", "Upgraded mail"))
    os.utime(copy / "__init__.py")
    for serve in (lambda call: call(), helped.by_helper):
        ledger.send(helped.name, "After", agent="rival", new=True)
        assert "Upgraded mail" in serve(helped.read).text


def test_a_socket_that_cannot_be_reached_leaves_the_plain_hook(helped, ledger):
    helped.socket.unlink()
    helped.socket.touch()
    assert not helped.is_helped()
    assert_served(helped, ledger)


def test_a_client_that_is_gone_leaves_the_plain_hook(sessions, ledger):
    helped = Helped(sessions, "perl")
    helped.session.options = {"program": [*CLIENT[:-1], "/nowhere/client.pl", PROGRAM]}
    assert_served(helped, ledger)


def test_perl_settings_of_the_user_change_nothing(sessions, ledger):
    env = {"PERL5OPT": "-MNoSuchModule", "PERL_UNICODE": "SDA", "LC_ALL": "xx_XX.UTF-8"}
    helped = Helped(sessions, "perl", env=env)
    ledger.send(helped.name, "Grüße", agent="rival")
    assert "Grüße" in helped.by_helper(helped.read).text
    helped.helper.kill()
    ledger.claim("Grüße.py", agent="rival")
    assert "Grüße.py" in helped.edit("Grüße.py").text
