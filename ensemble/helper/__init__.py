"""One process beside each session: it answers hooks, wakes the session and holds the database."""
