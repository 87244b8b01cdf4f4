"""The weave of a file: its committed lines, and every line added since, each with its changes."""
