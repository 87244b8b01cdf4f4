"""The page of `ensemble web`, and its server."""
