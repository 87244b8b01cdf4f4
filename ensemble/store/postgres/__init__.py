"""One ledger across machines. Only `session` imports psycopg, and only when it is needed."""
