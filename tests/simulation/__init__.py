"""A seeded simulation of agents and faults against the real store: docs/reference/testing.md."""
