"""What a claim covers, and who gets it."""
