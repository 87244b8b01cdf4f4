"""Where the project is on this machine, by git's own files."""
