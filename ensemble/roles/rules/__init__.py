"""Agent definitions: how they are read, what is wrong with them, and how they convert."""
