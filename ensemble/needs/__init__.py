"""What needs the person: who is around, whether each request moves, and what puts work at risk.

`status` looks on every run, so these modules keep to the imports of the hot path.
"""
