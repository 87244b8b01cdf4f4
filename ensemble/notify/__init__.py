"""Telling the person what needs them, and waking an agent that has no hooks."""
