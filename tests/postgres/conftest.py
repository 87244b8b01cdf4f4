import os

import pytest

from ensemble import Ledger
from tests.postgres.proxy import Proxy
from tests.postgres.server import Server
from tests.support import Project


class Fleet:
    """Machines, each with a home and a checkout of its own, and one database."""

    def __init__(self, server, folder):
        self.server = server
        self.folder = folder
        self.database = "test_" + os.urandom(4).hex()
        self.url = server.url(self.database)
        server.query(f"CREATE DATABASE {self.database}")

    def make(self, name):
        for part in ("home", name):
            (self.folder / name / part).mkdir(parents=True)
        machine = Project((self.folder / name / name).resolve(), self.folder / name / "home")
        Ledger.init(machine.root, agent="pi", environ=machine.environ)
        return machine

    def join(self, name, port=None):
        machine = self.make(name)
        machine.open().connect(self.server.url(self.database, port=port), name="app")
        return machine

    def query(self, sql):
        return self.server.query(sql, self.database)

    def count_listeners(self):
        sql = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
        return self.query(f"{sql} AND application_name = 'ensemble' AND state = 'idle'")[0][0]

    def assert_in_step(self, *machines):
        sql = "SELECT string_agg(data, '' ORDER BY start) FROM ensemble_journal"
        shared = self.query(f"{sql} WHERE project = 'app'")[0][0]
        for machine in machines:
            checks = {one["name"]: one["status"] for one in machine.open().doctor()["checks"]}
            assert [checks[name] for name in ("shared", "index", "views")] == ["pass"] * 3
            assert machine.journal.read_bytes() == shared


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture
def fleet(server, tmp_path, monkeypatch):
    # libpq reads the environment of the process, whatever a `Ledger` is given.
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    yield Fleet(server, tmp_path)
    if server.process.poll() is not None:
        server.start()


@pytest.fixture
def proxy(server):
    running = Proxy(server.port)
    yield running
    running.close()


@pytest.fixture
def north(fleet):
    return fleet.join("north")


@pytest.fixture
def south(fleet, north):
    return fleet.join("south")


@pytest.fixture
def far(fleet, north, proxy):
    """A machine that reaches the database through the proxy."""
    return fleet.join("far", proxy.port)
