"""The journal on disk, and its checkpoint."""
