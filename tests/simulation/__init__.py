"""A seeded simulation of agents and faults against the real store. See docs/testing.md."""
