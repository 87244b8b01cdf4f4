"""The one picture of the ledger that `watch`, `web` and `status --line` show.

Nothing here appends an event or marks anyone as seen. `status --line` runs on every redraw of a
status bar, so these modules keep to the imports of the hot path.
"""
