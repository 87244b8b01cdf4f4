"""A ledger written by any release opens whole, gives the same answers and takes new events."""

import json
import re

import pytest

from ensemble.core.events import is_known_action, is_well_formed
from tests.compatibility import make
from tests.compatibility.fixture import RELEASES, ask, read_events, unpack
from tests.support import REPOSITORY

ALL = sorted(RELEASES.iterdir())
EVENTS = [event for release in ALL for event in read_events(release)]
each_release = pytest.mark.parametrize("release", ALL, ids=lambda release: release.name)


def trim(found, recorded):
    """Leave out the keys that a later version has added."""
    if isinstance(found, dict) and isinstance(recorded, dict) and recorded:
        return {key: trim(found[key], recorded[key]) for key in recorded if key in found}
    if isinstance(found, list) and isinstance(recorded, list) and len(found) == len(recorded):
        return list(map(trim, found, recorded))
    return found


@each_release
def test_it_opens_whole_with_the_recorded_answers(release, tmp_path):
    project, ledger = unpack(release, tmp_path)
    recorded = json.loads((release / "answers.json").read_bytes())
    if release.name in ("0.2.0", "0.3.0"):
        # These called every agent idle, whatever it had accepted.
        for agent in recorded["status"]["agents"]:
            del agent["state"]["status"], agent["state"]["task"]
    answers = ask(ledger)
    assert trim(answers, recorded) == recorded
    assert answers["claims"].keys() == recorded["claims"].keys()
    assert ledger.audit(0) == read_events(release)
    assert all(map(is_well_formed, filter(is_known_action, ledger.audit(0))))
    assert [one for one in ledger.doctor()["checks"] if one["status"] == "fail"] == []
    assert project.journal.read_bytes() == (release / "ledger" / "audit.jsonl").read_bytes()
    assert not (project.folder / "rescued").exists()


@each_release
def test_its_open_work_can_be_finished(release, tmp_path):
    project, ledger = unpack(release, tmp_path)
    before = project.journal.read_bytes()
    ids = {event["body"]: event["messageId"] for event in project.events() if "to" in event}
    again = project.send("pi", "codex", "Write the lexer", "--key", "lexer-1")
    assert again == ids["Write the lexer"]
    project.run("claim", "src/parser/a.py", "--from", "pi", code=1)
    project.run("done", ids["Write the parser"], "It parses", "--from", "codex")
    project.run("claim", "src/parser/a.py", "--from", "pi")
    assert "It parses" in project.run("inbox", "--from", "pi").stdout
    assert project.journal.read_bytes().startswith(before)
    assert ledger.doctor()["ok"]


@each_release
def test_it_holds_no_index_and_no_path_of_a_machine(release):
    for path in filter(lambda one: one.is_file(), release.rglob("*")):
        assert path.suffix in (".json", ".jsonl", ".md", ".yaml") or "contents" in path.parts
        assert not re.search(rb"/(home|Users|tmp|var|opt|private)/", path.read_bytes()), path


def list_written_actions():
    """Find the `action` of each type of event."""
    for path in (REPOSITORY / "ensemble").rglob("*.py"):
        for names in re.findall(r"^    action: Literal\[(.*)\]$", path.read_text("utf-8"), re.M):
            yield from re.findall(r"\w+", names)


def test_a_fixture_holds_every_action_that_the_code_writes():
    assert set(list_written_actions()) == {event["action"] for event in EVENTS}


def test_the_fixtures_hold_exactly_the_documented_fields():
    page = (REPOSITORY / "docs" / "reference" / "file-format.md").read_text("utf-8")
    table = page.partition("| `action` | Fields |\n|---|---|\n")[2].partition("\n\n")[0]
    documented = set()
    for row in table.splitlines():
        _, names, fields, _ = row.split("|")
        actions = re.findall(r"\w+", names)
        documented.update(actions)
        held = [
            event.keys() - {"ts", "action", "tx"} for event in EVENTS if event["action"] in actions
        ]
        assert set().union(*held) == set(re.findall(r"\w+", fields)), actions
        assert all(keys >= set(re.findall(r"\w+", fields.partition("*")[0])) for keys in held)
    assert documented == {event["action"] for event in EVENTS}


def test_the_fixtures_hold_every_form_of_claim_and_task():
    def collect(field):
        return {key for event in EVENTS for key in event.get(field, ())}

    assert collect("area") == {"path", "tree", "checkout", "literal", "ignoreCase", "resource"}
    assert collect("tx") == {"id", "n", "of"}
    assert collect("task") >= {
        "role",
        "writes",
        "reads",
        "after",
        "resume",
        "sensitive",
        "checkpoint",
    }
    causes = {event["via"] for event in EVENTS if "via" in event}
    assert causes == {"give", "force", "done", "expiry", "retire", "renew"} | {
        "after",
        "offer",
        "reassign",
    }


def test_a_fixture_is_never_overwritten(tmp_path):
    with pytest.raises(SystemExit, match="never changes"):
        make.main(tmp_path)
    assert not any(tmp_path.iterdir())
