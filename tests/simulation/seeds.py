"""One seed's work. A worker that is not forked can find it only outside `__main__`."""

from collections import Counter

from tests.simulation.bad_day import simulate_hooks
from tests.simulation.world import SimulationFailure, simulate


def run_seed(seed):
    """Give the faults that struck, or the text of a failure."""
    try:
        return simulate(seed) + (simulate_hooks(seed) if seed % 10 == 0 else Counter())
    except SimulationFailure as failure:
        return f"{failure}\nReplay it: python -m tests.simulation --seed {seed}"
