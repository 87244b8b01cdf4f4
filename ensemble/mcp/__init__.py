"""The ledger as a Model Context Protocol server."""
