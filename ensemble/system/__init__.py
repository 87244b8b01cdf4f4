"""What differs between Linux, macOS and Windows. Hooks import it, so it stays light."""
