"""Git's own hooks, and keeping our files out of its sight."""
