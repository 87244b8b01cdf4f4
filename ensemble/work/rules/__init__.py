"""Whose change it was, and what it did to whom. No I/O."""
