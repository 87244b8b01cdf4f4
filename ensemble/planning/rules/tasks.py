"""The tasks of a plan file, checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any

from ensemble.core.errors import EnsembleError
from ensemble.core.names import is_name
from ensemble.core.text import check_text, shorten
from ensemble.planning.rules.capabilities import CAPABILITIES, find_capability
from ensemble.planning.rules.screening import find_unfit

PLAN_BYTES_MAX = 1024 * 1024
TASKS_MAX = 500
TASK_ID_CHARS_MAX = 48
LIST_ITEMS_MAX = 500
CONTEXTS = ("none", "recent", "full")
_REVIEW_WORDS = frozenset(("review", "reviewer", "reviewers", "audit", "auditor"))


@dataclass(frozen=True)
class Task:
    id: str
    goal: str
    role: str = ""
    to: str = ""
    writes: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    peers: tuple[str, ...] = ()
    context: str = "none"
    resume: str = ""
    trivial: bool = False
    sensitive: bool = False
    depth: int = 0


_KEYS = tuple(field.name for field in fields(Task))


def is_reviewer(role: str) -> bool:
    """`code-reviewer` and `Security Auditor` are reviewers too."""
    words = "".join(char if char.isalpha() else " " for char in role.lower()).split()
    return not _REVIEW_WORDS.isdisjoint(words)


def refuse_plan(message: str, fix: str, code: str = "bad_plan") -> EnsembleError:
    return EnsembleError(code, message, hint=f"{fix}, then run `ensemble plan` again.")


def parse_tasks(document: object) -> list[Task]:
    if isinstance(document, dict):
        _check_keys(document, ("tasks",), "The plan")
    entries = document.get("tasks") if isinstance(document, dict) else None
    if not isinstance(entries, list) or not 0 < len(entries) <= TASKS_MAX:
        raise refuse_plan(
            f"A plan needs `tasks`, a list of 1 to {TASKS_MAX} tasks.",
            "Write it like `tasks: [{id: api, goal: Add the endpoint}]`",
        )
    tasks = [_parse_task(entry, number) for number, entry in enumerate(entries, 1)]
    _check_ids(tasks)
    return tasks


def _parse_task(entry: object, number: int) -> Task:
    if not isinstance(entry, dict):
        raise refuse_plan(f"Task {number} has no keys.", "Write it like `{id: api, goal: Add it}`")
    where = f"Task {shorten(str(entry.get('id') or number))}"
    _check_keys(entry, _KEYS, where)
    values = {
        key: _read_value(key, value, where) for key, value in entry.items() if value is not None
    }
    for key in ("id", "goal"):
        if not values.get(key):
            raise refuse_plan(f"{where} has no {key}.", f"Add `{key}`")
    task = Task(**values)
    if not is_name(task.id) or len(task.id) > TASK_ID_CHARS_MAX:
        raise _refuse_value(where, "id", f"1 to {TASK_ID_CHARS_MAX} letters, digits, . _ or -")
    if task.to and not is_name(task.to):
        raise _refuse_value(where, "to", "an agent's name")
    if unfit := find_unfit(f"{task.role}\n{task.goal}"):
        raise refuse_plan(f"{where} holds {unfit}.", "Take it out of the goal", "unfit_capsule")
    return task


def _read_value(key: str, value: object, where: str) -> Any:
    if key in ("trivial", "sensitive"):
        if not isinstance(value, bool):
            raise _refuse_value(where, key, "true or false")
        return value
    if key == "depth":
        if type(value) is not int or value < 0:
            raise _refuse_value(where, key, "a whole number, 0 or more")
        return value
    if key in ("writes", "reads", "after", "needs", "peers"):
        items = value if isinstance(value, list) else [value]
        if len(items) > LIST_ITEMS_MAX:
            raise _refuse_value(where, key, f"at most {LIST_ITEMS_MAX} items")
        texts = [_read_text(key, item, where) for item in items]
        if key == "needs":
            texts = [_read_need(text, where) for text in texts]
        return tuple(dict.fromkeys(texts))
    text = _read_text(key, value, where)
    if key == "context" and text.lower() not in CONTEXTS:
        raise _refuse_value(where, key, "none, recent or full")
    return text.lower() if key == "context" else text


def _read_text(key: str, value: object, where: str) -> str:
    if not isinstance(value, str) and type(value) is not int:
        raise _refuse_value(where, key, "text (in quotes, if it looks like something else)")
    return check_text(str(value).strip(), key, PLAN_BYTES_MAX)


def _read_need(text: str, where: str) -> str:
    name = find_capability(text)
    if name is None:
        raise refuse_plan(
            f"{where} needs {shorten(text)!r}, which is no capability.",
            f"Choose from {', '.join(CAPABILITIES)}",
        )
    return name


def _refuse_value(where: str, key: str, wanted: str) -> EnsembleError:
    return refuse_plan(f"{where}: `{key}` takes {wanted}.", "Correct it")


def _check_keys(entry: Mapping[str, object], known: Sequence[str], where: str) -> None:
    for key in entry:
        if key not in known:
            close = get_close_matches(key.lower(), known, n=1)
            raise refuse_plan(
                f"{where} has the unknown key {shorten(key)!r}.",
                f"Write `{close[0]}`" if close else f"Use only {', '.join(known)}",
                "unknown_key",
            )


def _check_ids(tasks: Sequence[Task]) -> None:
    seen: set[str] = set()
    for task in tasks:
        # An id becomes part of an agent's name, and names ignore case.
        if task.id.lower() in seen:
            raise refuse_plan(f"Two tasks have the id {task.id}.", "Rename one")
        seen.add(task.id.lower())
    ids = {task.id for task in tasks}
    for task in tasks:
        for other in (*task.after, *task.peers):
            if other not in ids:
                raise refuse_plan(
                    f"Task {task.id} names the unknown task {shorten(other)!r}.",
                    "Add that task or correct the id",
                    "unknown_task",
                )
