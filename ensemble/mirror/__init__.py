"""What a lead's words and deeds leave on the ledger."""
