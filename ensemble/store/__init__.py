"""The files of a ledger, and the one transaction that changes them."""
