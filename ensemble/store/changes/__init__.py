"""Changes to files, in the index."""
