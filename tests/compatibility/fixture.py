"""Opening a release's ledger, and the questions whose answers are kept beside it."""

import json
import shutil
from pathlib import Path

from ensemble.core.formats.times import parse_time
from ensemble.planning import handoffs
from tests.support import Clock, Project

RELEASES = Path(__file__).with_name("releases")


def read_events(release):
    lines = (release / "ledger" / "audit.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def unpack(release, base):
    """Give a project with a copy of the ledger, opened a second after its last event."""
    project = Project(base.resolve() / "project", base / "home")
    shutil.copytree(release / "ledger", project.folder)
    for path in (project.folder, *project.folder.rglob("*")):
        path.chmod(0o700 if path.is_dir() else 0o600)
    return project, project.open(clock=Clock(parse_time(read_events(release)[-1]["ts"]) + 1))


def ask(ledger):
    """Paths are given as if the project were `/project`."""
    messages, status = ledger.messages(0), ledger.status()
    ids = [one["messageId"] for one in messages if one["type"] == "handoff"]
    probes = ["src/parser/a.py", "docs/a.md", "pages/*.js", "edited.py", "free.py"]
    answers = {
        "status": status,
        "messages": messages,
        "claims": ledger.claims(),
        "board": ledger.board(),
        "resume": ledger.resume(),
        "changes": ledger.changes(),
        "search": ledger.search("parser", limit=0),
        "threads": {one: ledger.show(one) for one in ids},
        "checks": {path: ledger.check(path, agent="newcomer") for path in probes},
        "inboxes": {
            name: ledger.inbox(agent=name, peek=True) for name in ("pi", "codex", "claude-lead")
        },
        "tasks": ledger.project.store.read(
            lambda state: [handoffs.read_task(state, one) for one in ids]
        ),
        "legs": ledger.project.store.read(
            lambda state: [handoffs.list_legs(state, one) for one in ids]
        ),
    }
    return json.loads(json.dumps(answers).replace(ledger.root, "/project"))
