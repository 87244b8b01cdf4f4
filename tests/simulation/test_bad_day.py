"""The guard under every fault of the ledger, and proof that these checks bite."""

from collections import Counter

import pytest

from ensemble.store import transaction
from tests.simulation.bad_day import CONDITIONS, MISHAPS, simulate_hooks
from tests.simulation.world import SimulationFailure


def test_no_fault_lets_an_edit_of_a_held_file_through():
    met = sum(map(simulate_hooks, range(4)), Counter())
    assert set(met) == {*MISHAPS, *CONDITIONS}


def test_the_simulation_catches_a_guard_that_needs_the_index(monkeypatch):
    monkeypatch.setattr(transaction.Store, "preview_claims", transaction.Store.preview)
    with pytest.raises(SimulationFailure, match="holder="):
        for seed in range(20):
            simulate_hooks(seed)
