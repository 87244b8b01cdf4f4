"""A throw-away PostgreSQL server on loopback. The benchmark uses it too."""

import glob
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg

from tests.support import wait_until

# `guarded` must give a password; the others are trusted.
_ACCESS = "host all guarded 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"


def _find_programs():
    found = glob.glob("/usr/lib/postgresql/*/bin/initdb") or [shutil.which("initdb")]
    assert found[0], "PostgreSQL is not installed. Run: tests/postgres/setup.sh"
    return Path(max(found)).resolve().parent


class Server:
    def __init__(self):
        self.programs = _find_programs()
        self.folder = Path(tempfile.mkdtemp(prefix="ensemble-postgres-"))
        self.options = {"cwd": self.folder, "env": {"LC_ALL": "C"}}
        if os.getuid() == 0:
            # PostgreSQL refuses to run as root.
            user = pwd.getpwnam("nobody")
            os.chown(self.folder, user.pw_uid, user.pw_gid)
            self.options.update(user=user.pw_uid, group=user.pw_gid, extra_groups=[])
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.process = None

    def __enter__(self):
        self.run("initdb", "-D", "data", "-U", "admin", "-E", "UTF8", "-A", "trust", "--no-sync")
        (self.folder / "data" / "pg_hba.conf").write_text(_ACCESS)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def run(self, program, *words):
        argv = [self.programs / program, *words]
        subprocess.run(argv, check=True, stdout=subprocess.DEVNULL, **self.options)

    def url(self, database="postgres", user="admin", port=None):
        return f"postgresql://{user}@127.0.0.1:{port or self.port}/{database}"

    def query(self, sql, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def start(self):
        argv = [self.programs / "postgres", "-D", "data", "-p", str(self.port)]
        argv += ["-h", "127.0.0.1", "-k", "", "-c", "max_connections=200"]

        def is_ready():
            # After a kill it refuses to start until the last old backend has gone.
            if self.process is None or self.process.poll() is not None:
                with (self.folder / "log").open("ab") as log:
                    self.process = subprocess.Popen(argv, stderr=log, **self.options)
            with suppress(psycopg.OperationalError):
                return self.query("SELECT 1")
            return False

        wait_until(is_ready)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def kill(self):
        """SIGKILL the server and each of its processes, as a crash would."""
        children = self.query("SELECT pid FROM pg_stat_activity WHERE pid != pg_backend_pid()")
        self.process.kill()
        for (pid,) in children:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()
