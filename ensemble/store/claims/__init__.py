"""Claims in the index, and those who wait for them."""
