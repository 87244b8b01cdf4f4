"""A real PgBouncer in front of the server."""

import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import pytest

from tests.support import wait_until

_SETTINGS = """
[databases]
* = host=127.0.0.1 port={server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = users.txt
pool_mode = {mode}
server_round_robin = {round_robin}
min_pool_size = 2
"""


@contextmanager
def run_pooler(server, mode, round_robin):
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    assert program, "PgBouncer is not installed. Run: tests/postgres/setup.sh"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = _SETTINGS.format(server=server.port, port=port, mode=mode, round_robin=round_robin)
    (server.folder / "users.txt").write_text('"admin" ""\n')
    (server.folder / "pooler.ini").write_text(settings)
    process = subprocess.Popen([program, "-q", "pooler.ini"], **server.options)

    def is_listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    try:
        wait_until(is_listening)
        yield port
    finally:
        process.kill()
        process.wait()


def find_warning(machine):
    return next((one for one in machine.json("doctor")["checks"] if one["name"] == "pooler"), None)


@pytest.mark.parametrize(
    ("mode", "round_robin"), [("transaction", 0), ("transaction", 1), ("session", 0)]
)
def test_doctor_warns_of_a_transaction_pooler_alone(fleet, mode, round_robin):
    with run_pooler(fleet.server, mode, round_robin) as port:
        machine = fleet.join("pooled", port)
        warning = find_warning(machine)
        assert bool(warning) == (mode == "transaction")
        if warning:
            fix = warning["message"].rpartition(": ensemble ")[2].replace("DIRECT-URL", fleet.url)
            machine.run(*fix.split())
            assert not find_warning(machine)
