from tests.hooks.conftest import claude, sessions

__all__ = ["claude", "sessions"]
