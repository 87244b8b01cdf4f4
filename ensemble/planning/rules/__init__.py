"""Rules for planning a handoff. Each answer carries its reason."""
