"""Train the classifier: `python -m training.mirror.train [--check]`.

Held-out scenarios are left out before anything is counted or fitted.
"""

from __future__ import annotations

import argparse
import base64
import sys
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from ensemble.mirror.rules.document import strip_code
from ensemble.mirror.rules.features import extract_features, split_words
from ensemble.mirror.rules.kinds import KINDS
from ensemble.mirror.rules.model import ZERO_BYTE, damp
from ensemble.mirror.weights import WEIGHTS_PATH
from training.mirror.dataset import Line, read_corpus, read_writers

FEATURE_LINES_MIN = 3
INVERSE_PENALTY = 10
# Real leads write like writers e and f, in Markdown, and the other writers have far more lines.
LINE_WEIGHTS = {"e": 6, "f": 6}
# Chosen on real paragraphs, which cannot be kept here. `docs/reference/mirror.md` names them.
THRESHOLD = 0.0
LINE_CHARS_MAX = 96


def describe(line: Line) -> set[str]:
    text = strip_code(line.text) or line.text
    return extract_features(text, split_words(text), addressed=bool(line.recipient))


def fit(lines: list[Line]) -> str:
    """Fit a softmax over the kinds, and return it packed for `Model`."""
    described = [describe(line) for line in lines]
    counts = Counter(name for features in described for name in features)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {
            name: damp(len(features))
            for name in sorted(features)
            if counts[name] >= FEATURE_LINES_MIN
        }
        for features in described
    )
    # Solving to a tight tolerance keeps the rounded weights clear of floating-point noise.
    regression = LogisticRegression(C=INVERSE_PENALTY, solver="newton-cg", tol=1e-10)
    writers = read_writers()
    weights = [LINE_WEIGHTS.get(writers[line.scenario], 1) for line in lines]
    regression.fit(matrix, [KINDS.index(line.kind) for line in lines], sample_weight=weights)
    steps = np.round(np.abs(regression.coef_).max(axis=1) / (ZERO_BYTE - 1), 5)
    rows = (np.rint(regression.coef_.T / steps) + ZERO_BYTE).astype(np.uint8)
    biases = (f"{bias:.3f}" for bias in regression.intercept_)
    sections = (
        " ".join([str(THRESHOLD), *(f"{step:.5f}" for step in steps), *biases]),
        " ".join(vectorizer.feature_names_),
        base64.b64encode(rows.tobytes()).decode(),
    )
    return "\n\n".join(
        textwrap.fill(section, LINE_CHARS_MAX, break_on_hyphens=False) for section in sections
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    check = parser.parse_args().check
    lines = [line for line in read_corpus() if not line.is_held_out]
    # The order of a threaded sum varies, and with it the last digits.
    with threadpool_limits(1):
        packed = fit(lines) + "\n"
    if not check:
        Path(WEIGHTS_PATH).write_text(packed, encoding="ascii")
    elif Path(WEIGHTS_PATH).read_text(encoding="ascii") != packed:
        sys.exit("The weights are stale. Run: python -m training.mirror.train")


if __name__ == "__main__":
    main()
