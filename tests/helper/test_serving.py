"""The helper gives the answers of the plain hook, and only where they would be the same."""

import os
import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helper.support import Helped
from tests.hooks.support import SILENCE, configure
from tests.support import wait_until


def test_it_denies_and_delivers_as_the_plain_hook_does(helped, ledger):
    ledger.claim("held.py", agent="rival")
    denial = helped.by_helper(lambda: helped.edit("held.py"))
    assert helped.by_helper(lambda: helped.edit("free.py")) == SILENCE
    ledger.send(helped.name, "Grüße, 世界", agent="rival")
    assert "Grüße, 世界" in helped.by_helper(helped.read).text
    assert helped.by_helper(helped.read) == SILENCE
    helped.session.options = {}
    assert denial.kind == "deny"
    assert helped.edit("held.py") == denial


def test_a_wake_keeps_its_exit_code_and_its_stream(helped, ledger):
    helped.fire("Stop")
    ledger.send(helped.name, "Wake up", agent="rival")
    heard = helped.fire("FileChanged")
    assert heard.kind == "wake"
    assert "Wake up" in heard.text


def test_calls_at_once_show_each_message_once(helped, ledger):
    def send_and_read(number):
        ledger.send(helped.name, f"<{number}>", agent="rival", type="note")
        return helped.read().text

    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(send_and_read, range(12)))
    shown = "".join([*texts, helped.read().text])
    assert [shown.count(f"<{number}>") for number in range(12)] == [1] * 12


def test_a_large_event_goes_to_the_plain_hook_whole(helped, ledger):
    ledger.claim("held.py", agent="rival")
    assert helped.shell(f"echo {'x' * 100} > held.py").kind == "deny"
    ledger.send(helped.name, "Still here", agent="rival")
    heard = helped.fire("PostToolUse", tool_name="Read", toolName="read", padding="x" * 3_000_000)
    assert "Still here" in heard.text


@pytest.mark.parametrize("env", [{"PATH": "/bin"}, {"GIT_CONFIG_COUNT": "0"}, {"PGPORT": "1"}])
def test_a_call_from_other_surroundings_is_left_to_the_plain_hook(helped, ledger, env):
    ledger.claim("held.py", agent="rival")
    with helped.changed(env):
        assert not helped.is_helped()
        assert helped.edit("held.py").kind == "deny"
    helped.await_helper()


def test_a_call_for_another_installation_is_left_to_it(helped, project):
    other = project.write("other/ensemble", '#!/bin/sh\necho \'{"kind":"other","text":""}\'\n')
    other.chmod(0o755)
    helped.session.options = {"program": [*helped.client, str(other)]}
    assert helped.read().kind == "other"


def test_the_switch_in_the_environment_holds(helped, ledger):
    ledger.claim("held.py", agent="rival")
    with helped.changed({"PI_ENSEMBLE_OFF": "1"}):
        assert helped.by_helper(lambda: helped.edit("held.py")) == SILENCE


def test_the_setting_turns_it_off_at_once_and_for_good(helped, project, ledger):
    ledger.claim("held.py", agent="rival")
    configure(project, "helper: off")
    assert not helped.is_helped()
    wait_until(lambda: not helped.list_helpers())
    helped.fire("UserPromptSubmit")
    assert helped.edit("held.py").kind == "deny"
    assert not helped.list_helpers()


def test_a_hook_without_a_client_starts_none(sessions):
    helped = Helped(sessions, "perl")
    plain = sessions.make("claude")
    plain.options = {}
    plain.fire("SessionStart", source="startup")
    helped.session = plain
    assert not helped.list_helpers()


def test_only_this_user_can_reach_it(helped):
    folder = helped.socket.parent.lstat()
    assert (stat.S_IMODE(folder.st_mode), folder.st_uid) == (0o700, os.geteuid())
    assert {one.family for one in helped.helper.net_connections("all")} == {socket.AF_UNIX}


@pytest.mark.parametrize("junk", [b"", b"\xff" * 8, b"\0\0\0\1a\0\0\0\0\0\0\0\2{}", b"\0\0\0\7ab"])
def test_junk_on_its_socket_does_it_no_harm(helped, junk):
    pid = helped.helper.pid
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(helped.socket))
        client.sendall(junk)
    helped.await_helper()
    assert helped.helper.pid == pid
