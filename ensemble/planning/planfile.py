"""Reading a plan file, and placing its paths in the project."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import NamedTuple

from ensemble.core.claims.areas import OUTSIDE, Area
from ensemble.core.errors import EnsembleError
from ensemble.core.formats.encoding import decode_text
from ensemble.core.formats.yamltext import YamlError, parse_yaml_mapping
from ensemble.core.text import make_line
from ensemble.planning import checkout
from ensemble.planning.rules.capsule import digest
from ensemble.planning.rules.tasks import PLAN_BYTES_MAX, Task, parse_tasks, refuse_plan
from ensemble.store.checkouts.workspace import Workspace


class PlanFile(NamedTuple):
    """`name` is the file's path in the project, the same from every folder and worktree.

    `checkpoint` is the commit of the checkout that the plan was read in, if there is one.
    """

    name: str
    tasks: list[Task]
    writes: dict[str, list[Area]]
    reads: dict[str, list[Area]]
    checkpoint: str

    def make_key(self, task: Task) -> str:
        return f"plan:{digest(self.name)[:16]}:{task.id.lower()}"


def load_plan(path: str, root: str) -> PlanFile:
    tasks = parse_tasks(_parse(_read(path), path))
    workspace = Workspace(root)
    return PlanFile(
        workspace.split_path(os.path.realpath(path))[1],
        tasks,
        {task.id: _place(workspace, task, task.writes) for task in tasks},
        {task.id: _place(workspace, task, task.reads) for task in tasks},
        checkout.read_commit(checkout.find_top(workspace)),
    )


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(PLAN_BYTES_MAX + 1)
    except OSError as error:
        raise EnsembleError(
            "bad_file", f"Cannot read {path}: {error.strerror}.", hint="Check the path.", value=path
        ) from None
    if len(data) > PLAN_BYTES_MAX:
        raise refuse_plan(f"{path} is larger than {PLAN_BYTES_MAX:,} bytes.", "Split the plan")
    return decode_text(data, path)


def _parse(text: str, path: str) -> object:
    # YAML reads most JSON, but not its tabs or its surrogate pairs.
    try:
        return json.loads(text, object_pairs_hook=_refuse_repeats)
    except (ValueError, RecursionError):
        pass
    try:
        return {key: value for key, value, _ in parse_yaml_mapping(text)}
    except YamlError as error:
        raise refuse_plan(f"{path}, {error}.", "Correct the YAML or JSON") from None


def _refuse_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    seen: dict[str, object] = {}
    for key, value in pairs:
        if key in seen:
            raise refuse_plan(f"{make_line(key)} is given twice.", "Remove one")
        seen[key] = value
    return seen


def _place(workspace: Workspace, task: Task, paths: Sequence[str]) -> list[Area]:
    areas = {}
    for path in paths:
        area = workspace.resolve(path)
        if area.checkout == OUTSIDE:
            raise refuse_plan(
                f"Task {task.id} names {make_line(path)}, which is outside the project.",
                "Give paths from the project's root",
            )
        areas[area.key] = area
    return list(areas.values())
