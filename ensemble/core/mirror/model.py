"""A linear model over features, and the packed form in which it ships."""

from __future__ import annotations

from binascii import a2b_base64
from math import exp, log, sqrt

from ensemble.core.mirror.kinds import KINDS, MILESTONE_KINDS

COLUMNS = len(KINDS)
ZERO_BYTE = 128
_MILESTONES = len(MILESTONE_KINDS)


def damp(feature_count: int) -> float:
    """Give the value of each feature, so that a long text is not surer for its length alone."""
    return 1 / sqrt(sqrt(feature_count))


class Model:
    """Unpacks three sections, parted by blank lines.

    They hold each column's step and then each column's bias, the feature names, and in base64 a
    row of one byte a column for each feature. Rows stay bytes, which keeps loading short.
    """

    def __init__(self, packed: str) -> None:
        numbers, names, rows = packed.split("\n\n")
        values = [float(number) for number in numbers.split()]
        self._steps, self._biases = values[:COLUMNS], values[COLUMNS:]
        self._rows = a2b_base64(rows)
        self.vocabulary = dict(zip(names.split(), range(0, len(self._rows), COLUMNS), strict=True))

    def score(self, features: set[str]) -> tuple[float, str, str]:
        """Return the log-odds of a milestone, and the likeliest milestone and noise kinds."""
        table = self._rows
        starts = map(self.vocabulary.get, features)
        rows = b"".join([table[at : at + COLUMNS] for at in starts if at is not None])
        zero = ZERO_BYTE * (len(rows) // COLUMNS)
        value = damp(len(features))
        kinds = [
            (sum(rows[column::COLUMNS]) - zero) * step * value + self._biases[column]
            for column, step in enumerate(self._steps)
        ]
        milestone_mass, milestone = _weigh(kinds[:_MILESTONES])
        noise_mass, noise = _weigh(kinds[_MILESTONES:])
        return milestone_mass - noise_mass, KINDS[milestone], KINDS[_MILESTONES + noise]


def _weigh(scores: list[float]) -> tuple[float, int]:
    """Return the log of the summed exponentials, and the place of the best score."""
    best = max(scores)
    return best + log(sum([exp(score - best) for score in scores])), scores.index(best)
