"""Work that the person types into an agent's own terminal."""
