"""Planning in a real project: what is installed, what the ledger holds, and sending."""
