"""Running one handoff through a real headless runtime."""
