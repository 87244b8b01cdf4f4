"""Committing one author's lines, and nothing else."""
