"""How prompts and closing words are read. Nothing here does I/O."""
