"""A fixed set of seeds, a fault at every point of every write, and proof that the checks bite."""

from contextlib import nullcontext
from itertools import count

import pytest

from ensemble.store import transaction
from ensemble.store.journal import file as journal
from tests.simulation.faults import FAULTS, Disk
from tests.simulation.world import SimulationFailure, open_world, simulate

SEEDS = range(6)
WRITES = ("send", "claim", "note", "ack", "read", "renew", "release", "done", "retire")
PREPARATIONS = {
    **dict.fromkeys(("ack", "read", "done", "retire"), "send"),
    **dict.fromkeys(("claim", "renew", "release"), "claim"),
}
WRITES_PER_POINT = 3


@pytest.mark.parametrize("seed", SEEDS)
def test_every_promise_holds(seed):
    assert simulate(seed, fault_rate=0.3), "no fault struck"


@pytest.mark.parametrize("seed", [93, 197, 339, 428, 799, 1178, 8424])
def test_a_seed_that_once_failed_holds(seed):
    assert simulate(seed), "no fault struck"


def test_a_seed_replays_exactly():
    assert simulate(3) == simulate(3)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_each_point_of_each_write_breaks_no_promise(fault):
    """Move the fault one point later each time, until the operation ends before it."""
    with open_world(FAULTS.index(fault)) as world:

        def strike(kind, point):
            """Try until the fault strikes, or several writes have ended without meeting it."""
            writes = 0
            while writes < WRITES_PER_POINT:
                world.now += 1
                world.perform(world.draw(PREPARATIONS.get(kind, "note")))
                size = world.disk.journal.stat().st_size
                operation = world.draw(kind)
                has_struck = operation and world.perform(operation, fault, point)
                world.compare()
                if has_struck:
                    return True
                writes += world.disk.journal.stat().st_size > size
            return False

        for kind in WRITES:
            for point in count():
                if not strike(kind, point):
                    break
        # How many points precede the move of a folder depends on who must be told of it.
        world.disk.only_call = "rename", "folder"
        assert strike("retire", 0)
    assert {(call, name) for call, name, _ in world.disk.struck} >= {
        *(("write", "audit.jsonl"), ("fsync", "audit.jsonl"), ("commit", "index.sqlite")),
        *(("write", "inbox.md"), ("write", "blackboard.md"), ("write", "worktrees.json")),
        *(("rename", "worktrees.json"), ("rename", "folder")),
    }


def remove_lock(patch):
    lock = transaction.Store.lock

    def lock_readers_only(store, wait_seconds=1, name=transaction.LOCK_NAME):
        return nullcontext() if name == transaction.LOCK_NAME else lock(store, wait_seconds, name)

    patch.setattr(transaction.Store, "lock", lock_readers_only)


def remove_fsync(patch):
    patch.setattr(Disk, "_fsync", lambda disk, descriptor: None)


def remove_torn_line_checks(patch):
    """The writer ends a torn line, and the reader parts one from what follows. Either will do."""
    patch.setattr(journal, "_ends_torn", lambda descriptor, size: False)
    remove_torn_line_parting(patch)


def remove_torn_line_parting(patch):
    patch.setattr(journal, "_EVENT_START", "\0")


def remove_transaction_marks(patch):
    patch.setattr(journal, "read_mark", lambda event: None)


def remove_taking_back(patch):
    patch.setattr(journal, "_take_back", lambda *_: None)


@pytest.mark.parametrize(
    "remove",
    [
        *(remove_lock, remove_fsync, remove_torn_line_checks, remove_torn_line_parting),
        *(remove_transaction_marks, remove_taking_back),
    ],
)
def test_the_simulation_catches_a_missing_safeguard(monkeypatch, remove):
    remove(monkeypatch)
    fault_rate = 0.05 if remove is remove_lock else 0.5
    with pytest.raises(SimulationFailure) as failure:
        for seed in range(200):
            simulate(seed, fault_rate)
    assert f"seed {seed}: " in str(failure.value)
    assert isinstance(failure.value.__cause__, AssertionError)
    monkeypatch.undo()
    simulate(seed, fault_rate)
