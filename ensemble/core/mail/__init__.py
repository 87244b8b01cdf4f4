"""Messages, and the rules of a handoff from its sending to its end."""
