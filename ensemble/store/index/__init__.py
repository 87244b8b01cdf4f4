"""The SQLite file that the journal is folded into."""
