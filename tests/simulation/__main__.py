"""Run many seeds on every core. Exits 1 if a promise is broken, and prints the seed."""

import argparse
import os
import sys
import time
from collections import Counter
from multiprocessing import Pool

from tests.simulation.seeds import run_seed
from tests.simulation.world import STEPS_PER_SEED

_FAILURES_MAX = 10


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--operations", type=int, default=STEPS_PER_SEED)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes to use")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed - (-options.operations // STEPS_PER_SEED))
    struck, failures, start = Counter(), 0, time.monotonic()
    with Pool(options.jobs) as pool:
        for count, result in enumerate(pool.imap(run_seed, seeds), 1):
            if isinstance(result, str):
                print(result, file=sys.stderr)
                failures += 1
            else:
                struck += result
            if failures == _FAILURES_MAX:
                break
            if count % 500 == 0 or count == len(seeds):
                print(
                    f"{count * STEPS_PER_SEED:,} operations, {struck.total():,} faults of "
                    f"{len(struck)} kinds, {time.monotonic() - start:.0f} s, {failures} failed",
                    flush=True,
                )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
