"""A linear model over features, and the packed form in which it ships."""

from __future__ import annotations

from binascii import a2b_base64
from math import exp, log, sqrt
from sys import byteorder

from ensemble.core.mirror.kinds import KINDS, MILESTONE_KINDS

COLUMNS = len(KINDS)
ZERO_BYTE = 128
_LANE_BYTES = 4
_MILESTONES = len(MILESTONE_KINDS)


def damp(feature_count: int) -> float:
    """Give the value of each feature, so that a long text is not surer for its length alone."""
    return 1 / sqrt(sqrt(feature_count))


class Model:
    """Unpacks three sections, parted by blank lines.

    They hold each column's step and then each column's bias, the feature names, and in base64 a
    row of one byte a column for each feature. Rows stay bytes until used, to load quickly.
    """

    def __init__(self, packed: str) -> None:
        numbers, names, rows = packed.split("\n\n")
        values = [float(number) for number in numbers.split()]
        self._steps, self._biases = values[:COLUMNS], values[COLUMNS:]
        self._table = table = a2b_base64(rows)
        self._rows: dict[str, int] = {}
        self.vocabulary = dict(zip(names.split(), range(0, len(table), COLUMNS), strict=True))

    def _widen(self, name: str) -> int:
        """Give a row as one integer with 32 bits a column, so one addition adds every column."""
        if name not in self._rows:
            start = self.vocabulary[name]
            row = self._table[start : start + COLUMNS]
            lanes = b"".join([weight.to_bytes(_LANE_BYTES, byteorder) for weight in row])
            self._rows[name] = int.from_bytes(lanes, byteorder)
        return self._rows[name]

    def score(self, features: set[str]) -> tuple[float, str, str]:
        """Return the log-odds of a milestone, and the likeliest milestone and noise kinds."""
        known = list(filter(self.vocabulary.__contains__, features))
        try:
            summed = sum(map(self._rows.__getitem__, known))
        except KeyError:
            summed = sum(map(self._widen, known))
        totals = memoryview(summed.to_bytes(COLUMNS * _LANE_BYTES, byteorder)).cast("I")
        zero = ZERO_BYTE * len(known)
        value = damp(len(features))
        kinds = [
            (total - zero) * step * value + bias
            for total, step, bias in zip(totals, self._steps, self._biases, strict=True)
        ]
        milestone_mass, milestone = _weigh(kinds[:_MILESTONES])
        noise_mass, noise = _weigh(kinds[_MILESTONES:])
        return milestone_mass - noise_mass, KINDS[milestone], KINDS[_MILESTONES + noise]


def _weigh(scores: list[float]) -> tuple[float, int]:
    """Return the log of the summed exponentials, and the place of the best score."""
    best = max(scores)
    return best + log(sum([exp(score - best) for score in scores])), scores.index(best)
