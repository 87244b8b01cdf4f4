"""Which lines a commit takes. No I/O."""
