"""The record of what changed in files."""
