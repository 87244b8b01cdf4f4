from tests.work.conftest import ada, bob, failing, no_hook_fails, repo  # noqa: F401
