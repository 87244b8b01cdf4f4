"""The files that people and the Node tool read."""
