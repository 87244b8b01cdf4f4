"""Writing a runtime's entries into the user's files, and taking exactly those out again."""
