"""Who is running: names, liveness, state and stand-ins."""

import os


def locate_sessions(ledger: str) -> str:
    """Give the folder that says which session has which name. Unlike `presence/`, it must last."""
    return os.path.join(ledger, "sessions")
