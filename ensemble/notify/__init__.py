"""Waking an agent that has no hooks, through a tmux pane or the user's own command."""
