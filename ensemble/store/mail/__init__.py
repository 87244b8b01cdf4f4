"""Messages in the index, and handing them to their readers."""
