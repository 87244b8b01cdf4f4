"""Which tasks may run together."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, product

from ensemble.core.claims.areas import Area, paths_meet
from ensemble.planning.rules.tasks import Task, refuse_plan


def order_tasks(tasks: Sequence[Task]) -> list[Task]:
    """Put each task after those that it waits for, and otherwise keep the file's order."""
    sorter = TopologicalSorter({task.id: task.after for task in tasks})
    try:
        sorter.prepare()
    except CycleError as error:
        raise refuse_plan(
            f"The tasks form a cycle: {' → '.join(error.args[1])}.",
            "Remove one of those `after` entries",
            "plan_cycle",
        ) from None
    ordered: list[Task] = []
    while ready := set(sorter.get_ready()):
        ordered += [task for task in tasks if task.id in ready]
        sorter.done(*ready)
    return ordered


def find_ancestors(ordered: Sequence[Task]) -> dict[str, set[str]]:
    ancestors: dict[str, set[str]] = {}
    for task in ordered:
        ancestors[task.id] = set(task.after).union(*(ancestors[one] for one in task.after))
    return ancestors


def find_overlaps(writes: Mapping[str, Sequence[Area]]) -> dict[str, set[str]]:
    """Map each task to the others that may write one of its files, in whatever checkout."""
    anchored = {name: [(area.anchor, area) for area in areas] for name, areas in writes.items()}
    overlaps: dict[str, set[str]] = {name: set() for name in writes}
    for one, other in combinations(writes, 2):
        if any(
            (left.startswith(right) or right.startswith(left)) and paths_meet(mine, theirs)
            for (left, mine), (right, theirs) in product(anchored[one], anchored[other])
        ):
            overlaps[one].add(other)
            overlaps[other].add(one)
    return overlaps


def assign_waves(
    ordered: Sequence[Task], overlaps: Mapping[str, set[str]], held: Collection[str]
) -> list[list[str]]:
    """Give each task the earliest wave it can have. A live claim counts as in the first."""
    numbers: dict[str, int] = {}
    for task in ordered:
        number = max([int(task.id in held), *(numbers[one] + 1 for one in task.after)])
        taken = {numbers.get(other) for other in overlaps[task.id]}
        while number in taken:
            number += 1
        numbers[task.id] = number
    return [
        [name for name, number in numbers.items() if number == wave]
        for wave in sorted({*numbers.values()})
    ]
