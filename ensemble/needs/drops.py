"""How a dropped commit is put to the person."""

from __future__ import annotations

from ensemble.needs.rules.shapes import Need
from ensemble.needs.rules.wording import make_need
from ensemble.store.project import Project
from ensemble.work.commits import name_commits
from ensemble.work.drops import Drop, find_way_back


def describe_drop(project: Project, drop: Drop) -> Need:
    advice, command = find_way_back(project, drop)
    says = f"rewrote or dropped a commit of {' and '.join(drop.authors)}"
    remedy = f"{advice} (or accept it with `ensemble undo {drop.change_id} --dismiss`)", ""
    text = name_commits(drop.commits)
    need = make_need("dropped", " or ".join(drop.by), says, drop.ts, text, remedy)
    return {**need, "changeId": drop.change_id, "command": command}
