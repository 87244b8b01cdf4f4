"""Measure the shipped filter on the held-out scenarios: `python -m training.mirror.evaluate`."""

from __future__ import annotations

from ensemble.mirror.rules import MILESTONE_KINDS, MIRROR, NOISE_KINDS, Decision, decide
from training.mirror.dataset import Line, read_corpus


def judge(line: Line) -> Decision:
    """Leave everything to the classifier: the lead speaks, and no recipient is a teammate."""
    return decide("lead", line.recipient, line.text, lead="lead", outside=[line.recipient or ""])


def judge_held_out() -> list[tuple[Line, Decision]]:
    return [(line, judge(line)) for line in read_corpus() if line.is_held_out]


def tabulate(judged: list[tuple[Line, Decision]]) -> str:
    """Return the table that `docs/mirror-filter.md` publishes."""
    groups = {"**All milestones**": MILESTONE_KINDS, "**All noise**": NOISE_KINDS}
    groups |= {f"`{kind}`": (kind,) for kind in MILESTONE_KINDS + NOISE_KINDS}
    rows = ["| Label | Lines | Mirrored | Share | Kind named rightly |", "|---|--:|--:|--:|--:|"]
    for label, kinds in groups.items():
        group = [(line, decision) for line, decision in judged if line.kind in kinds]
        mirrored = sum(decision.decision == MIRROR for _, decision in group)
        named = sum(decision.kind == line.kind for line, decision in group)
        size = len(group)
        rows.append(
            f"| {label} | {size} | {mirrored} | {mirrored / size:.1%} | {named / size:.0%} |"
        )
    return "\n".join(rows)


if __name__ == "__main__":
    print(tabulate(judge_held_out()))
