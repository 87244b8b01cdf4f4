"""The mirror's filter: which of a team's messages belong in the ledger."""
