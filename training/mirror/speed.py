"""Time the filter on the corpus: `python -m training.mirror.speed`."""

from __future__ import annotations

import json
import time

from training.mirror.dataset import Line, read_corpus
from training.mirror.evaluate import judge


def main() -> None:
    lines = read_corpus()
    encoded = [json.dumps(line) for line in lines]
    start = time.process_time()
    judge(lines[0])
    loaded = time.process_time()
    for row in encoded:
        json.dumps(judge(Line(*json.loads(row)))._asdict())
    seconds = time.process_time() - loaded
    print(f"first decision: {(loaded - start) * 1000:.1f} ms")
    print(f"JSON in, decision, JSON out: {len(lines) / seconds:.0f} lines a second")


if __name__ == "__main__":
    main()
