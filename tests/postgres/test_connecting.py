import re
import subprocess
import sys
from pathlib import Path

import pytest

from ensemble.ledger.doctor_storage import check_file_system
from ensemble.store.postgres.database import SCHEMA
from ensemble.system.hints import ADD_EXTRAS
from tests.mirror.support import is_stored
from tests.support import REPOSITORY

MANUAL = REPOSITORY / "docs" / "reference" / "postgres.md"


def test_an_empty_project_takes_the_history_and_a_new_checkout_gets_it(fleet):
    one, other = fleet.make("one"), fleet.make("other")
    one.send("pi", "codex", "Review it")
    history = one.journal.read_bytes()
    assert one.json("connect", fleet.url, "--name", "app")["pushed"] == 2
    assert other.json("connect", fleet.url, "--name", "App")["pulled"] == 2
    assert other.journal.read_bytes() == history
    assert "Review it" in other.read("agents/codex/inbox.md")
    fleet.assert_in_step(one, other)


@pytest.mark.parametrize("flags", [(), ("--adopt",)])
def test_a_project_with_only_init_still_takes_a_history(fleet, north, flags):
    late = fleet.make("late")
    late.run("note", "From before")
    late.run("connect", fleet.url, "--name", "app", *flags)
    assert "From before" in north.run("board").stdout
    fleet.assert_in_step(north, late)


def test_two_histories_are_refused_until_one_is_archived(fleet, north):
    north.run("note", "Shared")
    other = fleet.make("other")
    other.run("note", "Private")
    other.run("claim", "src")
    history = other.journal.read_bytes()
    refusal = other.run("connect", fleet.url, "--name", "app", code=1).stderr
    assert other.journal.read_bytes() == history
    assert not (other.folder / "shared.json").exists()
    other.run(*re.search(r"ensemble (connect .* --adopt)", refusal)[1].replace("'", "").split())
    (archive,) = (other.folder / "archive").iterdir()
    assert (archive / "audit.jsonl").read_bytes() == history
    assert "Private" not in other.read("blackboard.md")
    assert other.json("claims") == {}
    fleet.assert_in_step(north, other)


def test_disconnect_leaves_a_whole_ledger_that_can_rejoin(fleet, north, south):
    north.send("pi", "codex", "Last words")
    opened = south.open()
    assert south.json("disconnect")["wasConnected"]
    assert not south.json("disconnect")["wasConnected"]
    opened.note("Alone")
    assert "Last words" in south.run("inbox", "--agent", "codex").stdout
    assert south.json("doctor")["ok"]
    assert "Alone" not in north.run("board").stdout
    assert south.json("connect", fleet.url, "--name", "app")["pushed"] == 2
    opened.note("Together")
    fleet.assert_in_step(north, south)
    assert "Together" in north.read("blackboard.md")


def test_a_ledger_that_went_its_own_way_rejoins_only_by_adopting(fleet, north, south):
    north.send("pi", "codex", "Common")
    south.run("disconnect")
    south.send("pi", "codex", "Apart")
    north.send("pi", "codex", "Together")
    assert "--adopt" in south.run("connect", fleet.url, "--name", "app", code=1).stderr
    assert "Apart" in south.run("search", "Apart").stdout
    archive = south.json("connect", fleet.url, "--name", "app", "--adopt")["archivedTo"]
    assert is_stored(Path(archive), "Apart")
    assert "msg_" not in south.run("search", "Apart").stdout
    unread = south.json("inbox", "--agent", "codex")["messages"]
    assert [one["body"] for one in unread] == ["Common", "Together"]
    fleet.assert_in_step(north, south)


def test_projects_in_one_database_are_apart(fleet, north):
    other = fleet.make("other")
    other.run("connect", fleet.url, "--name", "it's 100%; --")
    north.run("claim", "src", "--agent", "pi")
    other.run("claim", "src", "--agent", "codex")
    assert "disconnect" in other.run("connect", fleet.url, "--name", "app", code=1).stderr


def test_clones_agree_on_the_default_name(fleet):
    origin, clone = fleet.make("Shop"), fleet.make("elsewhere")
    origin.commit_all()
    clone.commit_all()
    clone.git("remote", "add", "origin", origin.root / ".git")
    assert [one.json("connect", fleet.url)["name"] for one in (origin, clone)] == ["shop"] * 2


def test_a_damaged_and_large_history_travels_byte_for_byte(fleet):
    one, other = fleet.make("one"), fleet.make("other")
    one.append({"action": "claim", "agent": "pi", "path": f"{one.root}/src"})
    one.open().note("x" * 1024 * 1024)
    with one.journal.open("ab") as file:
        file.write(b'\xff\x00 not JSON\r\n{"ts":"2026-01-01T00:00:00.000Z","act')
    for machine in (one, other):
        machine.run("connect", fleet.url, "--name", "app")
    other.run("claim", "src/a.py", "--agent", "codex", code=1)
    other.run("note", "After")
    fleet.assert_in_step(one, other)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/db",
        "postgresql://me:hunter2/x@127.0.0.1:{port}/db",
        "postgresql://127.0.0.1:{port}/db?password=hunter2",
        "postgresql://127.0.0.1:{port}/db?pass%77ord=hunter2",
        "postgresql://127.0.0.1:{port}/db?sslpassword=hunter2",
        "postgresql://127.0.0.1:{port}/db?hunter2",
        "host=127.0.0.1 port={port} password=hunter2",
    ],
)
def test_a_password_in_the_url_is_refused_unseen(fleet, url):
    machine = fleet.make("one")
    result = machine.run("connect", url.format(port=fleet.server.port), code=1)
    assert "URL" in result.stderr
    assert "hunter2" not in result.stdout + result.stderr
    assert not (machine.folder / "shared.json").exists()


@pytest.mark.parametrize("form", [("admin@", "admin:hunter2@"), ("/test_", "/x?password=hunter2&")])
def test_a_password_typed_into_the_link_is_neither_used_nor_shown(fleet, north, form):
    link = north.folder / "shared.json"
    link.write_text(link.read_text().replace(*form))
    for words in (["doctor"], ["status"], ["note", "x"], ["connect"], ["disconnect"]):
        result = north.run(*words, "--json", code=None)
        assert "hunter2" not in result.stdout + result.stderr
    assert not is_stored(north.folder, "hunter2")


def test_a_usage_error_does_not_repeat_a_password(project):
    for words in (
        ["connect", "host=x", "password=hunter2"],
        ["disconnect", "postgres://u:hunter2@x"],
    ):
        assert "hunter2" not in project.run(*words, code=2).stderr


def test_the_documented_grants_are_enough_and_keep_the_journal_append_only(fleet):
    sql = re.search(r"```sql\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    assert SCHEMA in sql
    fleet.query(sql.replace("agents", "guarded") + "ALTER ROLE guarded PASSWORD 'hunter2'")
    machine, url = fleet.make("one"), fleet.server.url(fleet.database, "guarded")
    assert ".pgpass" in machine.run("connect", url, code=1).stderr
    machine.run("connect", url, "--name", "app", env={"PGPASSWORD": "hunter2"})
    passwords = machine.root.parent / "home" / ".pgpass"
    passwords.write_text("127.0.0.1:*:*:guarded:hunter2\n")
    passwords.chmod(0o600)
    machine.send("pi", "codex", "Review it")
    assert "Review it" in machine.run("wait", "--agent", "codex").stdout
    assert machine.json("doctor")["ok"]
    assert "stale" not in machine.run("disconnect").stderr
    machine.run("connect", url, "--name", "app")
    files = [path for path in machine.root.rglob("*") if path.is_file()]
    assert not any(b"hunter2" in path.read_bytes() for path in files)
    allowed = "SELECT has_table_privilege('guarded', 'ensemble_journal', 'UPDATE,DELETE,TRUNCATE')"
    assert fleet.query(allowed) == [(False,)]
    fleet.query("REVOKE INSERT ON ensemble_journal FROM guarded")
    assert "SELECT and INSERT" in machine.run("note", "Refused", code=1).stderr


def test_without_the_driver_one_line_says_how_to_install_it(fleet, north, tmp_path):
    (tmp_path / "psycopg.py").write_text("raise ImportError")
    env = {"PYTHONPATH": f"{tmp_path}:{REPOSITORY}"}
    line = f"A shared ledger needs psycopg. {ADD_EXTRAS}\n"
    assert fleet.make("one").run("connect", fleet.url, env=env, code=1).stderr == line
    assert north.run("note", "x", env=env, code=1).stderr == line
    assert "may be stale" in north.run("status", env=env).stderr
    north.run("disconnect", env=env)
    north.run("note", "x", env=env)


def test_a_damaged_link_is_named_and_can_be_rewritten(fleet, north):
    (north.folder / "shared.json").write_text("[")
    assert "shared.json" in north.run("note", "x", code=1).stderr
    assert not north.json("doctor")["ok"]
    north.run("connect", fleet.url, "--name", "app")
    fleet.assert_in_step(north)


def test_a_local_ledger_loads_nothing_of_this(project):
    code = "import sys, ensemble; ensemble.Ledger().note('x'); print(*sys.modules)"
    argv = [sys.executable, "-c", code]
    loaded = subprocess.check_output(argv, cwd=project.root, env=project.environ, text=True)
    assert "ensemble.store.fold" in loaded
    assert "postgres" not in loaded


@pytest.mark.parametrize(
    ("folder", "kind"),
    [("/net/my work/app", "nfs4"), ("/net/my work/disk/app", None), ("/net/my workshop", None)],
)
def test_doctor_points_here_from_a_network_file_system(folder, kind):
    mounts = "/dev/a / ext4 rw\nhost:/x /net/my\\040work nfs4 rw\n/dev/b /net/my\\040work/disk xfs"
    checks = list(check_file_system(folder, mounts))
    assert [one["status"] for one in checks] == (["warn"] if kind else [])
    assert all(kind in one["message"] and "ensemble connect" in one["message"] for one in checks)
