"""One client of a shared ledger. Once its stdin closes it sends, and prints each send's seconds."""

import sys
import time

from ensemble import Ledger


def main(client: int, count: int) -> None:
    ledger, waits = Ledger(), []
    ledger.status()
    print(flush=True)
    sys.stdin.read()
    for number in range(count):
        began = time.perf_counter()
        ledger.send("codex", f"{client}:{number}", agent=f"client-{client}")
        waits.append(time.perf_counter() - began)
    print(waits, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
